import { afterAll, afterEach, beforeEach } from '@jest/globals';

type Step = () => unknown;

const ofFile: Step[] = [];
let ofTest: Step[] | undefined;

async function undo(steps: Step[] = []) {
  for (const step of steps.splice(0).reverse()) await step();
}

beforeEach(() => void (ofTest = []));
afterEach(async () => {
  await undo(ofTest);
  ofTest = undefined;
});
afterAll(() => undo(ofFile));

/** Runs when the present test ends. From `beforeAll`, it runs when the file ends. */
export function atEnd(step: Step): void {
  (ofTest ?? ofFile).push(step);
}

export async function closedAtEnd<T extends { close(): unknown }>(starting: T | Promise<T>): Promise<T> {
  const started = await starting;
  atEnd(() => started.close());
  return started;
}
