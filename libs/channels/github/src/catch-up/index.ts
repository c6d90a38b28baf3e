import { BadInput, type CatchUp, type ChannelContext } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import type { Auth } from '../auth.js';
import type { Collaborators } from '../collaborators.js';
import { parseEvent } from '../parse.js';
import type { Repositories } from '../repositories.js';
import { CommentPoller } from './comments.js';
import { readFailedDeliveries } from './deliveries.js';
import type { Run } from './run.js';

interface Parts {
  context: Pick<ChannelContext, 'state' | 'log'>;
  auth: Auth;
  collaborators: Collaborators;
  repositories: Repositories;
  /** In lower case. */
  botName(): string;
}

export function createCatchUp(parts: Parts): CatchUp {
  const { context, auth, collaborators } = parts;
  const poller = new CommentPoller(auth, parts.repositories, context);
  const done = new LRUCache<string, true>({ max: 10_000 });
  const warned = new Set<string>();

  return {
    everyMs: 60_000,
    async run(since, intake) {
      const run: Run = {
        since: since.getTime(),
        signal: intake.signal,
        log: context.log,
        warnOnce(message) {
          if (!warned.has(message)) context.log.warn({}, message);
          warned.add(message);
        },
        parse: (kind, payload) => parseEvent(kind, payload, parts.botName())?.message,
        async take(key, load) {
          if (done.has(key)) return;
          try {
            const message = await load();
            if (message) await intake.store([await collaborators.vouchFor(message)]);
          } catch (error) {
            if (!(error instanceof BadInput)) throw error;
            context.log.warn({ key, cause: error.message }, 'Skipped a malformed comment while catching up');
          }
          done.set(key, true);
        },
      };
      await (auth.isApp() ? readFailedDeliveries(auth.self, run) : poller.poll(run));
    },
  };
}
