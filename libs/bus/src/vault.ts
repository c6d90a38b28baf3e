import { hash } from 'node:crypto';
import { SetupError } from '@gatehouse/core';
import { JetStreamApiCodes, JetStreamApiError, type JetStreamClient } from '@nats-io/jetstream';
import type { KV } from '@nats-io/kv';
import { natsReplicas } from './replicas.js';

const BUCKET = 'gatehouse-credentials';
const SHORTEST_KEY = 32;

export type Credentials = Record<string, string>;

/** An entry cannot be opened. It costs the one connection that it belongs to. */
export class DamagedEntry extends Error {}

const keyOf = (name: string) => Buffer.from(name).toString('base64url');
const nameOf = (key: string) => Buffer.from(key, 'base64url').toString();

const wasReplaced = (error: unknown) =>
  error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamWrongLastSequence;

/** Credentials that were typed in, sealed as JWE, one entry each. They are in no database, export or backup of one. */
export class Vault {
  private bucket?: KV;

  /** @param sealingKeys the first seals, and any opens */
  constructor(
    private readonly jetstream: JetStreamClient,
    private readonly sealingKeys: () => string[],
  ) {}

  async put(name: string, credentials: Credentials): Promise<void> {
    await (await this.open()).put(keyOf(name), await this.seal(name, credentials));
  }

  async get(name: string): Promise<Credentials | undefined> {
    const entry = await (await this.open()).get(keyOf(name));
    return entry?.operation === 'PUT' ? this.unseal(name, entry.string()) : undefined;
  }

  async delete(name: string): Promise<void> {
    await (await this.open()).purge(keyOf(name));
  }

  async names(): Promise<string[]> {
    return (await Array.fromAsync(await (await this.open()).keys())).map(nameOf);
  }

  /** Seals every entry under the first key. Gives the names of those that no key opens, which it leaves as they are. */
  async reseal(): Promise<{ resealed: number; damaged: string[] }> {
    const bucket = await this.open();
    const result = { resealed: 0, damaged: [] as string[] };
    const names = await this.names();
    for (const name of names) {
      const entry = await bucket.get(keyOf(name));
      if (entry?.operation !== 'PUT') continue;
      try {
        // Conditional, so that it never puts back what was replaced meanwhile.
        await bucket.update(
          keyOf(name),
          await this.seal(name, await this.unseal(name, entry.string())),
          entry.revision,
        );
        result.resealed++;
      } catch (error) {
        if (error instanceof DamagedEntry) result.damaged.push(name);
        // Whoever replaced it may have sealed it under an older key, so it gets another turn.
        else if (wasReplaced(error)) names.push(name);
        else throw error;
      }
    }
    return result;
  }

  private keys(): Buffer[] {
    const keys = this.sealingKeys();
    if (keys.length === 0 || keys.some((key) => key.length < SHORTEST_KEY)) {
      throw new SetupError(
        `Set GATEHOUSE_SEALING_KEYS on every service to a random text of ${SHORTEST_KEY} characters or more.`,
      );
    }
    return keys.map((key) => hash('sha256', key, 'buffer'));
  }

  // The name is sealed in, so that an entry cannot be moved to another connection.
  private async seal(name: string, credentials: Credentials): Promise<string> {
    const { CompactEncrypt } = await import('jose');
    const content = Buffer.from(JSON.stringify({ name, credentials }));
    return new CompactEncrypt(content)
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(this.keys()[0] as Buffer);
  }

  private async unseal(name: string, sealed: string): Promise<Credentials> {
    const { compactDecrypt } = await import('jose');
    for (const key of this.keys()) {
      const opened = await compactDecrypt(sealed, key, { keyManagementAlgorithms: ['dir'] }).catch(() => undefined);
      const content =
        opened && (JSON.parse(Buffer.from(opened.plaintext).toString()) as { name: string; credentials: Credentials });
      if (content?.name === name) return content.credentials;
    }
    throw new DamagedEntry(
      'Its sealed credentials cannot be opened: they are damaged, or sealed under a key that is not set. Enter them again.',
    );
  }

  private async open(): Promise<KV> {
    const { Kvm } = await import('@nats-io/kv');
    // A direct read may be answered by a copy that is behind.
    const options = { history: 1, replicas: natsReplicas() ?? 1, allow_direct: false };
    return (this.bucket ??= await new Kvm(this.jetstream).create(BUCKET, options));
  }
}
