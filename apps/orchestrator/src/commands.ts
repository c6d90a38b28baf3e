import { voterOf } from '@gatehouse/approvals';
import { Bus } from '@gatehouse/bus';
import type { Connection } from '@gatehouse/connections';
import { Coordination, LINK_CODE_MS } from '@gatehouse/coordination';
import {
  cleanText,
  codeSpan,
  derivedId,
  type Envelope,
  escapeMarkdown,
  isAtLeast,
  type Notice,
  type NoticeName,
  noticeOf,
} from '@gatehouse/core';
import { Store, ticketKeyOf, type Verdict } from '@gatehouse/store';
import { Injectable } from '@nestjs/common';
import { commandOn, Gate, mayStartWork } from './gate.js';
import { asMessage, type Incoming } from './incoming.js';
import { accountOf, Principals } from './principals.js';

const GUESSES = { each: 5, all: 100 };
const MAX_TITLE = 200;

export interface Command {
  verb: string;
  rest: string;
}

/** A slash and a word, so that "/etc/hosts is broken" is for the agent. The platform's stop button is `stop`. */
export function commandIn({ event, caller, mirrored }: Envelope): Command | undefined {
  if (event.kind === 'stop') return { verb: 'stop', rest: '' };
  if (event.kind !== 'message' || caller || mirrored) return undefined;
  const [whole, verb = 'help', rest = ''] =
    (event.command ? /^\s*(\S+)?\s*([^]*)/ : /^\s*\/([a-z]+)(?:@\w+)?(?:\s+([^]*))?$/i).exec(event.text) ?? [];
  return whole === undefined ? undefined : { verb: verb.toLowerCase(), rest: rest.trim() };
}

type At = Incoming & { connection: Connection };

/** What people tell Gatehouse itself. Each is safe to repeat, since its message is stored only afterwards. */
@Injectable()
export class Commands {
  constructor(
    private readonly gate: Gate,
    private readonly principals: Principals,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly coordination: Coordination,
  ) {}

  async run(incoming: Incoming, { verb, rest }: Command): Promise<Verdict> {
    const { envelope, connection } = incoming;
    if (!connection || (await this.store.messages.fateOf(envelope.id))) return { outcome: 'command' };
    const at = { ...incoming, connection };
    const needsRight = verb === 'new' || verb === 'stop' || verb === 'ticket';
    if (needsRight || mayStartWork(at)) {
      const refusal = await this.gate.refusalOf(asMessage(at, verb));
      // Whoever is over their quota can still stop a turn.
      if (verb === 'stop' && refusal?.outcome === 'over_quota' && !(await this.stop(at))) return { outcome: 'command' };
      if (refusal) return refusal;
    }

    if (verb === 'new') return { outcome: 'command', startsAfresh: true, notice: this.notice(at, 'startedAfresh') };
    if (verb === 'stop') return { outcome: 'command', notice: await this.stop(at) };
    if (verb === 'ticket') return { outcome: 'command', notice: await this.fileTicket(at, rest) };
    const linked = verb === 'link' ? await this.link(at, rest) : undefined;
    const notice = linked ?? (verb === 'link' ? this.notice(at, 'badCode') : this.help(at, verb));
    return { outcome: 'command', notice: linked || mayStartWork(at) ? notice : await this.gate.sparingly(at, notice) };
  }

  private notice({ workspace }: At, name: NoticeName, values?: Record<string, string>): Notice {
    return noticeOf(workspace.bot.agent.notices, name, values);
  }

  private help(at: At, verb: string): Notice {
    const forms = {
      help: 'help',
      new: 'new',
      stop: 'stop',
      link: 'link <code>',
      ticket: 'ticket <title> | <description>',
    };
    const commands = Object.fromEntries(
      Object.entries(forms).map(([name, words]) => [name, commandOn(at.connection, words)]),
    );
    const { sender, thread, replyTo } = at.envelope.event;
    const isOnlyMember = isAtLeast(sender.user?.role, 'member') && !thread.isGroup;
    // Whoever may not talk here has no use for any command but `link`.
    const isPublic = at.connection.audienceOf(replyTo) === 'public' && mayStartWork(at) && !isOnlyMember;
    const help = this.notice(at, isPublic ? 'helpPublic' : 'help', {
      ...commands,
      provider: at.connection.config.channelType.descriptor.displayName,
    });
    // Some platforms send "start" when a chat is first opened.
    if (verb === 'help' || verb === 'start') return help;
    return {
      ...help,
      text: `${this.notice(at, 'unknownCommand', { verb: codeSpan(verb.slice(0, 40)) }).text}\n\n${help.text}`,
    };
  }

