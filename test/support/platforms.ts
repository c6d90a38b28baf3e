import { type FakePlatform, type Said, startFakeGitHub, startFakeTelegram, until } from '@gatehouse/testing';
import { closedAtEnd } from './clean-up.js';
import type { Service } from './deployment.js';

export const PLATFORMS = ['github', 'telegram'] as const;
export type PlatformType = (typeof PLATFORMS)[number];

export const startPlatform = (type: PlatformType): Promise<FakePlatform> =>
  closedAtEnd<FakePlatform>(type === 'github' ? startFakeGitHub() : startFakeTelegram());

/** Tells a platform where the connection's webhook is. One that is polled ignores it. */
export function pointAt(service: { url: string }, platform: FakePlatform, name: string): void {
  platform.webhookUrl = `${service.url}/webhooks/${platform.connection.type as string}/${name}`;
}

/** Each is acknowledged before the next is said. */
export async function tell(platform: FakePlatform, ...messages: Said[]): Promise<void> {
  for (const said of messages) {
    if (!(await platform.say(said).accepted())) throw new Error(`The bot did not acknowledge "${said.text}"`);
  }
}

/** The bot's messages as a person reads them, with no hidden marker. */
export const textsIn = (platform: FakePlatform, thread: number): string[] =>
  platform.shown(thread).map(({ text }) => text.replace(/\s*<!--[^>]*-->$/, ''));

/** All of the bot's messages in a thread, once this one is among them. A thread keeps its order, so none before it is still to come. */
export async function textsUpTo(platform: FakePlatform, thread: number, last: string): Promise<string[]> {
  await until(() => textsIn(platform, thread).includes(last));
  return textsIn(platform, thread);
}

/** One thread of a `mock` connection. Its calls go to each of the replicas in turn. */
export function mockThread(replicas: Service | Service[], connection: string, threadID: string) {
  const all = [replicas].flat();
  let calls = 0;
  const next = () => all[calls++ % all.length] as Service;
  const replies = async (): Promise<string[]> => {
    const { body } = await next().get(`/gateways/${connection}/replies?threadID=${threadID}`);
    return body.replies.map(({ text }: { text: string }) => text);
  };
  return {
    async say(...texts: string[]) {
      for (const text of texts) {
        const { status } = await next().post(`/gateways/${connection}/events`, { text, threadID, userID: 'user' });
        if (status !== 202) throw new Error(`The bot answered "${text}" with ${status}`);
      }
    },
    replies,
    async repliesUpTo(last: string) {
      await until(async () => (await replies()).includes(last));
      return replies();
    },
  };
}

export const MOCK = { connection: { type: 'mock' } };
