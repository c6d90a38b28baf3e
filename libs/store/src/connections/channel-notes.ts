import {
  Batcher,
  ChannelFailure,
  type ChannelState,
  type Json,
  messageOf,
  toCleanJson,
  workspaceOf,
} from '@gatehouse/core';
import { type Database, isBadData } from '../database.js';

interface Note {
  workspace: string;
  connection: string;
  key: string;
  /** Absent to delete. */
  value?: Json;
  keepMs?: number;
}

const LIVE = '(expires_at IS NULL OR expires_at > now())';

// A note is deleted by letting it expire.
const WRITE = {
  name: 'write-channel-notes',
  text: `
    INSERT INTO channel_notes (workspace_id, connection, key, value, updated_at, expires_at)
    SELECT workspace, connection, key, coalesce(value, 'null'), clock_timestamp(), now() + "keepMs" * interval '1 millisecond'
    FROM json_to_recordset($1) AS n (workspace text, connection text, key text, value jsonb, "keepMs" float8)
    ON CONFLICT (workspace_id, connection, key)
    DO UPDATE SET value = excluded.value, updated_at = excluded.updated_at, expires_at = excluded.expires_at`,
};

const READ = {
  name: 'read-channel-notes',
  text: `
    SELECT (SELECT value FROM channel_notes
            WHERE workspace_id = n.workspace AND connection = n.connection AND key = n.key AND ${LIVE}) AS value
    FROM json_to_recordset($1) AS n (workspace text, connection text, key text)`,
};

const LIST = {
  name: 'list-channel-notes',
  text: `
    SELECT key, value FROM channel_notes
    WHERE workspace_id = $1 AND connection = $2 AND key >= $3 AND key < $3 || chr(1114111) AND ${LIVE}
    ORDER BY updated_at DESC LIMIT $4`,
};

function unavailable(error: unknown): never {
  throw new ChannelFailure(
    isBadData(error) ? 'rejected' : 'retry',
    `Postgres did not answer for the channel: ${messageOf(error)}`,
  );
}

/** Not retried here: a channel that waits for Postgres would miss its platform's deadline. */
export class ChannelNotes {
  private readonly writes: Batcher<Note>;
  private readonly reads: Batcher<Note, { value: Json }>;

  constructor(private readonly database: Database) {
    const options = { limit: 250, blamesItem: isBadData };
    this.writes = new Batcher((notes: Note[]) => {
      const latest = new Map(notes.map((note) => [JSON.stringify([note.workspace, note.connection, note.key]), note]));
      return database.query<void>(WRITE, toCleanJson([...latest.values()]));
    }, options);
    this.reads = new Batcher((notes: Note[]) => database.query<{ value: Json }>(READ, toCleanJson(notes)), options);
  }

  of(connection: string): ChannelState {
    const workspace = workspaceOf(connection);
    const write = (key: string, value?: Json, keepMs?: number) =>
      this.writes.add({ workspace, connection, key, value, keepMs }).catch(unavailable);
    return {
      get: async <Value>(key: string) =>
        ((await this.reads.add({ workspace, connection, key }).catch(unavailable)).value ?? undefined) as
          | Value
          | undefined,
      set: (key, value, options) => write(key, value, options?.keepMs),
      delete: (key) => write(key, undefined, 0),
      list: async <Value>(prefix: string, limit: number) => {
        const rows = await this.database
          .query<{ key: string; value: Value }>(LIST, workspace, connection, prefix, limit)
          .catch(unavailable);
        return rows.map(({ key, value }): [string, Value] => [key, value]);
      },
    };
  }
}
