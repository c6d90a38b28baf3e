import { z } from 'zod';

export const APPS_URL = 'https://api.slack.com/apps';

/** Each with what fails without it. */
export const SCOPES: Record<string, { for: string; essential?: boolean }> = {
  'app_mentions:read': { for: 'hear mentions', essential: true },
  'assistant:write': { for: 'show that it is working' },
  'channels:history': { for: 'follow threads in public channels' },
  'channels:read': { for: 'read the names of public channels' },
  'chat:write': { for: 'answer', essential: true },
  commands: { for: 'take its slash command' },
  'files:read': { for: 'read attached files' },
  'files:write': { for: 'send files' },
  'groups:history': { for: 'follow threads in private channels' },
  'groups:read': { for: 'read the names of private channels' },
  'im:history': { for: 'hear direct messages', essential: true },
  'users:read': { for: "read people's names" },
  'users:read.email': { for: 'link people by their email' },
};

const EVENTS = [
  'agent_session_stopped',
  'app_home_opened',
  'app_mention',
  'message.channels',
  'message.groups',
  'message.im',
];

// Our command is known by this, since its name can be changed.
const COMMAND_DESCRIPTION = 'Give the agent a command';

export const commandName = z
  .string()
  .regex(/^[a-z\d_-]{1,32}$/, 'Use 1 to 32 lower-case letters, digits, hyphens and underscores, with no slash.');

const text = (min: number, max: number, title: string) => z.string().trim().min(min).max(max).meta({ title });

export const profileSchema = z
  .strictObject({
    appName: text(1, 35, 'App name'),
    botDisplayName: text(1, 80, "Bot's display name"),
    description: text(0, 140, 'Description'),
    agentDescription: text(0, 300, 'Description in the agent view'),
    command: commandName.meta({ title: 'Slash command' }),
    agentEnabled: z.boolean().meta({ title: 'Show as an agent' }),
  })
  .partial();

export type Profile = Required<z.output<typeof profileSchema>>;

export const DEFAULT_PROFILE: Profile = {
  appName: 'Gatehouse',
  botDisplayName: 'gatehouse',
  description: 'An AI agent for your team',
  agentDescription: 'Ask a question, or hand over a task.',
  command: 'gatehouse',
  agentEnabled: true,
};

type Command = { command: string; description: string; usage_hint?: string };

/** The parts that we read or write. Any others are kept as they are. */
export interface Manifest {
  display_information?: { name?: string; description?: string };
  features?: {
    bot_user?: { display_name?: string; always_online?: boolean };
    app_home?: Record<string, boolean>;
    agent_view?: { agent_description?: string };
    assistant_view?: { assistant_description?: string };
    slash_commands?: Command[];
  };
  oauth_config?: { scopes?: { bot?: string[] } };
  settings?: {
    socket_mode_enabled?: boolean;
    interactivity?: { is_enabled?: boolean };
    event_subscriptions?: { bot_events?: string[] };
  };
}

const isOurs = ({ description }: Command) => description === COMMAND_DESCRIPTION;
const union = (theirs: string[] = [], ours: string[]) => [...new Set([...theirs, ...ours])];

export function profileOf({ display_information: display, features = {} }: Manifest, command: string): Profile {
  const { agent_view: agent, assistant_view: assistant } = features;
  return {
    appName: display?.name ?? DEFAULT_PROFILE.appName,
    botDisplayName: features.bot_user?.display_name ?? DEFAULT_PROFILE.botDisplayName,
    description: display?.description ?? '',
    agentDescription: agent?.agent_description ?? assistant?.assistant_description ?? '',
    command: features.slash_commands?.find(isOurs)?.command.slice(1) ?? command,
    agentEnabled: Boolean(agent ?? assistant),
  };
}

/** `base`, with this profile and all that the channel depends on. */
export function manifestOf(profile: Profile, base: Manifest = {}): Manifest {
  const { features = {}, oauth_config: oauth, settings } = base;
  const command = `/${profile.command}`;
  const foreign = features.slash_commands?.filter((other) => !isOurs(other) && other.command !== command) ?? [];
  const events = settings?.event_subscriptions;
  return {
    ...base,
    display_information: { ...base.display_information, name: profile.appName, description: profile.description },
    features: {
      ...features,
      bot_user: { ...features.bot_user, display_name: profile.botDisplayName, always_online: true },
      app_home: { ...features.app_home, messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      ...viewsOf(profile, features),
      slash_commands: [...foreign.map(withoutUrls), { command, description: COMMAND_DESCRIPTION, usage_hint: 'help' }],
    },
    oauth_config: { ...oauth, scopes: { ...oauth?.scopes, bot: union(oauth?.scopes?.bot, Object.keys(SCOPES)) } },
    settings: {
      ...settings,
      socket_mode_enabled: true,
      interactivity: withoutUrls({ ...settings?.interactivity, is_enabled: true }),
      event_subscriptions: withoutUrls({ ...events, bot_events: union(events?.bot_events, EVENTS) }),
    },
  };
}

/** An older app keeps its `assistant_view`: moving on from it is its owner's choice. */
function viewsOf({ agentEnabled, agentDescription }: Profile, features: NonNullable<Manifest['features']>) {
  if (!agentEnabled) return { agent_view: undefined, assistant_view: undefined };
  const description = agentDescription || DEFAULT_PROFILE.agentDescription;
  return features.assistant_view
    ? { assistant_view: { ...features.assistant_view, assistant_description: description } }
    : { agent_view: { ...features.agent_view, agent_description: description } };
}

function withoutUrls<Part extends object>(part: Part): Part {
  return Object.fromEntries(Object.entries(part).filter(([key]) => !/(^|_)url$/.test(key))) as Part;
}

export const setupLinkOf = (profile: Profile) =>
  `${APPS_URL}?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifestOf(profile)))}`;

/** An app-level token names its app. */
export const appIdIn = (appToken = '') => /^xapp-\d+-(A[A-Z\d]+)-/.exec(appToken)?.[1];
