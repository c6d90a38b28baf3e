import { DEFAULT_NOTICES, SEND_TIMEOUT_MS } from '@gatehouse/core';
import { type FakePlatform, type SendFault, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  type Files,
  openTo,
  PLATFORMS,
  pointAt,
  type ScriptedModel,
  type Service,
  startBot,
  startPlatform,
  startScriptedModel,
  tell,
  textsIn,
  textsUpTo,
} from './support/index.js';

/** Each is a connection on both platforms. They all meet their faults at once, so that the time-outs overlap. */
const FAULTS: Record<string, SendFault[]> = {
  limited: ['rate-limit', 'rate-limit'],
  erring: ['server-error', 'server-error'],
  dropping: ['drop-answer'],
  hanging: ['hang'],
  forbidding: ['forbidden'],
  refusing: ['bad-credentials'],
};
const OTHERS = ['healthy', 'paced', 'dead', 'mute'];

const platforms: Record<string, FakePlatform> = {};
const env: Record<string, string> = {};
let model: ScriptedModel;
let bot: Service;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  const files: Files = { 'agent.json': agentOn(model) };
  for (const type of PLATFORMS) {
    for (const variant of [...Object.keys(FAULTS), ...OTHERS]) {
      const platform = (platforms[`${type}-${variant}`] = await startPlatform(type));
      files[`gateways/${type}-${variant}.json`] = openTo(platform, { pacing: variant === 'paced' ? undefined : false });
      Object.assign(env, platform.env);
    }
  }
  ({ bot, deployment } = await startBot(files, env));
  for (const [name, platform] of Object.entries(platforms)) pointAt(bot, platform, name);

  for (const type of PLATFORMS) {
    for (const [variant, faults] of Object.entries(FAULTS)) {
      const platform = platforms[`${type}-${variant}`] as FakePlatform;
      platform.failSends(...faults);
      await tell(platform, { thread: 1, text: 'first' }, { thread: 1, text: 'second' });
    }
  }
});

/** By the database's clock, from when the first was stored to when the last was sent. */
async function outboxOf(connection: string): Promise<{ repeats: number; failed: number; tookMs: number }> {
  await until(
    async () => !(await deployment.count('deliveries WHERE connection = $1 AND finished_at IS NULL', connection)),
  );
  const [row] = await deployment.sql(
    `SELECT sum(repeats)::int AS repeats, count(*) FILTER (WHERE state = 'failed')::int AS failed,
            extract(epoch FROM max(finished_at) - min(created_at))::float8 * 1000 AS "tookMs"
     FROM deliveries WHERE connection = $1`,
    connection,
  );
  return row;
}

/** Makes the connection's retries due at once, until `done`. */
function skipWaits(connection: string, done: () => unknown) {
  return until(async () => {
    await deployment.sql(
      `UPDATE deliveries SET due_at = now() WHERE connection = $1 AND state = 'pending'`,
      connection,
    );
    return done();
  });
}

const longReply = (paragraphs: number) =>
  Array.from({ length: paragraphs }, (_, index) => `p${index}p ${'word '.repeat(600)}`).join('\n\n');
const marksIn = (text: string) => text.match(/p\d+p/g);

it('is not slowed by a platform that answers no send', async () => {
  const [dead, healthy] = [platforms['github-dead']!, platforms['github-healthy']!];
  const threads = Array.from({ length: 150 }, (_, index) => index + 1);
  dead.failSends(...threads.map(() => 'hang' as const));
  await Promise.all(threads.map((thread) => tell(dead, { thread, text: 'anyone?' })));
  await until(() => threads.filter((thread) => dead.shown(thread).length > 0).length >= 128);

  await tell(healthy, { thread: 9, text: 'alive' });
  await textsUpTo(healthy, 9, 're alive');
  expect(await deployment.count(`deliveries WHERE connection = 'github-dead' AND error IS NOT NULL`)).toBe(0);
});

