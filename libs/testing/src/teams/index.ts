import type { Delivery, FakeFile, FakePlatform, Said } from '../fake-platform.js';
import { type FakeCall, startFakeServer } from '../fake-server.js';
import { webhookDelivery } from '../webhook-delivery.js';
import { Connector } from './connector.js';
import { APP_ID, APP_PASSWORD, Login, TENANT, type TokenChanges } from './login.js';

export interface SaidOnTeams extends Said {
  /** Makes the thread a post in the one channel. */
  channel?: boolean;
  /** The tenant of the conversation, if not the bot's. */
  tenant?: string;
  /** What the roster says of the sender, beyond that they are a user of that tenant. */
  member?: object;
  /** Replaces fields of the activity. */
  fields?: object;
  token?: TokenChanges;
}

export interface FakeTeams extends FakePlatform {
  tenantId: string;
  serviceUrl: string;
  bot: { id: string; name: string };
  channelId: string;
  login: Login;
  connector: Connector;
  /** Each request for a file of a personal chat, whose link needs no token. */
  downloads: FakeCall[];
  objectId(person: number): string;
  say(said: SaidOnTeams): Required<Delivery>;
}

const BOT = { id: `28:${APP_ID}`, name: 'Test Bot' };
const CHANNEL = '19:general@thread.tacv2';

const objectId = (person: number) => `00000000-0000-4000-8000-${String(person).padStart(12, 'c')}`;

function conversationOf({ thread, group, channel }: Pick<SaidOnTeams, 'thread' | 'group' | 'channel'>) {
  if (channel) return { id: `${CHANNEL};messageid=${thread}`, conversationType: 'channel', isGroup: true };
  if (group) return { id: `19:chat-${thread}@thread.v2`, conversationType: 'groupChat', isGroup: true };
  return { id: `a:1chat/${thread}`, conversationType: 'personal' };
}

/** A single-tenant bot: its login services, its connector and its users' files, on one server. */
export async function startFakeTeams(): Promise<FakeTeams> {
  const login = new Login();
  const connector = new Connector(login);
  const files: Buffer[] = [];
  const posts = new Set<number>();
  let activities = 0;
  const server = await startFakeServer((call, response) => {
    const [, service, name] = call.url.pathname.split('/');
    if (service === 'login') return login.handle(call, response);
    if (service !== 'drive') return connector.handle(call, response);
    fake.downloads.push(call);
    response.end(files[Number(name)]);
  });
  const messagesIn = (thread: number) => {
    const ids = [{}, { group: true }, { channel: true }].map((kind) => conversationOf({ thread, ...kind }).id);
    return connector.messages.filter(({ conversationId }) => ids.includes(conversationId));
  };

  function attachmentOf({ name, type, bytes }: FakeFile) {
    if (type.startsWith('image/')) {
      const id = connector.pictures.push(bytes) - 1;
      return { contentType: 'image/*', contentUrl: `${fake.serviceUrl}v3/attachments/${id}/views/original` };
    }
    const content = { downloadUrl: `${server.url}/drive/${files.push(bytes) - 1}`, fileType: name.split('.').at(-1) };
    return { contentType: 'application/vnd.microsoft.teams.file.download.info', name, content };
  }

  const fake: FakeTeams = {
    connection: {
      type: 'teams',
      appIdEnvVar: 'TEAMS_APP_ID',
      appPasswordEnvVar: 'TEAMS_APP_PASSWORD',
      tenantId: TENANT,
      openIdUrl: `${server.url}/login/openidconfiguration`,
      tokenUrl: `${server.url}/login/{tenantId}/oauth2/v2.0/token`,
    },
    env: { TEAMS_APP_ID: APP_ID, TEAMS_APP_PASSWORD: APP_PASSWORD },
    // Its token covers no body, and rests on no secret of ours.
    lacks: ['signature'],
    tenantId: TENANT,
    serviceUrl: `${server.url}/amer/`,
    bot: BOT,
    channelId: CHANNEL,
    login,
    connector,
    downloads: [],
    objectId,
    senderId: (from) => `${TENANT}/${objectId(from)}`,
    say(said) {
      const { thread, from = 1, file, tenant = TENANT, mention = true } = said;
      const conversation = conversationOf(said);
      const sender = { id: `29:user-${from}`, name: `Person ${from}`, aadObjectId: objectId(from) };
      const mark = conversation.isGroup && mention ? `<at>${BOT.name}</at>` : undefined;
      const text = mark ? `${mark} ${said.text}\n` : said.text;
      // A post's id is the one in its conversation's.
      const isPost = said.channel && !posts.has(thread) && posts.add(thread);
      connector.conversations.add(said.channel ? CHANNEL : conversation.id);
      connector.members.set(sender.id, { ...sender, tenantId: tenant, userRole: 'user', ...said.member });
      const activity = {
        type: 'message',
        id: String(isPost ? thread : 1_700_000_000_000 + activities++),
        timestamp: new Date().toISOString(),
        serviceUrl: fake.serviceUrl,
        channelId: 'msteams',
        from: sender,
        conversation: { ...conversation, tenantId: tenant },
        recipient: BOT,
        text: text || undefined,
        attachments: [...(file ? [attachmentOf(file)] : []), { contentType: 'text/html', content: '<p>…</p>' }],
        entities: [...(mark ? [{ type: 'mention', text: mark, mentioned: BOT }] : []), { type: 'clientInfo' }],
        channelData: { tenant: { id: tenant } },
        ...said.fields,
      };
      const authorization = `Bearer ${login.sign(fake.serviceUrl, said.token)}`;
      return webhookDelivery(fake, { 'content-type': 'application/json', authorization }, JSON.stringify(activity));
    },
    press({ message, value, ...place }) {
      const sent = connector.messages.find(({ id }) => id === message.id);
      const [key = 'choice'] = Object.keys(sent?.card?.actions[0]?.data ?? {});
      const fields = { replyToId: message.id, value: { [key]: value }, attachments: undefined };
      return fake.say({
        ...place,
        channel: sent?.conversationId.startsWith(CHANNEL),
        text: '',
        mention: false,
        fields,
      });
    },
    shown: (thread) => messagesIn(thread).map(({ id, text, buttons }) => ({ id, text, buttons })),
    shownFiles: (thread) => messagesIn(thread).flatMap(({ picture }) => (picture ? { bytes: picture } : [])),
    failSends: (...faults) => void connector.faults.push(...faults),
    close: () => server.close(),
  };
  return fake;
}
