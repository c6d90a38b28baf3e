import { Approvals } from './approvals/approvals.js';
import { Grants } from './approvals/grants.js';
import { ChannelNotes } from './connections/channel-notes.js';
import { ConnectionStates } from './connections/connection-states.js';
import type { Database } from './database.js';
import { Deliveries } from './deliveries/deliveries.js';
import { Drafts } from './deliveries/drafts.js';
import { Digest } from './digest/digest.js';
import { FailedWork } from './operations/failed-work.js';
import { SignIns } from './people/sign-ins.js';
import { Messages } from './messages/messages.js';
import { Nonces } from './nonces/nonces.js';
import { Audit } from './audit/audit.js';
import { Conversations } from './conversations/conversations.js';
import { Invitations } from './people/invitations.js';
import { Members } from './people/members.js';
import { People } from './people/people.js';
import { Tokens } from './people/tokens.js';
import { Tickets } from './tickets/tickets.js';
import { Registry } from './workspaces/registry.js';
import { Turns } from './turns/turns.js';

/** The record: one member for each aggregate. */
export class Store {
  readonly messages: Messages;
  readonly turns: Turns;
  readonly deliveries: Deliveries;
  readonly drafts: Drafts;
  readonly digest: Digest;
  readonly failedWork: FailedWork;
  readonly signIns: SignIns;
  readonly approvals: Approvals;
  readonly grants: Grants;
  readonly people: People;
  readonly members: Members;
  readonly invitations: Invitations;
  readonly conversations: Conversations;
  readonly tokens: Tokens;
  readonly tickets: Tickets;
  readonly audit: Audit;
  readonly registry: Registry;
  readonly nonces: Nonces;
  readonly channelNotes: ChannelNotes;
  readonly connectionStates: ConnectionStates;

  constructor(readonly database: Database) {
    this.messages = new Messages(database);
    this.turns = new Turns(database);
    this.deliveries = new Deliveries(database);
    this.drafts = new Drafts(database);
    this.digest = new Digest(database);
    this.failedWork = new FailedWork(database);
    this.signIns = new SignIns(database);
    this.approvals = new Approvals(database);
    this.grants = new Grants(database);
    this.people = new People(database);
    this.members = new Members(database);
    this.invitations = new Invitations(database);
    this.conversations = new Conversations(database, this.digest);
    this.tokens = new Tokens(database);
    this.tickets = new Tickets(database);
    this.audit = new Audit(database);
    this.registry = new Registry(database);
    this.nonces = new Nonces(database);
    this.channelNotes = new ChannelNotes(database);
    this.connectionStates = new ConnectionStates(database);
  }
}
