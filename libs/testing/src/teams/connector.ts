import type { ServerResponse } from 'node:http';
import { messageOf } from '@gatehouse/core';
import type { SendFault, Shown } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { type Card, readCard } from './card.js';
import type { Login } from './login.js';

// The least of the limits that Microsoft has published, in bytes of UTF-16.
const MAX_ACTIVITY_BYTES = 40 * 1024;
const DATA_URL = /data:image\/\w+;base64,([^"]*)/g;

/** A number is refused with that status. `504-after-storing` shows the message all the same. */
export type ConnectorFault = SendFault | '504-after-storing' | 'no-id' | number;

interface PostedActivity {
  type: string;
  text?: string;
  attachments?: { contentType: string; contentUrl?: string; content?: Card }[];
}

export interface BotMessage extends Omit<Shown, 'card'> {
  conversationId: string;
  card?: Card;
  picture?: Buffer;
  edits: number;
}

const REFUSALS: Record<string, [status: number, code: string]> = {
  'rate-limit': [429, 'Throttled'],
  'server-error': [500, 'ServiceError'],
  forbidden: [403, 'ConversationBlockedByUser'],
  'bad-credentials': [401, 'Unauthorized'],
};

function refuse(response: ServerResponse, status: number, code: string, message = code): void {
  sendJson(response, status, { error: { code, message } }, status === 429 ? { 'retry-after': '1' } : {});
}

/** The conversations that a bot is in. */
export class Connector {
  readonly calls: FakeCall[] = [];
  readonly faults: ConnectorFault[] = [];
  readonly conversations = new Set<string>();
  readonly messages: BotMessage[] = [];
  /** The conversation of each typing activity. */
  readonly typedIn: string[] = [];
  readonly members = new Map<string, object>();
  readonly pictures: Buffer[] = [];

  constructor(private readonly login: Login) {}

  handle(call: FakeCall, response: ServerResponse): void {
    this.calls.push(call);
    if (!this.login.validTokens.has(call.headers.authorization?.replace('Bearer ', '') ?? '')) {
      return sendJson(response, 401, { message: 'Authorization has been denied for this request.' });
    }
    const [, , version, resource, id = '', part, item = ''] = call.url.pathname.split('/').map(decodeURIComponent);
    if (version !== 'v3') return refuse(response, 404, 'NotFound');
    if (resource === 'attachments') return void response.end(this.pictures[Number(id)]);
    if (!this.conversations.has(id.replace(/;messageid=.*/, ''))) return refuse(response, 404, 'ConversationNotFound');
    if (part === 'members') {
      const member = this.members.get(item);
      return member ? sendJson(response, 200, member) : refuse(response, 404, 'MemberNotFoundInConversation');
    }
    if (call.body.replace(DATA_URL, '').length * 2 > MAX_ACTIVITY_BYTES)
      return refuse(response, 413, 'MessageSizeTooBig');
    try {
      const activity = JSON.parse(call.body) as PostedActivity;
      if (call.method === 'PUT') this.edit(id, item, activity, response);
      else this.create(id, activity, response);
    } catch (error) {
      refuse(response, 400, 'BadArgument', messageOf(error));
    }
  }

  private create(conversationId: string, activity: PostedActivity, response: ServerResponse): void {
    if (activity.type === 'typing') {
      this.typedIn.push(conversationId);
      return void response.writeHead(202).end();
    }
    const fault = this.faults.shift();
    // Bad credentials stay bad with a new token.
    if (fault === 'bad-credentials') this.faults.unshift(401);
    const refusal = typeof fault === 'number' ? ([fault, 'Refused'] as const) : fault && REFUSALS[fault];
    if (refusal) return refuse(response, refusal[0], refusal[1]);

    const id = String(1_800_000_000_000 + this.messages.length);
    this.messages.push({ id, conversationId, edits: 0, ...contentOf(activity) });
    if (fault === 'drop-answer') response.destroy();
    else if (fault === '504-after-storing') refuse(response, 504, 'GatewayTimeout');
    else if (fault === 'no-id') response.writeHead(202).end();
    else if (fault !== 'hang') sendJson(response, 201, { id });
  }

  private edit(conversationId: string, id: string, activity: PostedActivity, response: ServerResponse): void {
    const message = this.messages.find((each) => each.id === id && each.conversationId === conversationId);
    if (!message) return refuse(response, 404, 'ActivityNotFoundInConversation');
    Object.assign(message, contentOf(activity), { edits: message.edits + 1 });
    sendJson(response, 200, { id });
  }
}

function contentOf({ text = '', attachments: [attachment] = [] }: PostedActivity) {
  const card = attachment?.content;
  if (!text && !attachment) throw new Error('The activity has no text and no attachment');
  if (text && card) throw new Error('Activity resulted into multiple skype activities');
  const base64 = attachment?.contentUrl?.split(';base64,')[1];
  const picture = base64 === undefined ? undefined : Buffer.from(base64, 'base64');
  return { text, buttons: [], ...(card && readCard(card)), card, picture };
}
