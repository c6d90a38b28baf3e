import { buffer } from 'node:stream/consumers';
import { awaitsRequester, type Desk } from '@gatehouse/approvals';
import type { Bus } from '@gatehouse/bus';
import type { Coordination } from '@gatehouse/coordination';
import { type Attachment, filesIn, threadIdOf } from '@gatehouse/core';
import type { Files } from '@gatehouse/files';
import { Refused } from '@gatehouse/routes';
import type { WebConversation, WebTurn } from '@gatehouse/store';
import type { Asker, Question, Reply, Waiting } from '../asker.js';
import type { Visitor } from './door.js';

export const DEFAULT_CONVERSATION = 'default';
export const MAX_TURNS_READ = 5000;
const TITLE_CHARACTERS = 60;
const SUMMARISE =
  '[Not from the user] Summarise our conversation so far. The summary will replace its older messages, so keep every ' +
  'fact, name, number, decision and open question that may matter later. Answer with the summary alone.';

export interface ChatServices {
  desk: Desk;
  asker: Asker;
  bus: Bus;
  coordination: Coordination;
  files: Files;
}

type Words = Pick<Question, 'text' | 'attachments' | 'params'>;

function titleOf({ text, attachments }: Words): string | undefined {
  const line = text.trim().slice(0, 1000).replace(/\s+/g, ' ') || attachments?.[0]?.name;
  return line && Array.from(line).slice(0, TITLE_CHARACTERS).join('');
}

const messagesIn = (turns: WebTurn[]) =>
  turns.flatMap(({ transcript }) => transcript ?? []).filter(({ role }) => role !== 'tool').length;

/** One of a visitor's conversations. Its thread is derived from who they are, so no id reaches anyone else's. */
export class Conversation implements WebConversation {
  readonly connection: string;
  readonly owner: string;
  readonly threadId: string;
  private readonly thread: string;
  private readonly store: Desk['store'];

  constructor(
    private readonly services: ChatServices,
    readonly visitor: Visitor,
    readonly key: string,
  ) {
    this.connection = visitor.connection;
    this.owner = visitor.owner;
    this.thread = `${visitor.owner}/${key}`;
    this.threadId = threadIdOf(visitor.connection, this.thread);
    this.store = services.desk.store;
  }

  /** Everyone has the default conversation, whether or not they have used it. */
  async known(status = 404): Promise<this> {
    if (this.key === DEFAULT_CONVERSATION || (await this.store.webConversations.exists(this))) return this;
    throw new Refused(status, 'You have no such conversation.');
  }

  async ask(words: Words, waiting: Waiting): Promise<Reply> {
    await this.store.webConversations.touch(this, titleOf(words));
    return this.services.asker.ask({ ...this.questionOf(words), ...waiting });
  }

  /** Joins the present turn at its next step, or else is a turn of its own. Gives the message's id once it is stored. */
  async send(words: Words, gone: AbortSignal): Promise<string> {
    await this.store.webConversations.touch(this, titleOf(words));
    await this.store.webTurns.openToSteers(this.threadId);
    return this.services.asker.tell(this.questionOf(words, { steers: true }), gone);
  }

  /** Takes a question back with all that followed it, and asks it again: in new words, if there are any. */
  async replace(turnId: string, text: string | undefined, gone: AbortSignal): Promise<string> {
    const turn = (await this.turnsAtRest()).find(({ id, kind }) => id === turnId && kind === 'accepted');
    if (!turn || turn.compacted || turn.mergedInto) throw new Refused(404, 'There is no such message to replace.');
    const attachments = await this.attachmentsOf(turn);
    const undo = await this.store.webTurns.replaceFrom(this.threadId, turnId);
    return this.send({ text: text ?? turn.text, attachments }, gone).catch(async (error: unknown) => {
      await undo();
      throw error;
    });
  }

  async isBusy(): Promise<boolean> {
    return (await this.store.webTurns.present(this.threadId)) !== undefined;
  }

  /** False when nothing was under way. */
  async cancel(): Promise<boolean> {
    const turnId = await this.store.turns.askToStop({ threadId: this.threadId, askedAt: Date.now() });
    if (!turnId) return false;
    this.services.bus.interrupts.send(turnId);
    this.services.coordination.turnQueue.wake(this.threadId);
    return true;
  }

  /** To a visitor, only a request that they may decide holds their thread. */
  async openRequests() {
    const open = await this.store.approvals.open({ threadId: this.threadId });
    return open.map((each) => ({
      ...each,
      holdsThread: each.holdsThread && awaitsRequester(this.services.desk.bot, each),
    }));
  }

  /** They are shown no other. */
  async ownRequests() {
    return (await this.openRequests()).filter(({ holdsThread }) => holdsThread);
  }

  async clear(): Promise<void> {
    await this.cancel();
    await this.services.desk.close(await this.openRequests(), 'void');
    await this.store.webTurns.erase(this.threadId);
  }

  /** The counts are of the messages that the agent reads. Whole turns are kept, so that no tool call loses its result. */
  async compact(keepRecent: number, gone: AbortSignal) {
    const older = (await this.turnsAtRest()).filter(({ remembered }) => remembered);
    const before = messagesIn(older);
    const recent: WebTurn[] = [];
    while (older.length > 0 && messagesIn(recent) < keepRecent) recent.push(...older.splice(-1));
    const last = older.at(-1);
    if (!last) return { compacted: false, before, after: before };
    await this.services.asker.ask({ ...this.questionOf({ text: SUMMARISE }, { summarises: true }), gone });
    await this.store.webTurns.compactThrough(this.threadId, last.id);
    return { compacted: true, before, after: messagesIn(recent) + 1 };
  }

  private questionOf(words: Words, caller?: Question['caller']): Question {
    const { connection, thread, visitor } = this;
    return { ...words, connection, thread, sender: visitor.sender, caller: { live: true, rereads: true, ...caller } };
  }

  private async turnsAtRest(): Promise<WebTurn[]> {
    if (await this.isBusy()) throw new Refused(409, 'An answer is under way. Wait for it, or stop it.');
    return this.store.webTurns.latest(this.threadId, MAX_TURNS_READ);
  }

  private async attachmentsOf({ transcript }: WebTurn): Promise<Attachment[] | undefined> {
    const { files } = this.services;
    const attachments = [];
    for (const file of filesIn(transcript?.slice(0, 1) ?? [])) {
      const { name, type, size } = file;
      if (!(await files.has(file))) throw new Refused(410, `The file ${name} has expired. Attach it to a new message.`);
      attachments.push({ name, type, size, data: (await buffer(files.open(file))).toString('base64') });
    }
    return attachments.length > 0 ? attachments : undefined;
  }
}
