import {
  type FakeModel,
  type FakeModelRequest,
  lastUserText,
  type ModelScript,
  startFakeModel,
  until,
} from '@gatehouse/testing';
import { closedAtEnd } from './clean-up.js';

/** The last thing that a person wrote, without the speaker's name or the platform's context. */
export const saidIn = (request: FakeModelRequest): string =>
  (lastUserText(request).split('\n\n').at(-1) ?? '').replace(/^(Person|User)\d+: /, '');

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;

/** A fake model that tests can share: it answers "re <text>", unless a test has scripted that text. */
export async function startScriptedModel(options: { apiKey?: string } = {}) {
  const scripts = new Map<string, ReturnType<FakeModel['respond']>[]>();
  const respond = (request: FakeModelRequest) => scripts.get(saidIn(request))?.shift() ?? `re ${saidIn(request)}`;
  const fake = await closedAtEnd(startFakeModel({ ...options, respond }));
  const callsFor = (text: string) => fake.requests.filter((request) => saidIn(request) === text);

  return Object.assign(fake, {
    callsFor,

    /** Each script meets one of the next calls about this text. */
    on(text: string, ...next: ModelScript[]) {
      scripts.set(text, next);
    },

    /** The next call about this text gets no answer until it is released. */
    hold(text: string) {
      const { promise, resolve } = Promise.withResolvers<ModelScript>();
      scripts.set(text, [promise]);
      return {
        reached: () => until(() => callsFor(text).length),
        release: (script: ModelScript = `re ${text}`) => resolve(script),
      };
    },

    /** What the model was shown in its last call about this text, one "role: content" for each message. */
    shownWith(text: string): string[] {
      return (callsFor(text).at(-1)?.messages ?? []).map(({ role, content }) => `${role}: ${content as string}`);
    },
  });
}
