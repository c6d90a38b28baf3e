import { createHmac, randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type FakeModelRequest, lastUserText, startFakeModel, until } from '@gatehouse/testing';
import { closedAtEnd } from './clean-up.js';
import type { Service } from './deployment.js';

/**
 * A model that does as it is told. "refund 5 + note 1, then note 2" is two steps, the first with two calls.
 * It ends by quoting the results, and echoes any other text.
 */
export function obey(request: FakeModelRequest) {
  const { messages } = request;
  const since = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const text =
    lastUserText(request)
      .replace(/^[^:]*: /, '')
      .split('\n')
      .at(-1) ?? '';
  const steps = /^\w+ -?\d/.test(text) ? text.split(', then ') : [];
  const step = steps[since.filter(({ role }) => role === 'assistant').length];
  const results = since.filter(({ role }) => role === 'tool').map(({ content }) => content as string);
  if (!step) return results.length > 0 ? `results: ${results.join(' | ')}` : `echo: ${text}`;
  const calls = step.split(' + ').map((call) => call.split(' '));
  return { toolCalls: calls.map(([name = '', amount]) => ({ name, arguments: { amount: Number(amount) } })) };
}

export const startObedientModel = () => closedAtEnd(startFakeModel({ respond: obey }));

/** A tool that writes each run to runs.log. It stays inside a run until a file named `<tool>-<amount>.go` exists, if `waits`. */
export function toolFile(name: string, { more = '', waits = false } = {}): Record<string, string> {
  return {
    [`tools/${name}.ts`]: `
      import { appendFileSync, existsSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      export default {
        description: 'The tool ${name}',
        input: { type: 'object', properties: { amount: { type: 'number', minimum: 0 } }, required: ['amount'] },
        async run({ amount }: { amount: number }, { signal, progress, ...context }) {
          appendFileSync(new URL('../runs.log', import.meta.url), JSON.stringify({ run: '${name} ' + amount, context }) + '\\n');
          while (${waits} && !existsSync(new URL('../${name}-' + amount + '.go', import.meta.url))) await setTimeout(20);
          return 'did ${name} ' + amount;
        },
        ${more}
      };`,
  };
}

export function runRecordsIn(folder: string): { run: string; context: any }[] {
  const file = join(folder, 'runs.log');
  return existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];
}

/** Such as "refund 150", for each run so far. */
export const runsIn = (folder: string) => runRecordsIn(folder).map(({ run }) => run);

export function signed(
  secret: string,
  body = '',
  { timestamp = Math.floor(Date.now() / 1000), nonce = randomUUID() as string } = {},
) {
  const signature = createHmac('sha256', secret).update(`${timestamp}.${nonce}.${body}`).digest('hex');
  return { 'x-timestamp': String(timestamp), 'x-nonce': nonce, 'x-signature': signature };
}

/** A program's side of one thread on a `mock` or `http` connection. */
export class ProgramThread {
  readonly threadID = randomUUID();

  constructor(
    public service: Service,
    readonly connection: string,
    readonly userID = 'ada',
    readonly secret = '',
  ) {}

  post(path: string, body: object, service = this.service) {
    const json = JSON.stringify(body);
    return service.post(path, json, signed(this.secret, json));
  }

  get(path: string) {
    return this.service.get(path, signed(this.secret));
  }

  async say(text: string, userID = this.userID) {
    const { status, text: answer } = await this.post(`/gateways/${this.connection}/events`, {
      text,
      userID,
      threadID: this.threadID,
    });
    if (status !== 202) throw new Error(answer);
  }

  async all(kind?: string): Promise<any[]> {
    const { body } = await this.get(`/gateways/${this.connection}/replies?threadID=${this.threadID}`);
    return body.replies.filter((reply: any) => reply.kind === (kind ?? reply.kind));
  }

  /** Waits for the nth delivery of a kind, counted from 1. */
  nth(kind: string, n = 1): Promise<any> {
    return until(async () => (await this.all(kind))[n - 1]);
  }

  async ask(text: string) {
    const before = (await this.all('approval')).length;
    await this.say(text);
    return (await this.nth('approval', before + 1)).request;
  }

  decide({ requestID }: { requestID: string }, decision: string, more: object = {}, service = this.service) {
    return this.post(`/interactions/${requestID}/decisions`, { decision, ...more }, service);
  }
}