describe.each(PLATFORMS)('on %s', (type) => {
  const on = (variant: string) => platforms[`${type}-${variant}`] as FakePlatform;
  const bothReplies = (variant: string) => textsUpTo(on(variant), 1, 're second');

  it('a long reply arrives in parts, whole and in order, before the next reply', async () => {
    const reply = longReply(type === 'github' ? 50 : 5);
    model.on('long', reply);
    await tell(on('healthy'), { thread: 1, text: 'long' }, { thread: 1, text: 'short' });

    const texts = await textsUpTo(on('healthy'), 1, 're short');
    expect(texts.length).toBeGreaterThan(3);
    expect(marksIn(texts.join())).toEqual(marksIn(reply));
    expect(texts.at(-1)).toBe('re short');
  });

  it('a 429 is waited out, and the thread keeps its order', async () => {
    expect(await bothReplies('limited')).toEqual(['re first', 're second']);
    const { repeats, tookMs } = await outboxOf(`${type}-limited`);
    expect(repeats).toBe(0);
    expect(tookMs).toBeGreaterThanOrEqual(2000);
  });

  it('a 500 is tried again', async () => {
    expect(await bothReplies('erring')).toEqual(['re first', 're second']);
  });

  it('a forbidden reply is given up with a notice, and the thread moves on', async () => {
    await bothReplies('forbidding');
    expect(await outboxOf(`${type}-forbidding`)).toMatchObject({ failed: 1 });
    expect(textsIn(on('forbidding'), 1).toSorted()).toEqual([DEFAULT_NOTICES.undeliverable, 're second']);
  });

  it('a reply waits while the credentials are refused', async () => {
    expect(await bothReplies('refusing')).toEqual(['re first', 're second']);
  });
});

it('paces sends by default, and not with pacing off', async () => {
  model.on('paced', longReply(5));
  await tell(platforms['telegram-paced']!, { thread: 1, text: 'paced' });
  await until(() => platforms['telegram-paced']!.shown(1).length === 5);

  // A private chat gets three at once, then one a second.
  expect((await outboxOf('telegram-paced')).tookMs).toBeGreaterThanOrEqual(1990);
  expect(await deployment.count(`deliveries WHERE connection = 'telegram-healthy' AND attempt > 2`)).toBe(0);
});

describe('a send with no answer', () => {
  it('is repeated at most twice on Telegram, and then given up', async () => {
    const platform = platforms['telegram-mute']!;
    platform.failSends('drop-answer', 'drop-answer', 'drop-answer');
    await tell(platform, { thread: 1, text: 'mute' });
    await skipWaits('telegram-mute', () => textsIn(platform, 1).includes(DEFAULT_NOTICES.undeliverable));

    expect(textsIn(platform, 1)).toEqual(['re mute', 're mute', 're mute', DEFAULT_NOTICES.undeliverable]);
    expect(await outboxOf('telegram-mute')).toMatchObject({ repeats: 2, failed: 1 });
  });

  it('in the middle of a long reply on GitHub leaves each part there once', async () => {
    const platform = platforms['github-mute']!;
    const reply = longReply(50);
    model.on('parts', reply);
    platform.failSends('drop-answer', 'server-error', 'drop-answer', 'drop-answer');
    await tell(platform, { thread: 1, text: 'parts' }, { thread: 1, text: 'done' });
    await skipWaits('github-mute', () => textsIn(platform, 1).includes('re done'));

    expect(marksIn(textsIn(platform, 1).join())).toEqual(marksIn(reply));
  });

  it.each(['dropping', 'hanging'])('from a %s GitHub is found there, and not repeated', async (variant) => {
    expect(await textsUpTo(platforms[`github-${variant}`]!, 1, 're second')).toEqual(['re first', 're second']);
    expect(await outboxOf(`github-${variant}`)).toMatchObject({ repeats: 0, failed: 0 });
  });

  it.each(['dropping', 'hanging'])('from a %s Telegram is repeated after the time-out, on record', async (variant) => {
    const texts = await textsUpTo(platforms[`telegram-${variant}`]!, 1, 're second');
    const { repeats, tookMs } = await outboxOf(`telegram-${variant}`);

    expect([texts, repeats]).toEqual([['re first', 're first', 're second'], 1]);
    expect(tookMs).toBeGreaterThan(SEND_TIMEOUT_MS);
  });
});

it('counts failures and possible repeats in status, and lets no secret into the log or the record', async () => {
  const { backlog } = await deployment.status();
  expect(backlog.deliveries).toMatchObject({ failed: 3, repeats: 6 });

  const record = JSON.stringify([
    await deployment.sql('SELECT error FROM deliveries'),
    await deployment.sql('SELECT * FROM connection_states'),
  ]);
  const { GITHUB_BOT_NAME: _, ...secrets } = env;
  for (const secret of Object.values(secrets)) expect(bot.output + record).not.toContain(secret);
});
