import { Approvals } from './approvals/approvals.js';
import { Grants } from './approvals/grants.js';
import { ChannelNotes } from './connections/channel-notes.js';
import { ConnectionStates } from './connections/connection-states.js';
import type { Database } from './database.js';
import { Deliveries } from './deliveries/deliveries.js';
import { Drafts } from './deliveries/drafts.js';
import { Messages } from './messages/messages.js';
import { Nonces } from './nonces/nonces.js';
import { Turns } from './turns/turns.js';

/** The record: one member for each aggregate. */
export class Store {
  readonly messages: Messages;
  readonly turns: Turns;
  readonly deliveries: Deliveries;
  readonly drafts: Drafts;
  readonly approvals: Approvals;
  readonly grants: Grants;
  readonly nonces: Nonces;
  readonly channelNotes: ChannelNotes;
  readonly connectionStates: ConnectionStates;

  constructor(readonly database: Database) {
    this.messages = new Messages(database);
    this.turns = new Turns(database);
    this.deliveries = new Deliveries(database);
    this.drafts = new Drafts(database);
    this.approvals = new Approvals(database);
    this.grants = new Grants(database);
    this.nonces = new Nonces(database);
    this.channelNotes = new ChannelNotes(database);
    this.connectionStates = new ConnectionStates(database);
  }
}
