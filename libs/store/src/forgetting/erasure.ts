import { localNameOf } from '@gatehouse/core';
import type { Database } from '../database.js';
import { OPEN_TURN } from '../turns/states.js';
import { findPerson, type Person, type Sought } from './person.js';
import {
  changed,
  deleteEmptyThreads,
  deleteMessages,
  filesOf,
  idsOf,
  inTransaction,
  lockThreads,
  type MessageFiles,
  type Sql,
} from './rows.js';

const ERASED = '(erased)';
const IN_DETAILS = `jsonb_path_query_array(details, '$.*') ?| $2::text[]`;
const NAMES = 'jsonb_to_recordset($2::text::jsonb) AS n (connection text, name text, prefix text)';

export type Erased = Record<
  | 'conversations'
  | 'messages'
  | 'turns'
  | 'deliveries'
  | 'approvals'
  | 'tickets'
  | 'files'
  | 'setAside'
  | 'notes'
  | 'links'
  | 'members'
  | 'auditEntries',
  number
>;

export interface Eraser {
  dryRun: boolean;
  /** Throws if the person is one who may not be erased. */
  allow(person: Person): void;
  /** Gives how many there were. The files go before their rows, so that a second try still finds them. */
  removeFiles(of: MessageFiles[]): Promise<number>;
  stopTurn(id: string): void;
}

// Conversations in which nobody else wrote from outside go whole, with what staff and the agent said there.
const OWN_THREADS = `
  SELECT id FROM threads t WHERE id = ANY($1::uuid[]) AND NOT is_group AND NOT EXISTS (
    SELECT FROM messages WHERE thread_id = t.id AND (provider IS NOT NULL OR caller IS NOT NULL) AND id <> ALL($2::uuid[]))`;

/** Forgets a person, in one transaction. A dry run does all the same, and takes it back. */
export function erase(database: Database, sought: Sought, eraser: Eraser): Promise<Erased> {
  return inTransaction(database, async (sql) => {
    const person = await findPerson(sql, sought);
    eraser.allow(person);
    await sql('SAVEPOINT erasing');
    const { threads, running, ...talk } = await eraseTalk(sql, person, eraser);
    const erased = { ...talk, ...(await eraseMentions(sql, sought, person, threads)) };
    if (eraser.dryRun) await sql('ROLLBACK TO erasing');
    else for (const id of running) eraser.stopTurn(id);
    return erased;
  });
}

async function eraseTalk(sql: Sql, person: Person, eraser: Eraser) {
  const written = person.messages.map(({ id }) => id);
  const locked = await lockThreads(
    sql,
    person.messages.map(({ threadId }) => threadId),
  );
  const theirs = person.messages.flatMap(({ threadId, isTheirs }) => (isTheirs ? threadId : []));
  const threads = await idsOf(sql, OWN_THREADS, theirs, written);
  const ids = await idsOf(
    sql,
    'SELECT id FROM messages WHERE id = ANY($1::uuid[]) OR thread_id = ANY($2::uuid[])',
    written,
    threads,
  );
  const running = await idsOf(sql, `SELECT id FROM turns WHERE id = ANY($1::uuid[]) AND ${OPEN_TURN}`, ids);
  const files = await eraser.removeFiles(await filesOf(sql, ids));

  const messages = await deleteMessages(sql, ids);
  const drop = (table: string, message: string) =>
    changed(
      sql,
      `DELETE FROM ${table} WHERE ${message} = ANY($1::uuid[]) OR thread_id = ANY($2::uuid[])`,
      ids,
      threads,
    );
  // A request's prompts belong to the turn that asked, so they go too, wherever they were shown.
  const approvals = await drop('approvals', 'turn_id');
  const deliveries = await drop('deliveries', 'message_id');
  await changed(sql, 'UPDATE handoffs SET reason = NULL WHERE thread_id = ANY($1::uuid[])', locked);
  await deleteEmptyThreads(sql, locked);
  return { threads, running, conversations: threads.length, ...messages, deliveries, approvals, files };
}

