import { ChannelFailure, type InboundEvent, type Intake, messageOf, pause } from '@gatehouse/core';
import type { APIInteraction, GatewayReadyDispatchData } from 'discord-api-types/v10';
import type { DiscordAddress } from './address.js';
import type { Context } from './descriptor.js';
import { Directory } from './directory.js';
import type { Dispatch } from './gateway.js';
import { pagesAfter } from './history.js';
import { isFromPerson, type Message, parseInteraction } from './parse.js';
import type { Progress } from './progress.js';
import { compareIds, idAt, isId, MESSAGE_FLAG } from './protocol.js';
import type { Api } from './transport.js';

const LOOK_BACK_MS = 7 * 86_400_000;
// A message may be older than the last one that we stored, by a queue or by a clock.
const LAG_MS = 60_000;
// Half of the 50 calls a second that a bot has.
const CATCH_UP = { channels: 5, everyMs: 200 };
const CALLBACK_PATIENCE_MS = 3000;
const DEFERRALS = { press: { type: 6 }, message: { type: 5, data: { flags: MESSAGE_FLAG.ephemeral } } };
const CHANGES_PERMISSIONS = ['CHANNEL_UPDATE', 'GUILD_ROLE_UPDATE', 'GUILD_ROLE_DELETE', 'GUILD_MEMBER_UPDATE'];

type ChannelSummary = { id: string; last_message_id?: string | null };
type Guild = { id: string; channels?: ChannelSummary[]; threads?: ChannelSummary[] };

/** Stores the events of one socket, in order, and notes how far it has come. */
export class Receiver {
  private readonly directory: Directory;
  /** Of a new session: the servers that are still to be described, and the channels that need no more catching up. */
  private gap?: { after: string; guilds: Set<string>; caughtUp: Set<string> };

  constructor(
    private readonly context: Context,
    private readonly api: Api,
    private readonly intake: Intake,
    private readonly progress: Progress,
  ) {
    this.directory = new Directory(api);
  }

  /** Does at once what cannot wait, and gives the work that must wait for the events before it. */
  accept({ t, s, d }: Dispatch): () => Promise<void> {
    const pending =
      t === 'INTERACTION_CREATE' ? this.skipMalformed(t, () => this.defer(d as APIInteraction)) : undefined;
    return async () => {
      if (t === 'READY') return this.begin(d as GatewayReadyDispatchData, s);
      if (t === 'MESSAGE_CREATE') await this.storeMessages([d as Message]);
      if (t === 'GUILD_CREATE')
        await this.catchUpOn((await this.skipMalformed(t, () => this.newsIn(d as Guild))) ?? []);
      if (CHANGES_PERMISSIONS.includes(t)) this.directory.forget();
      const event = await pending;
      if (event) await this.intake.store([event]);
      this.progress.advance({ seq: s });
    };
  }

  /** Reads what was written before the session began. Later events wait, so that each conversation keeps its order. */
  async catchUp(): Promise<void> {
    if (!this.progress.session?.isBehind) return;
    const cursors = await this.progress.listCursors();
    await this.catchUpOn([...cursors]);
    if (this.gap) this.gap.caughtUp = new Set(cursors.keys());
    this.progress.advance({ isBehind: false });
  }

  private async begin(ready: GatewayReadyDispatchData, seq: number): Promise<void> {
    const { heardAt } = this.progress;
    this.progress.begin({
      id: ready.session_id,
      resumeUrl: ready.resume_gateway_url,
      seq,
      botId: ready.user.id,
      applicationId: ready.application.id,
      isBehind: true,
    });
    if (heardAt)
      this.gap = {
        after: idAt(heardAt - LAG_MS),
        guilds: new Set(ready.guilds.map(({ id }) => id)),
        caughtUp: new Set(),
      };
    await this.catchUp();
  }

  /** The channels with no cursor that were written in while we had no session. */
  private newsIn({ id, channels = [], threads = [] }: Guild): [string, string][] {
    if (!this.gap?.guilds.delete(id)) return [];
    const { after, caughtUp } = this.gap;
    return [...channels, ...threads]
      .filter(({ id, last_message_id: last }) => !caughtUp.has(id) && isId(last) && compareIds(last, after) > 0)
      .map((channel) => [channel.id, after]);
  }

  private async catchUpOn(cursors: [channelId: string, after: string][]): Promise<void> {
    while (cursors.length > 0) {
      await Promise.all(cursors.splice(0, CATCH_UP.channels).map((cursor) => this.readHistory(...cursor)));
      if (cursors.length > 0) await pause(CATCH_UP.everyMs, this.intake.signal);
    }
  }

  private async readHistory(channelId: string, after: string): Promise<void> {
    const oldest = idAt(Date.now() - LOOK_BACK_MS);
    for await (const page of pagesAfter(this.api, channelId, compareIds(after, oldest) > 0 ? after : oldest)) {
      // History does not name the server, and without one a message would pass for a direct one.
      const { type, guild_id } = await this.directory.channel(channelId);
      if (type === undefined) return;
      await this.storeMessages(page.map((message) => ({ ...message, guild_id })));
    }
  }

  private async storeMessages(messages: Message[]): Promise<void> {
    const botId = this.progress.session?.botId ?? '';
    const events: InboundEvent[] = [];
    const cursors = new Map<string, string>();
    for (const message of messages) {
      await this.skipMalformed('MESSAGE_CREATE', async () => {
        if (!isId(message.id) || !isId(message.channel_id)) throw new Error('The message or its channel has no id');
        cursors.set(message.channel_id, message.id);
        if (!isFromPerson(message) || message.author.id === botId) return;
        const event = await this.directory.read(botId, message);
        events.push(event);
        // Its thread may be opened, and written in, while nobody listens.
        if ((event.replyTo as DiscordAddress).threadName) cursors.set(message.id, message.id);
      });
    }
    // A look-up that was cut short has left its message out.
    this.intake.signal.throwIfAborted();
    if (events.length > 0) await this.intake.store(events);
    for (const cursor of cursors) this.progress.moveCursor(...cursor);
  }

  /** Discord waits 3 s for this answer. It is no acknowledgement: a resumed session brings the interaction again. */
  private async defer(interaction: APIInteraction): Promise<InboundEvent | undefined> {
    const event = parseInteraction(this.context.settings.commandName, interaction);
    if (!event) return undefined;
    const answered = this.api('POST', `/interactions/${interaction.id}/${interaction.token}/callback`, {
      json: DEFERRALS[event.kind],
      timeoutMs: CALLBACK_PATIENCE_MS,
    }).catch((error: unknown) =>
      this.context.log.debug({ cause: messageOf(error) }, 'Could not answer an interaction'),
    );
    // The reply to a command replaces this answer, and so must not overtake it.
    if (event.kind === 'message') await answered;
    return event;
  }

  /** A failed call is no fault of the event, which must then come again. */
  private async skipMalformed<Value>(event: string, read: () => Value | Promise<Value>): Promise<Value | undefined> {
    try {
      return await read();
    } catch (error) {
      if (error instanceof ChannelFailure) throw error;
      this.context.log.warn({ event, cause: messageOf(error) }, 'Skipped a malformed Discord event');
      return undefined;
    }
  }
}
