import { once } from 'node:events';
import type { Identity } from '@gatehouse/core';

export const REMOTE_TOKEN = 'token-of-the-remote-agent';

/** What the agent knows at the start of a run. */
export interface Heard {
  /** Every message of a person in the conversation, oldest first. */
  messages: string[];
  caller: Identity;
  /** Of a run that goes on after a pause: `true` or `false` for a request, text for a question. */
  answer?: unknown;
}

export type Move =
  | { say: string }
  | { call: string; args: object }
  | { result: string }
  /** Recorded in `begun`, and held while the test says so. */
  | { work: string }
  | { approve: string; args: object }
  | { ask: string }
  | { fail: string };

/** What every protocol's server does with a message, and what the test sees of it. */
export class Script {
  readonly heard: Heard[] = [];
  readonly begun: string[] = [];
  readonly cancelled: string[] = [];
  private readonly holds = new Map<string, Promise<void>>();

  /** Gives the function that lets the work finish. */
  hold(work: string): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.holds.set(work, promise);
    return resolve;
  }

  async work(name: string, signal: AbortSignal): Promise<void> {
    this.begun.push(name);
    const isCancelled = await Promise.race([this.holds.get(name), once(signal, 'abort')]);
    if (isCancelled) this.cancelled.push(name);
    signal.throwIfAborted();
  }

  movesFor(heard: Heard): Move[] {
    this.heard.push(heard);
    const { messages, answer } = heard;
    const text = messages.at(-1) ?? '';
    const [, verb, name = ''] = /\b(deploy|search|think|choose|break) (\S+)$/.exec(text) ?? [];
    const work = `${verb} ${name}`;
    if (typeof answer === 'string') return [{ say: `Chose ${answer}.` }];
    if (answer === true) return [{ work }, { result: 'deployed' }, { say: `Deployed ${name}.` }];
    if (answer === false) return [{ result: 'refused' }, { say: `Left ${name} alone.` }];
    if (verb === 'deploy')
      return [
        { call: 'deploy', args: { name } },
        { approve: 'deploy', args: { name } },
      ];
    if (verb === 'search')
      return [{ call: 'search', args: { query: name } }, { work }, { result: 'found' }, { say: `Found ${name}.` }];
    if (verb === 'think') return [{ say: 'Let me see. ' }, { work }, { say: `It is ${name}.` }];
    if (verb === 'choose') return [{ ask: `Which ${name}?` }];
    if (verb === 'break') return [{ fail: `It broke, with ${REMOTE_TOKEN}` }];
    return [{ say: 'Heard ' }, { say: messages.join(', ') }];
  }
}
