import type { Database } from '../database.js';

/** Of the users whom a page's entry names. */
export class WebSessions {
  constructor(private readonly database: Database) {}

  async open(hash: string, expiresAt: Date): Promise<void> {
    const { webSession } = await this.database.prisma();
    await webSession.deleteMany({ where: { expiresAt: { lt: new Date() } } });
    await webSession.create({ data: { hash, expiresAt } });
  }

  async isOpen(hash: string): Promise<boolean> {
    const { webSession } = await this.database.prisma();
    return (await webSession.count({ where: { hash, expiresAt: { gt: new Date() } } })) > 0;
  }

  async close(hash: string): Promise<void> {
    const { webSession } = await this.database.prisma();
    await webSession.deleteMany({ where: { hash } });
  }
}
