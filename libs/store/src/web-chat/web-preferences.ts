import { toCleanJson } from '@gatehouse/core';
import type { Database } from '../database.js';
import type { WebOwner } from './web-conversations.js';

const SET = {
  name: 'set-web-preference',
  text: `
    INSERT INTO web_preferences (connection, owner, key, value) VALUES ($1, $2, $3, $4)
    ON CONFLICT (connection, owner, key) DO UPDATE SET value = excluded.value`,
};

export class WebPreferences {
  constructor(private readonly database: Database) {}

  async all({ connection, owner }: WebOwner): Promise<Record<string, unknown>> {
    const { webPreference } = await this.database.prisma();
    const rows = await webPreference.findMany({ where: { connection, owner } });
    return Object.fromEntries(rows.map(({ key, value }) => [key, value]));
  }

  async set({ connection, owner }: WebOwner, key: string, value: unknown): Promise<void> {
    await this.database.query(SET, connection, owner, key, toCleanJson(value));
  }

  /** False when there was none. */
  async delete({ connection, owner }: WebOwner, key: string): Promise<boolean> {
    const { webPreference } = await this.database.prisma();
    return (await webPreference.deleteMany({ where: { connection, owner, key } })).count > 0;
  }
}
