import type { ChannelState } from '@gatehouse/core';
import type { Sms } from './parse.js';

const CARRIER_WORDS: Record<string, string[]> = {
  STOP: ['STOP', 'STOPALL', 'UNSUBSCRIBE', 'CANCEL', 'END', 'QUIT', 'REVOKE', 'OPTOUT'],
  START: ['START', 'UNSTOP', 'YES'],
  HELP: ['HELP', 'INFO'],
};
// As long as Twilio keeps a message in its log.
const KEEP_MS = 400 * 24 * 3600_000;

const outKey = (number: string) => `opt-out:${number}`;
const inKey = (number: string) => `opt-in:${number}`;
const heldKey = (sid: string) => `held:${sid}`;

function carrierWordOf({ text, optOutType }: Sms): string | undefined {
  const word = text.trim().toUpperCase();
  return optOutType?.toUpperCase() ?? Object.keys(CARRIER_WORDS).find((type) => CARRIER_WORDS[type]?.includes(word));
}

/**
 * Who has said STOP. A message may be met twice, and late, since catch-up overlaps the webhook. So each word counts
 * once, and only if no later one has.
 */
export class OptOuts {
  constructor(private readonly state: ChannelState) {}

  async has(number: string): Promise<boolean> {
    return (await this.state.get(outKey(number))) !== undefined;
  }

  /** Obeys a carrier's word, which Twilio answers by itself. True for a message that goes on to the agent. */
  async passes(sms: Sms): Promise<boolean> {
    const { sid, from, sentAt = Date.now() } = sms;
    const [wasHeld, isOut] = await Promise.all([this.state.get(heldKey(sid)), this.has(from)]);
    if (wasHeld) return false;
    const word = carrierWordOf(sms);
    // From someone who has not opted out, it answers the agent's question.
    const isPlainYes = sms.text.trim().toUpperCase() === 'YES';
    if ((!word || isPlainYes) && !isOut) return true;

    if (word === 'STOP') await this.add(from, sentAt);
    if (word === 'START') await this.lift(from, sentAt);
    await this.state.set(heldKey(sid), true, { keepMs: KEEP_MS });
    return false;
  }

  async add(number: string, at: number): Promise<void> {
    if (await this.isLatest(number, at)) await this.state.set(outKey(number), at);
  }

  private async lift(number: string, at: number): Promise<void> {
    if (!(await this.isLatest(number, at))) return;
    await this.state.set(inKey(number), at, { keepMs: KEEP_MS });
    await this.state.delete(outKey(number));
  }

  /** In whole seconds, which is all that Twilio's log gives. */
  private async isLatest(number: string, at: number): Promise<boolean> {
    const times = await Promise.all([outKey, inKey].map((keyOf) => this.state.get<number>(keyOf(number))));
    return times.every((time = 0) => Math.floor(time / 1000) <= Math.floor(at / 1000));
  }
}
