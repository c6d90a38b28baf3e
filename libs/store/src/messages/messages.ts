import { type Batcher, cleanText, derivedId, type FileRef, workspaceOf } from '@gatehouse/core';
import type { Database } from '../database.js';
import { weightOf } from '../sql.js';
import type { TurnState } from '../turns/states.js';
import { admitMessages, type Arrival, type Verdict } from './admission.js';

/** How far a message has come. A message that steered a turn shares that turn's fate. */
export interface Fate {
  outcome: Verdict['outcome'] | 'outcome';
  turnId?: string;
  state?: Exclude<TurnState, 'merged'>;
  reply?: string;
  files?: FileRef[];
  failure?: string;
}

const READ_FATES = {
  name: 'read-fates',
  text: `
    SELECT m.id, json_strip_nulls(json_build_object(
      'outcome', m.outcome, 'turnId', t.id, 'reply', t.reply, 'files', t.reply_files, 'failure', t.failure,
      'state', CASE WHEN t.state = 'waiting' AND (t.nudged OR t.interrupted) THEN 'queued' ELSE t.state END)) AS fate
    FROM messages m LEFT JOIN LATERAL (
      SELECT * FROM turns WHERE id = (SELECT coalesce(merged_into, id) FROM turns WHERE id = m.id) LIMIT 1) t ON true
    WHERE m.id = ANY($1::uuid[])`,
};

const JOINED = {
  name: 'joined-threads',
  text: `
    SELECT thread FROM unnest($1::uuid[]) thread
    WHERE (SELECT true FROM messages WHERE thread_id = thread AND outcome IN ('accepted', 'paused') ORDER BY seq DESC LIMIT 1)`,
};

const AWAITED = {
  name: 'awaited-connections',
  text: 'SELECT DISTINCT awaits_connection AS name FROM set_aside_events WHERE awaits_connection IS NOT NULL',
};

/** By pattern, since the payload may be no JSON. An envelope's own fields come before anything that a sender wrote. */
function workspaceNamedIn(payload: string): string {
  const [, field, name = ''] = /"(workspace|connection)":"([\w~.-]+)"/.exec(payload) ?? [];
  return field === 'workspace' ? name : workspaceOf(name);
}

export class Messages {
  private readonly admissions: Batcher<Arrival[], (Verdict | undefined)[]>;
  private readonly fates: Batcher<string, Fate | undefined>;

  constructor(private readonly database: Database) {
    this.admissions = database.batcher(
      async (groups: Arrival[][]) => {
        const verdicts = await admitMessages(database, groups.flat());
        return groups.map((group) => verdicts.splice(0, group.length));
      },
      (group) => group.reduce((weight, { envelope }) => weight + weightOf(envelope.event.text), 0),
    );
    this.fates = database.batcher(async (ids: string[]) => {
      const rows = await database.query<{ id: string; fate: Fate }>(READ_FATES, ids);
      const fates = new Map(rows.map(({ id, fate }) => [id, fate]));
      return ids.map((id) => fates.get(id));
    });
  }

  /** All or none of them are stored, in this order. A message that was stored before has no verdict. */
  admit(arrivals: Arrival[]): Promise<(Verdict | undefined)[]> {
    return this.admissions.add(arrivals);
  }

  /** Nothing until the message is stored. */
  fateOf(id: string): Promise<Fate | undefined> {
    return this.fates.add(id);
  }

  /** Those of the threads in which the agent has been asked something. */
  async joined(threadIds: string[]): Promise<Set<string>> {
    const rows = await this.database.persist(() => this.database.query<{ thread: string }>(JOINED, threadIds));
    return new Set(rows.map(({ thread }) => thread));
  }

  /** Whether a message with this id is stored, and is another than this one. */
  async differs(id: string, threadId: string, text: string): Promise<boolean> {
    const prisma = await this.database.prisma();
    return (await prisma.message.count({ where: { id, NOT: { threadId, text: cleanText(text) } } })) > 0;
  }

  async hasQuestionsSince(threadId: string, since: Date): Promise<boolean> {
    const prisma = await this.database.prisma();
    const last = await prisma.message.findFirst({ where: { threadId, outcome: 'accepted' }, orderBy: { seq: 'desc' } });
    return last !== null && last.storedAt > since;
  }

  /** Keeps an event that cannot be stored as a message, so that those behind it move on. */
  async setAside(payload: string, reason: string, awaitsConnection?: string): Promise<void> {
    const prisma = await this.database.prisma();
    const id = derivedId('set-aside', payload);
    const workspaceId = awaitsConnection ? workspaceOf(awaitsConnection) : workspaceNamedIn(payload);
    const data = { id, workspaceId, payload: Buffer.from(payload), reason: cleanText(reason), awaitsConnection };
    await prisma.setAsideEvent.createMany({ data, skipDuplicates: true });
  }

  async awaitedConnections(): Promise<string[]> {
    return (await this.database.query<{ name: string }>(AWAITED)).map(({ name }) => name);
  }

  /** Hands over some of the events that waited for these connections, oldest first, and then forgets them. */
  async takeBack(connections: string[], admit: (payloads: string[]) => Promise<void>): Promise<void> {
    const { setAsideEvent } = await this.database.prisma();
    const events = await setAsideEvent.findMany({
      where: { awaitsConnection: { in: connections } },
      orderBy: { createdAt: 'asc' },
      take: 500,
    });
    await admit(events.map(({ payload }) => Buffer.from(payload).toString()));
    await setAsideEvent.deleteMany({ where: { id: { in: events.map(({ id }) => id) } } });
  }
}