async function eraseMentions(sql: Sql, { workspace, places }: Sought, person: Person, threads: string[]) {
  const change = (statement: string, ...values: unknown[]) => changed(sql, statement, workspace, ...values);
  const userIds = person.users.map(({ id }) => id);
  const emails = person.users.flatMap(({ email }) => email ?? []);
  const names = JSON.stringify(person.names);
  const keys = [
    ...userIds.map((id) => `user:${id}`),
    ...person.users.flatMap(({ accounts }) => accounts),
    ...person.names.flatMap(({ connection, name }) => [`${connection}:${name}`, `${localNameOf(connection)}:${name}`]),
  ];
  const noted = person.names.flatMap((each) =>
    (places.find(({ connection }) => connection === each.connection)?.personalNotes ?? []).map((prefix) => ({
      ...each,
      prefix,
    })),
  );

  const tickets = await change(
    `UPDATE tickets SET title = '${ERASED}', description = '', updated_at = now(), thread_id = NULL,
       reporter_name = CASE WHEN reporter = ANY($2::text[]) THEN '${ERASED}' ELSE reporter_name END,
       reporter = CASE WHEN reporter = ANY($2::text[]) THEN '${ERASED}' ELSE reporter END
     WHERE workspace_id = $1 AND (reporter = ANY($2::text[]) OR thread_id = ANY($3::uuid[]))`,
    keys,
    threads,
  );
  // Such an event may not be JSON any more, so it is searched as bytes.
  const setAside = await change(
    `DELETE FROM set_aside_events WHERE (workspace_id = $1 OR awaits_connection IS NULL) AND EXISTS (
       SELECT FROM ${NAMES}
       WHERE position(convert_to('"connection":' || to_json(n.connection), 'utf8') IN payload) > 0
         AND position(convert_to(to_json(name)::text, 'utf8') IN payload) > 0)`,
    names,
  );
  const notes = await change(
    `DELETE FROM channel_notes c WHERE workspace_id = $1 AND EXISTS (
       SELECT FROM ${NAMES} WHERE n.connection = c.connection AND starts_with(key, prefix)
         AND (strpos(key || ':', ':' || name || ':') > 0 OR strpos(lower(value::text), lower(to_json(name)::text)) > 0))`,
    JSON.stringify(noted),
  );
  const auditEntries = await change(
    `UPDATE audit SET details = CASE WHEN subject = ANY($2::text[]) OR ${IN_DETAILS} THEN '{}' ELSE details END,
       subject = CASE WHEN subject = ANY($2::text[]) THEN '${ERASED}' ELSE subject END,
       actor_name = CASE WHEN actor = ANY($2::text[]) THEN '${ERASED}' ELSE actor_name END,
       actor = CASE WHEN actor = ANY($2::text[]) THEN '${ERASED}' ELSE actor END
     WHERE workspace_id = $1 AND (actor = ANY($2::text[]) OR subject = ANY($2::text[]) OR ${IN_DETAILS})`,
    [...keys, ...userIds, ...emails],
  );
  await changed(sql, `DELETE FROM web_preferences WHERE connection || ':' || owner = ANY($1::text[])`, keys);
  await change('DELETE FROM grants WHERE workspace_id = $1 AND person = ANY($2::text[])', keys);
  await change(
    `DELETE FROM daily_tokens WHERE workspace_id = $1 AND NOT is_total AND connection || ':' || sender_id = ANY($2::text[])`,
    keys,
  );
  await change('DELETE FROM invitations WHERE workspace_id = $1 AND email = ANY($2::text[])', emails);
  const links = await change('DELETE FROM links WHERE workspace_id = $1 AND user_id = ANY($2::uuid[])', userIds);
  const members = await change('DELETE FROM users WHERE workspace_id = $1 AND id = ANY($2::uuid[])', userIds);
  return { tickets, setAside, notes, links, members, auditEntries };
}
