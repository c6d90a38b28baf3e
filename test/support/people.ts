import { Coordination } from '@gatehouse/coordination';
import { type FakePlatform, type Said, until } from '@gatehouse/testing';
import { closedAtEnd } from './clean-up.js';
import type { Deployment } from './deployment.js';
import { textsIn } from './platforms.js';
import { silentLog } from './servers.js';

/** The users of a deployment, and their link codes. */
export async function peopleOf(deployment: Deployment) {
  const { linkCodes } = await closedAtEnd(Coordination.connect(deployment.servers.urls.redis, silentLog));
  return {
    linkCodes,
    async add(name: string, role: string | null, email?: string): Promise<string> {
      const insert = `INSERT INTO users (workspace_id, name, role, email) VALUES ('default', $1, $2, $3) RETURNING id`;
      return (await deployment.sql(insert, name, role, email))[0].id;
    },
    setRole: (id: string, role: string | null) => deployment.sql('UPDATE users SET role = $2 WHERE id = $1', id, role),
    codeFor: (userId?: string, provider?: string) => linkCodes.issue('default', { userId, provider }),
    /** Links an account as its owner would. */
    async link(userId: string, platform: FakePlatform, where: Omit<Said, 'text'>) {
      const answer = await answerTo(platform, { ...where, text: `/link ${await this.codeFor(userId)}` });
      if (!answer.includes('now linked')) throw new Error(answer);
    },
    linksOf: (userId: string) => deployment.sql('SELECT sender_id, method FROM links WHERE user_id = $1', userId),
    auditOf: (actor: string) =>
      deployment.sql('SELECT action, actor_name, details FROM audit WHERE actor = $1 ORDER BY seq', actor),
  };
}

export type People = Awaited<ReturnType<typeof peopleOf>>;

/** The bot's next message in that conversation. The connection must have no live replies. */
export async function answerTo(platform: FakePlatform, said: Said): Promise<string> {
  const before = platform.shown(said.thread).length;
  await platform.say(said).accepted();
  return until(() => textsIn(platform, said.thread)[before]);
}

let lastNumber = 100;

/** Someone new, in a direct conversation of their own. */
export function someone() {
  const number = ++lastNumber;
  return { thread: number, from: number };
}
