import { createHmac, randomUUID } from 'node:crypto';
import type { Delivery, FakeFile, FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { webhookDelivery } from '../webhook-delivery.js';
import { ACCESS_TOKEN, APP_SECRET, phoneOf, userIdOf, VERIFY_TOKEN } from './account.js';
import { GraphApi } from './graph-api.js';

export interface SaidOnWhatsApp extends Said {
  /** Meta may give either id alone. */
  only?: 'phone' | 'userId';
  at?: number;
  /** Fields of the message, in place of its text. */
  content?: object;
}

export interface FakeWhatsApp extends FakePlatform {
  api: GraphApi;
  /** With its plus. */
  phone(person: number): string;
  say(said: SaidOnWhatsApp): Required<Delivery>;
  /** One of an entry's `changes`, for a test that builds its own batch. */
  change(...messages: SaidOnWhatsApp[]): { field: string; value: Record<string, unknown> };
  /** One signed POST, with these changes in each of its entries. */
  notify(...entries: unknown[][]): Required<Delivery>;
  receipts(): Delivery[];
}

/** One phone number of an app. Two with different ids are numbers of the same app. */
export async function startFakeWhatsApp(phoneNumberId = '106540352242922'): Promise<FakeWhatsApp> {
  const api = new GraphApi(phoneNumberId);
  const server = await startFakeServer((call, response) => api.handle(call, response));
  const metadata = { display_phone_number: '15555550100', phone_number_id: phoneNumberId };
  const changeOf = (value: object) => ({
    field: 'messages',
    value: { messaging_product: 'whatsapp', metadata, ...value },
  });
  const seenBy = (thread: number) => api.delivered.filter(({ person }) => person === thread);
  const numberVariable = `WHATSAPP_NUMBER_${phoneNumberId}`;

  function mediaOf(file: FakeFile, caption: string) {
    const type = /^(image|audio|video)/.exec(file.type)?.[0] ?? 'document';
    const details = {
      audio: { voice: true, mime_type: `${file.type}; codecs=opus` },
      document: { filename: file.name },
    }[type];
    return {
      type,
      [type]: { id: api.addMedia(file), mime_type: file.type, caption: caption || undefined, ...details },
    };
  }

  function itemsOf({ thread, from = thread, text, file, only, at = Date.now(), content }: SaidOnWhatsApp) {
    api.wroteAt.set(from, Math.max(api.wroteAt.get(from) ?? 0, at));
    const phone = only === 'userId' ? undefined : phoneOf(from);
    const userId = only === 'phone' ? undefined : userIdOf(from);
    return {
      contact: { profile: { name: `Person ${from}` }, wa_id: phone, user_id: userId },
      message: {
        from: phone,
        from_user_id: userId,
        id: `wamid.${randomUUID()}`,
        timestamp: String(Math.floor(at / 1000)),
        ...(content ?? (file ? mediaOf(file, text) : { type: 'text', text: { body: text } })),
      },
    };
  }

  const fake: FakeWhatsApp = {
    connection: {
      type: 'whatsapp-cloud',
      accessTokenEnvVar: 'WHATSAPP_ACCESS_TOKEN',
      phoneNumberIdEnvVar: numberVariable,
      appSecretEnvVar: 'WHATSAPP_APP_SECRET',
      verifyTokenEnvVar: 'WHATSAPP_VERIFY_TOKEN',
      apiBaseUrl: server.url,
    },
    env: {
      WHATSAPP_ACCESS_TOKEN: ACCESS_TOKEN,
      [numberVariable]: phoneNumberId,
      WHATSAPP_APP_SECRET: APP_SECRET,
      WHATSAPP_VERIFY_TOKEN: VERIFY_TOKEN,
    },
    lacks: ['groups'],
    api,
    senderId: userIdOf,
    phone: (person) => `+${phoneOf(person)}`,
    change(...messages) {
      const items = messages.map(itemsOf);
      // Nothing promises that contacts are in the order of their messages.
      const contacts = items.map(({ contact }) => contact).reverse();
      return changeOf({ contacts, messages: items.map(({ message }) => message) });
    },
    notify(...entries) {
      const payload = { object: 'whatsapp_business_account', entry: entries.map((changes) => ({ id: '1', changes })) };
      const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
      const body = JSON.stringify(payload).replace(/[^ -~]/g, escape);
      const signature = `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`;
      return webhookDelivery(fake, { 'content-type': 'application/json', 'x-hub-signature-256': signature }, body);
    },
    say: (said) => fake.notify([fake.change(said)]),
    press({ thread, message, value }) {
      const type = seenBy(thread).find(({ id }) => id === message.id)?.isList ? 'list_reply' : 'button_reply';
      const title = message.buttons.find((button) => button.value === value)?.label;
      const interactive = { type, [type]: { id: value, title } };
      return fake.say({ thread, text: '', content: { type: 'interactive', interactive, context: { id: message.id } } });
    },
    receipts: () => api.statuses.splice(0).map((status) => fake.notify([changeOf({ statuses: [status] })])),
    shown: (thread) => seenBy(thread).map(({ id, text, buttons }) => ({ id, text, buttons })),
    shownFiles: (thread) => seenBy(thread).flatMap(({ file }) => file ?? []),
    failSends: (...faults) => void api.faults.push(...faults),
    close: () => server.close(),
  };
  return fake;
}
