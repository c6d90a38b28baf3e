import { setTimeout as sleep } from 'node:timers/promises';
import { type FakeModel, type FakePlatform, until } from '@gatehouse/testing';
import { atEnd } from './clean-up.js';
import type { Deployment } from './deployment.js';
import { textsIn } from './platforms.js';
import { saidIn } from './scripted-model.js';

const BETWEEN_MESSAGES_MS = 250;
const MODEL_MS = 60;

interface Talk {
  platform: FakePlatform;
  thread: number;
  name: string;
  said: string[];
}

/** People who keep writing in several threads of each platform, while a test breaks things. */
export class Load {
  private readonly talks: Talk[];
  private readonly talking: Promise<void>[];
  private readonly running = new Map<string, number>();
  private readonly holds = new Map<string, Promise<void>>();
  private readonly overlaps: string[] = [];
  private isOver = false;

  constructor(model: FakeModel, platforms: FakePlatform[], threads: number[]) {
    model.respond = (request) => ({ text: this.answer(saidIn(request)) });
    this.talks = platforms.flatMap((platform) =>
      threads.map((thread) => ({ platform, thread, name: `${platform.connection.type as string}${thread}`, said: [] })),
    );
    this.talking = this.talks.map((talk) => this.keepTalking(talk));
    atEnd(() => (this.isOver = true));
  }

  /** Resolves once every thread has an answer to something that is said from now on. */
  async moves(): Promise<void> {
    const awaited = this.talks.map((talk) => ({ ...talk, answer: `re ${talk.name} ${talk.said.length + 1}` }));
    await until(() => awaited.every(({ platform, thread, answer }) => textsIn(platform, thread).includes(answer)));
  }

  /** Holds the model in half of the threads, so that the fault is sure to meet running turns, and the rest as it finds them. */
  async inMidTurn(fault: () => Promise<void>): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const names = this.talks.filter(({ thread }) => thread % 2 === 0).map(({ name }) => name);
    for (const name of names) this.holds.set(name, promise);
    await until(() => names.every((name) => this.running.get(name)));
    await fault().finally(resolve);
  }

  /** Stops the talk, and waits for its end. A repeat on Telegram is in `shown` once, and must be on record. */
  async outcome(deployment: Deployment) {
    this.isOver = true;
    await Promise.all(this.talking);
    await deployment.settled();

    let repeats = 0;
    const shown = this.talks.map(({ platform, thread }) => {
      const texts = textsIn(platform, thread);
      const mayRepeat = platform.connection.type === 'telegram';
      const once = mayRepeat ? texts.filter((text, index) => text !== texts[index - 1]) : texts;
      repeats += texts.length - once.length;
      return once;
    });
    const [{ recorded }] = await deployment.sql('SELECT sum(repeats)::int AS recorded FROM deliveries');
    return { shown, overlaps: this.overlaps, unrecordedRepeats: Math.max(0, repeats - recorded) };
  }

  /** The outcome in which every message has been answered in order, one turn at a time. */
  get flawless() {
    return {
      shown: this.talks.map(({ said }) => said.map((text) => `re ${text}`)),
      overlaps: [],
      unrecordedRepeats: 0,
    };
  }

  private async keepTalking({ platform, thread, name, said }: Talk): Promise<void> {
    while (!this.isOver) {
      const text = `${name} ${said.length + 1}`;
      said.push(text);
      const delivery = platform.say({ thread, text });
      // A webhook that was not acknowledged is posted again, as by someone who presses "Redeliver".
      await until(() => delivery.accepted());
      await sleep(BETWEEN_MESSAGES_MS);
    }
  }

  private async *answer(text: string): AsyncIterable<string> {
    const [name = ''] = text.split(' ');
    if (this.running.get(name)) this.overlaps.push(text);
    this.running.set(name, (this.running.get(name) ?? 0) + 1);
    await sleep(MODEL_MS);
    await this.holds.get(name);
    this.running.set(name, (this.running.get(name) ?? 0) - 1);
    yield `re ${text}`;
  }
}
