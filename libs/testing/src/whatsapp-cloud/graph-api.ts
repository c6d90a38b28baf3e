import { createHmac, randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { messageOf } from '@gatehouse/core';
import { WhatsAppAPI } from 'whatsapp-api-js';
import type { FakeFile, SendFault, Shown } from '../fake-platform.js';
import { type FakeCall, formOf, sendJson } from '../fake-server.js';
import { ACCESS_TOKEN, APP_SECRET, personWith, phoneOf, userIdOf } from './account.js';
import { contentOf, type PostedMessage } from './messages.js';

const DAY_MS = 24 * 3600_000;

class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly status = 400,
    readonly subcode?: number,
  ) {
    super(message);
  }
}

const REFUSALS: Partial<Record<SendFault, Refusal>> = {
  'rate-limit': new Refusal(130429, 'Rate limit hit'),
  'server-error': new Refusal(2, 'Service temporarily unavailable', 500),
  forbidden: new Refusal(131030, 'Recipient phone number not in allowed list'),
  'bad-credentials': new Refusal(190, 'Error validating access token: Session has expired', 401),
};

// It checks an upload's type and size, and then posts it to nowhere.
const uploadJudge = new WhatsAppAPI({
  token: '',
  secure: false,
  v: 'v25.0',
  ponyfill: { fetch: async () => Response.json({}) },
});

/** The Graph API of one phone number. */
export class GraphApi {
  readonly calls: FakeCall[] = [];
  /** A number is refused with that error code. */
  readonly faults: (SendFault | number)[] = [];
  /** Every message that was accepted, delivered or not. */
  readonly posted: PostedMessage[] = [];
  readonly delivered: (Shown & { person: number; file?: FakeFile; isList: boolean })[] = [];
  readonly statuses: object[] = [];
  readonly media = new Map<string, FakeFile>();
  readonly wroteAt = new Map<number, number>();
  /** The ids of the messages that typing was shown for. */
  readonly typedFor: string[] = [];
  /** Each of the next messages is accepted, and then fails with one of these codes. */
  readonly bounces: number[] = [];
  templates = ['come_back:en'];
  /** Where files are said to be, if not here. */
  mediaOrigin?: string;
  tokenExpiresAt = 0;
  callbackUrl?: string;

  constructor(readonly phoneNumberId: string) {}

  addMedia(file: FakeFile): string {
    const id = String(9000 + this.media.size);
    this.media.set(id, file);
    return id;
  }

  async handle(call: FakeCall, response: ServerResponse): Promise<void> {
    this.calls.push(call);
    try {
      const token = call.headers.authorization?.replace('Bearer ', '');
      if (token !== ACCESS_TOKEN) throw new Refusal(190, `Malformed access token ${token}`, 401);
      const [, version, id = '', edge] = call.url.pathname.split('/');
      if (version === 'files') response.end(this.media.get(id)?.bytes);
      else if (id !== this.phoneNumberId) sendJson(response, 200, this.describe(id, call));
      else if (edge === 'messages') this.post(JSON.parse(call.body) as PostedMessage, response);
      else sendJson(response, 200, edge === 'media' ? await this.upload(call) : this.describeNumber(call));
    } catch (error) {
      const { code, message, status, subcode } =
        error instanceof Refusal ? error : new Refusal(131009, messageOf(error));
      sendJson(response, status, { error: { message, type: 'OAuthException', code, error_subcode: subcode } });
    }
  }

  private describe(id: string, { url }: FakeCall) {
    if (id === 'debug_token') return { data: { is_valid: true, expires_at: this.tokenExpiresAt } };
    if (!this.media.has(id)) throw new Refusal(100, `Object with ID '${id}' does not exist`, 400, 33);
    return { id, url: `${this.mediaOrigin ?? url.origin}/files/${id}` };
  }

  private describeNumber({ url }: FakeCall) {
    const proof = url.searchParams.get('appsecret_proof');
    if (proof && proof !== createHmac('sha256', APP_SECRET).update(ACCESS_TOKEN).digest('hex')) {
      throw new Refusal(100, 'Invalid appsecret_proof provided in the API argument');
    }
    return {
      id: this.phoneNumberId,
      display_phone_number: '+1 555-555-0100',
      verified_name: 'Test Number',
      webhook_configuration: { application: this.callbackUrl },
    };
  }

  private async upload(call: FakeCall) {
    const { messaging_product, file } = await formOf(call);
    if (messaging_product !== 'whatsapp' || typeof file !== 'object') throw new Refusal(131008, 'Parameter is missing');
    const form = new FormData();
    form.set('file', new Blob([new Uint8Array(file.bytes)], { type: file.type }));
    await uploadJudge.uploadMedia(this.phoneNumberId, form);
    return { id: this.addMedia(file) };
  }

  private post(message: PostedMessage, response: ServerResponse): void {
    if (message.messaging_product !== 'whatsapp') throw new Refusal(131008, 'messaging_product is missing');
    if (message.status === 'read') {
      this.typedFor.push(message.message_id ?? '');
      return sendJson(response, 200, { success: true });
    }
    const fault = this.faults.shift();
    const refusal = typeof fault === 'number' ? new Refusal(fault, `Error ${fault}`) : fault && REFUSALS[fault];
    if (refusal) throw refusal;
    const id = this.accept(message);
    if (fault === 'drop-answer') response.destroy();
    else if (fault !== 'hang') sendJson(response, 200, { messaging_product: 'whatsapp', messages: [{ id }] });
  }

  private accept(message: PostedMessage): string {
    const { to, recipient, template, interactive, biz_opaque_callback_data } = message;
    if (!to && !recipient) throw new Refusal(131008, 'The recipient is missing');
    if (template && !this.templates.includes(`${template.name}:${template.language.code}`)) {
      throw new Refusal(132001, 'Template name does not exist in the translation', 404);
    }
    const media = message.image ?? message.audio ?? message.video ?? message.document;
    const file = media && this.media.get(media.id);
    if (media && !file) throw new Refusal(131009, 'There is no such media id');
    const content = contentOf(message);
    this.posted.push(message);

    const id = `wamid.${randomUUID()}`;
    // A user id in `to` is accepted, and reaches nobody.
    const person = personWith(to ? to.replace(/\D/g, '') : recipient);
    if (person === undefined) return id;
    const isLate = !template && Date.now() - (this.wroteAt.get(person) ?? 0) > DAY_MS;
    const code = this.bounces.shift() ?? (isLate ? 131047 : undefined);
    if (!code) this.delivered.push({ id, ...content, person, file, isList: interactive?.type === 'list' });
    const title = code === 131047 ? 'Re-engagement message' : 'Message undeliverable';
    for (const status of code ? ['failed'] : ['sent', 'delivered']) {
      this.statuses.push({
        id,
        status,
        timestamp: String(Math.floor(Date.now() / 1000)),
        recipient_id: to && phoneOf(person),
        recipient_user_id: userIdOf(person),
        biz_opaque_callback_data,
        errors: code && [{ code, title, message: title, error_data: { details: 'It could not be delivered.' } }],
      });
    }
    return id;
  }
}
