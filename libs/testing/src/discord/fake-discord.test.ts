import { REST } from '@discordjs/rest';
import { WebSocketManager, WebSocketShardEvents } from '@discordjs/ws';
import { expect, it } from '@jest/globals';
import { samplePng } from '../sample-files.js';
import { until } from '../until.js';
import { startFakeDiscord } from './index.js';

it("serves discord.js's own clients: a session, heartbeats, a resume with replay, and messages", async () => {
  const fake = await startFakeDiscord();
  const token = fake.env.DISCORD_BOT_TOKEN;
  const rest = new REST({ api: fake.connection.apiBaseUrl.replace('/v10', '') }).setToken(token);
  const manager = new WebSocketManager({ token, intents: 37377, rest });
  const heard: any[] = [];
  let beats = 0;
  manager.on(WebSocketShardEvents.Dispatch, ({ t, d }) => t === 'MESSAGE_CREATE' && heard.push(d));
  manager.on(WebSocketShardEvents.HeartbeatComplete, () => beats++);
  try {
    await manager.connect();
    await fake.say({ thread: 1, text: 'live' }).accepted();
    await until(() => beats);
    fake.gateway.push({ op: 7 });
    await until(() => fake.gateway.closeCodes.length);
    fake.say({ thread: 1, text: 'replayed' });
    await until(() => heard.length === 2);
    expect(heard.map(({ content }) => content)).toEqual(['live', 'replayed']);
    expect([2, 6].map((op) => fake.gateway.framesOf(op).length)).toEqual([1, 1]);

    const path = `/channels/${heard[0].channel_id}/messages` as const;
    const file = samplePng();
    await rest.post(path, { body: { content: 'answer' }, files: [{ name: file.name, data: file.bytes }] });
    expect(fake.shown(1)).toMatchObject([{ text: 'answer' }]);
    expect(fake.shownFiles(1)[0]?.bytes.equals(file.bytes)).toBe(true);
    await expect(rest.post(path, { body: { content: 'x'.repeat(2001) } })).rejects.toMatchObject({ code: 50035 });
  } finally {
    await manager.destroy();
    await fake.close();
  }
});
