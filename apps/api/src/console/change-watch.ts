import type { Change } from '@gatehouse/admin';
import { pause } from '@gatehouse/core';
import { type Database, type Marks, readMarks } from '@gatehouse/store';

export const LOOK_EVERY_MS = 1000;

const changeOf = (key: string) =>
  (key.includes('-') ? { kind: 'conversation', conversation: key } : { kind: key }) as Change;

/** Looks at one workspace for as long as someone listens. Nothing on a message's path tells it anything, or pays for it. */
export class ChangeWatch {
  readonly listeners = new Set<(change: Change) => void>();

  private constructor(
    private readonly database: Database,
    private readonly workspace: string,
    private last: Marks,
  ) {}

  static async of(database: Database, workspace: string): Promise<ChangeWatch> {
    return new ChangeWatch(database, workspace, await readMarks(database, workspace));
  }

  /** Resolves once nobody listens. */
  async run(): Promise<void> {
    // One look behind, since messages commit out of order.
    let since = this.last.newest;
    for (await pause(LOOK_EVERY_MS); this.listeners.size > 0; await pause(LOOK_EVERY_MS)) {
      const before = this.last;
      const now = await readMarks(this.database, this.workspace, since).catch(() => undefined);
      if (!now) continue;
      [since, this.last] = [before.newest, now];
      for (const key of new Set([...before.marks.keys(), ...now.marks.keys()]))
        if (before.marks.get(key) !== now.marks.get(key)) for (const tell of this.listeners) tell(changeOf(key));
    }
  }
}