  /** The turn's own notice answers a stop that took. An admin may stop anyone's. */
  private async stop(at: At): Promise<Notice | undefined> {
    const { threadId, receivedAt: askedAt, event } = at.envelope;
    const senderId = isAtLeast(event.sender.user?.role, 'admin') ? undefined : event.sender.id;
    const turnId = await this.store.turns.askToStop({ threadId, askedAt, senderId });
    if (!turnId) return event.kind === 'stop' ? undefined : this.notice(at, 'nothingToStop');
    this.bus.interrupts.send(turnId);
    this.coordination.turnQueue.wake(threadId);
    return undefined;
  }

  private async fileTicket(at: At, text: string): Promise<Notice> {
    const { envelope, workspace } = at;
    const [first = '', ...others] = cleanText(text).split('|');
    const whole = first.replace(/\s+/g, ' ').trim();
    if (!whole)
      return this.notice(at, 'ticketNeedsTitle', {
        command: commandOn(at.connection, 'ticket <title> | <description>'),
      });

    const title = whole.slice(0, MAX_TITLE).toWellFormed();
    const description = [whole === title ? '' : first.trim(), others.join('|').trim()].filter(Boolean).join('\n\n');
    const { key: reporter, name: reporterName } = voterOf(workspace.bot, envelope.connection, envelope.event.sender);
    const id = derivedId('ticket', envelope.id);
    const ticket = await this.store.tickets.file({
      id,
      workspaceId: workspace.id,
      title,
      description,
      reporter,
      reporterName: cleanText(reporterName),
      threadId: envelope.threadId,
    });

    const key = ticketKeyOf(ticket.number);
    const { publicUrl } = workspace.bot.agent;
    const isStaff = at.connection.audienceOf(envelope.event.replyTo) === 'staff';
    const link = publicUrl && isStaff ? `${publicUrl}/open/workspaces/${workspace.id}/tickets/${id}` : undefined;
    const notice = this.notice(at, 'ticketFiled', {
      key: link ? `[${key}](${link})` : key,
      title: escapeMarkdown(title),
    });
    return { ...notice, card: { title: key, rows: [{ id: 'ticket', title, status: 'complete' }], link } };
  }

  /** Nothing for every kind of bad code alike, and for too many guesses. */
  private async link(at: At, words: string): Promise<Notice | undefined> {
    const { envelope, workspace, connection } = at;
    const { rateLimits, linkCodes } = this.coordination;
    const { people } = this.store;
    const account = accountOf(at);
    const mayGuess = async (who: string, limit: number) =>
      (await rateLimits.countMessage(
        `guesses:${connection.name}:${who}`,
        { id: envelope.id, writtenAt: envelope.receivedAt },
        limit,
        LINK_CODE_MS,
      )) === 'within';
    if (!account || !(await mayGuess(account.senderId, GUESSES.each)) || !(await mayGuess('*', GUESSES.all)))
      return undefined;
    // A mail's signature may follow it, and a paste may bring its formatting along.
    const [code = ''] = /[a-z\d]{1,20}/i.exec(words) ?? [];
    const offer = await linkCodes.redeem(workspace.id, connection.config.type, code, envelope.id);
    if (!offer) return undefined;

    const { sender } = envelope.event;
    const user = offer.userId
      ? await people.find(workspace.id, offer.userId)
      : await people.ensureOwner(workspace.id, sender.name);
    if (!user) return undefined;
    await people.linkByCode(account, user.id, sender.name);
    await this.principals.recordLink(at, account, user, 'code');
    connection.log.info({ sender: sender.id, user: user.name }, 'Linked an account');
    return this.notice(at, 'linked', {
      name: escapeMarkdown(user.name),
      provider: connection.config.channelType.descriptor.displayName,
    });
  }
}
