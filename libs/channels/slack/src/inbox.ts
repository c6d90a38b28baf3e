import { type InboundEvent, type Intake, messageOf } from '@gatehouse/core';
import { placeOf } from './address.js';
import type { Cursors } from './cursors.js';
import { Directory } from './directory.js';
import type { Heard } from './parse.js';
import type { Client } from './transport.js';

const REMEMBERED_STORES = 50;

/** Stores what is heard, in order, with the names that can be had in time. */
export class Inbox {
  private readonly directory: Directory;
  private readonly stores = new Map<string, Promise<void>>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly intake: Intake,
    private readonly cursors: Cursors,
  ) {
    this.directory = new Directory(client);
  }

  /** Gives the event once it is stored. What `parse` cannot read is skipped. */
  async take(parse: () => Heard | undefined): Promise<InboundEvent | undefined> {
    let heard: Heard | undefined;
    try {
      heard = parse();
    } catch (error) {
      this.client.log.warn({ cause: messageOf(error) }, 'Skipped a malformed Slack event');
    }
    if (!heard) return undefined;

    // Look-ups run side by side, and none lets a later message overtake.
    const lookup = this.directory.lookUp(heard.ids);
    const turn = this.last.then(() => lookup);
    this.last = turn;
    const event = heard.eventWith(await turn);
    await this.storeOnce(event);
    if (heard.position) this.moveCursors(event, heard.position);
    return event;
  }

  /** The second event of a mention waits for the first one's store. Across replicas, the id does the same. */
  private storeOnce(event: InboundEvent): Promise<void> {
    const { platformId } = event;
    // An edit can add a mention to a message that was passed over.
    if (event.kind !== 'message' || event.addressed !== true) return this.intake.store([event]);
    const storing = this.stores.get(platformId) ?? this.intake.store([event]);
    this.stores.set(platformId, storing);
    storing.catch(() => this.stores.delete(platformId));
    if (this.stores.size > REMEMBERED_STORES) this.stores.delete(this.stores.keys().next().value ?? '');
    return storing;
  }

  private moveCursors(event: InboundEvent, { ts, isReply }: NonNullable<Heard['position']>): void {
    const { channel, threadTs, shared } = placeOf(event.replyTo);
    const isForBot = event.kind === 'message' && event.addressed === true;
    if (!isReply) this.cursors.advance({ channel, shared, ts });
    if (isReply || isForBot) this.cursors.advance({ channel, threadTs, shared, ts }, !isForBot);
  }
}
