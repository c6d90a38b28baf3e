import type { ChannelState } from '@gatehouse/core';
import { type Ids, keyOf } from './address.js';

const KEEP_MS = 400 * 24 * 3600_000;

export type Person = Ids & {
  /** Both are set when the person is first seen, and outlast a change of their ids. */
  senderId: string;
  threadKey: string;
  /** The time of their latest message, from which the 24 hours run. */
  wroteAt?: number;
};

/** The notes that make a phone number and a user id one person. Each is kept under both. */
export class People {
  private readonly changed = new Set<string>();

  private constructor(
    private readonly state: ChannelState,
    private readonly notes: Map<string, Person | undefined>,
  ) {}

  /** Reads all at once, since one notification can name a thousand people. */
  static async load(state: ChannelState, people: Ids[]): Promise<People> {
    const ids = new Set(people.flatMap(({ phone, userId }) => [phone ?? [], userId ?? []].flat()));
    const notes = [...ids].map(async (id) => [id, await state.get<Person>(`person:${id}`)] as const);
    return new People(state, new Map(await Promise.all(notes)));
  }

  find({ phone, userId }: Ids): Person {
    const byUserId = this.latest({ userId });
    const byPhone = phone ? this.notes.get(phone) : undefined;
    // A number can pass to someone else, who must not inherit the conversation.
    const isTakenOver = byPhone && (byPhone.phone !== phone || (userId && byPhone.userId && byPhone.userId !== userId));
    const known = byUserId ?? (isTakenOver ? undefined : byPhone);
    if (known) return { ...known, phone: phone ?? known.phone, userId: userId ?? known.userId };
    const threadKey = isTakenOver ? (userId ?? `${phone} after ${byPhone.threadKey}`) : keyOf({ phone, userId });
    return { senderId: userId ?? threadKey, threadKey, phone, userId };
  }

  /** Whoever had this user id, with the ids that they have now. */
  latest({ userId }: Ids): Person | undefined {
    return userId ? this.notes.get(userId) : undefined;
  }

  /** Messages come in any order. */
  wrote(ids: Ids, at: number): Person {
    const person = this.find(ids);
    const holder = ids.phone ? this.notes.get(ids.phone) : undefined;
    const hasLostNumber = holder && holder.senderId !== person.senderId && holder.userId !== person.userId;
    // The note of one who has moved on already names their new number.
    if (hasLostNumber && holder.phone === ids.phone) this.note({ ...holder, phone: undefined });
    return this.note({ ...person, wroteAt: Math.max(person.wroteAt ?? 0, at) });
  }

  /** The old number is dropped, since it is no longer theirs. */
  moved(from: Ids, now: Ids): void {
    const person = this.find(from);
    if (person.wroteAt === undefined) return;
    const wroteAt = Math.max(person.wroteAt, this.find(now).wroteAt ?? 0);
    this.note({ ...person, phone: now.phone, userId: now.userId, wroteAt }, [person.phone, person.userId]);
  }

  async save(): Promise<void> {
    const write = (id: string) => this.state.set(`person:${id}`, this.notes.get(id) ?? null, { keepMs: KEEP_MS });
    await Promise.all([...this.changed].map(write));
  }

  private note(person: Person, formerIds: (string | undefined)[] = []): Person {
    for (const id of [person.phone, person.userId, ...formerIds]) {
      if (!id) continue;
      this.notes.set(id, person);
      this.changed.add(id);
    }
    return person;
  }
}
