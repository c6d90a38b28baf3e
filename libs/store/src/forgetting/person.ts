import type { User } from '@gatehouse/core';
import { USER } from '../people/people.js';
import type { Sql } from './rows.js';

/** Where a person may be known. */
export interface Place {
  connection: string;
  realm: string;
  /** The starts of the keys of those notes of its channel that are about people. */
  personalNotes: string[];
}

export interface Sought {
  workspace: string;
  places: Place[];
  /** Sender ids, or what a platform vouches for besides, such as a phone number. */
  names: { connection: string; name: string }[];
  /** A member's id or address. */
  user?: string;
}

/** All that one person is known by. */
export interface Person {
  users: User[];
  names: Sought['names'];
  messages: { id: string; threadId: string; isTheirs: boolean }[];
}

const USERS = `
  SELECT ${USER} AS user FROM users u WHERE workspace_id = $1 AND (id::text = $2 OR email = lower($2) OR id IN (
    SELECT user_id FROM links WHERE workspace_id = $1 AND realm || ':' || sender_id = ANY($3::text[])))`;

// What a member writes into someone else's conversation does not make it theirs.
const MESSAGES = `
  SELECT id::text, thread_id::text AS "threadId", connection, sender ->> 'id' AS "senderId",
         coalesce(sender -> 'aliases', '[]') AS aliases, provider IS NOT NULL OR caller IS NOT NULL AS "isTheirs"
  FROM messages m WHERE workspace_id = $1 AND (sender #>> '{user,id}' = ANY($3::text[]) OR EXISTS (
    SELECT FROM jsonb_to_recordset($2::text::jsonb) AS n (connection text, name text)
    WHERE n.connection = m.connection AND (sender ->> 'id' = name OR sender -> 'aliases' @> to_jsonb(lower(name)))))`;

type Row = Person['messages'][number] & { connection: string; senderId: string; aliases: string[] };

/** Follows a name to the account, the account to its member, and the member to their other accounts. */
export async function findPerson(sql: Sql, { workspace, places, user = '', ...sought }: Sought): Promise<Person> {
  const names = new Map<string, Sought['names'][number]>();
  const realmOf = (connection: string) => places.find((place) => place.connection === connection)?.realm ?? connection;
  const add = (connection: string, name: string) => names.set(`${connection}:${name}`, { connection, name });
  const addAccount = (account: string) => {
    for (const { connection, realm } of places)
      if (account.startsWith(`${realm}:`)) add(connection, account.slice(realm.length + 1));
  };
  const accounts = () => [...names.values()].map(({ connection, name }) => `${realmOf(connection)}:${name}`);
  const read = (users: User[]) =>
    sql<Row>(
      MESSAGES,
      workspace,
      JSON.stringify([...names.values()]),
      users.map(({ id }) => id),
    );

  for (const { connection, name } of sought.names) add(connection, name);
  accounts().forEach(addAccount);
  // Only ids are followed. A number that they once had may be someone else's now.
  for (const { connection, senderId } of await read([])) add(connection, senderId);
  const users = (await sql<{ user: User }>(USERS, workspace, user, accounts())).map((row) => row.user);
  [...accounts(), ...users.flatMap((each) => each.accounts)].forEach(addAccount);

  const messages = await read(users);
  for (const { connection, senderId, aliases } of messages)
    for (const name of [senderId, ...aliases]) add(connection, name);
  return { users, names: [...names.values()], messages };
}
