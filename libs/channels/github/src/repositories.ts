import { type ChannelContext, messageOf } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import type { Repository } from './parse.js';

const PREFIX = 'repository:';
const MAX_REPOSITORIES = 1000;
const RETRY_AFTER_MS = 5000;

/** `knownSince` is when its webhook first reached us. Nothing older is ever answered. */
export type KnownRepository = Repository & { knownSince: number };

/** The repositories whose webhooks reach us. A personal token cannot list them, and may see many that have none. */
export class Repositories {
  private readonly noted = new LRUCache<number, Repository>({ max: MAX_REPOSITORIES });

  constructor(private readonly context: Pick<ChannelContext, 'state' | 'log'>) {}

  /** Nothing waits for this, so webhooks are taken while the database is away. */
  note(repository: Repository, at = Date.now()): void {
    if (isSame(this.noted.get(repository.id), repository)) return;
    this.noted.set(repository.id, repository);
    this.save(repository, at).catch((error: unknown) => {
      this.noted.set(repository.id, repository, { ttl: RETRY_AFTER_MS });
      this.context.log.warn({ cause: messageOf(error) }, `Could not note ${repository.full_name} for catching up`);
    });
  }

  async all(): Promise<KnownRepository[]> {
    return (await this.context.state.list<KnownRepository>(PREFIX, MAX_REPOSITORIES)).map(([, known]) => known);
  }

  private async save(repository: Repository, at: number): Promise<void> {
    const key = PREFIX + repository.id;
    const known = await this.context.state.get<KnownRepository>(key);
    if (!isSame(known, repository))
      await this.context.state.set(key, { ...repository, knownSince: known?.knownSince ?? at });
  }
}

function isSame(known: Repository | undefined, repository: Repository): boolean {
  return known?.full_name === repository.full_name && known.private === repository.private;
}
