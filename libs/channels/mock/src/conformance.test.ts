import { describeChannel, type FakePlatform } from '@gatehouse/testing';
import mock from './index.js';

/** A program that posts events. It is sent nothing, so there is nothing to show or to fail. */
async function startFakeProgram(): Promise<FakePlatform> {
  let events = 0;
  const senderId = (from: number) => `user-${from}`;
  return {
    connection: { type: 'mock' },
    env: {},
    lacks: ['groups', 'signature', 'network'],
    senderId,
    say({ thread, from = 1, text }) {
      const event = { id: ++events, text, userID: senderId(from), threadID: thread };
      return {
        request: { headers: {}, body: Buffer.from(JSON.stringify(event)) },
        accepted: async () => true,
        repeat: () => undefined,
      };
    },
    shown: () => [],
    failSends: () => undefined,
    close: async () => undefined,
  };
}

await describeChannel('mock', mock, startFakeProgram);
