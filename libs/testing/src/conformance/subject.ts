import assert from 'node:assert';
import { inspect } from 'node:util';
import type { Channel, ChannelFailure, ChannelType } from '@gatehouse/core';
import type { FakePlatform, Trait } from '../fake-platform.js';
import { type Connection, failureOf, PlatformHarness, variableOf } from './harness.js';

/** The channel under test. */
export class Subject {
  /** New for each test. Outside a test it only tells what the channel and its fake declare. */
  harness: PlatformHarness;

  constructor(
    readonly type: ChannelType,
    readonly startFake: () => Promise<FakePlatform>,
    fake: FakePlatform,
  ) {
    this.harness = new PlatformHarness(type, fake);
  }

  get channel(): Channel {
    return this.harness.channel;
  }

  get fake(): FakePlatform {
    return this.harness.fake;
  }

  get secretVariables(): string[] {
    return this.type.descriptor.credentials
      .filter(({ secret }) => secret)
      .map(({ id }) => variableOf(this.fake.connection, id))
      .filter((name) => name in this.fake.env);
  }

  has(trait: Trait): boolean {
    return !this.fake.lacks?.includes(trait);
  }

  withWrongSecrets(): Connection {
    const { connection, env } = this.fake;
    const wrong = this.secretVariables.map((name) => [name, `${env[name]}0`] as const);
    return { connection, env: { ...env, ...Object.fromEntries(wrong) } };
  }

  /** A connection to a platform that has gone away. */
  async unreachable(): Promise<Connection> {
    const fake = await this.startFake();
    await fake.close();
    return fake;
  }

  /** As `failureOf`, and proves that the failure holds no secret. */
  async failureOf(call: Promise<unknown> | undefined): Promise<ChannelFailure> {
    const failure = await failureOf(call);
    this.assertNoSecretIn(inspect(failure, { depth: null }));
    return failure;
  }

  assertNoSecretIn(text: string): void {
    for (const secret of this.secretVariables.flatMap((name) => this.fake.env[name] ?? [])) {
      assert(!text.includes(secret) && !text.includes(encodeURIComponent(secret)), `A secret is shown in: ${text}`);
    }
  }
}
