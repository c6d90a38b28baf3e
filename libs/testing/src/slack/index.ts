import { randomUUID } from 'node:crypto';
import type { KnownBlock } from '@slack/types';
import type { Delivery, FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { buttonsIn } from './content.js';
import { APP_TOKEN, BOT_TOKEN, type Interception, WebApi } from './web-api.js';
import { APP, BOT, channelId, TEAM, userId } from './workspace.js';

export type FakeSlack = Awaited<ReturnType<typeof startFakeSlack>>;

export async function startFakeSlack() {
  const api = new WebApi();
  const { workspace, sockets, files } = api;
  const [server] = await Promise.all([
    startFakeServer((call, response) => api.handle(call, response)),
    sockets.start(),
  ]);

  /** Any events, well formed or not. `outer` changes what wraps them. */
  const pushEvents = (events: unknown[], outer: object = {}, attempt = 0): Delivery => {
    const wrap = (event: unknown) => ({
      type: 'event_callback',
      team_id: TEAM,
      api_app_id: APP,
      event_id: `Ev${randomUUID()}`,
      authorizations: [{ team_id: TEAM, user_id: BOT.user, is_bot: true }],
      is_ext_shared_channel: false,
      event,
      ...outer,
    });
    return sockets.push('events_api', events.map(wrap), attempt);
  };

  /** Puts a message in history, with `fields` added or replaced, and gives its events unsent. A mention has two. */
  function write(said: Said, fields: object = {}): Record<string, unknown>[] {
    const attached = said.file && { subtype: 'file_share', files: [files.attach(said.file, server.url)] };
    const event = workspace.compose(said, { ...attached, ...fields });
    if (!said.group || said.mention === false) return [event];
    return [event, { ...event, type: 'app_mention', subtype: undefined, channel_type: undefined }];
  }

  const platform = {
    connection: {
      type: 'slack',
      botTokenEnvVar: 'SLACK_BOT_TOKEN',
      appTokenEnvVar: 'SLACK_APP_TOKEN',
      apiBaseUrl: `${server.url}/api`,
    },
    env: { SLACK_BOT_TOKEN: BOT_TOKEN, SLACK_APP_TOKEN: APP_TOKEN },
    senderId: userId,
    say: (said) => pushEvents(write(said)),
    press({ thread, from, message: { id }, value }) {
      const { channel, message } = workspace.entriesIn(thread).find((entry) => entry.message.ts === id) ?? {};
      const buttons = buttonsIn((message?.blocks ?? []) as KnownBlock[]);
      const { action_id = 'decide:0' } = buttons.find((button) => button.value === value) ?? {};
      const payload = {
        type: 'block_actions',
        team: { id: TEAM },
        user: { id: userId(from), team_id: TEAM },
        channel: { id: channel },
        container: { type: 'message', message_ts: id, channel_id: channel, is_ephemeral: false },
        message,
        actions: [{ type: 'button', action_id, value, action_ts: workspace.nextTs() }],
      };
      return sockets.push('interactive', [payload]);
    },
    pressStop({ thread, from }) {
      const { channel, message } = workspace.entriesIn(thread).at(-1) ?? {};
      const where = { channel, thread_ts: message?.thread_ts ?? message?.ts, event_ts: workspace.nextTs() };
      const streaming_message_ts = workspace.endStreams(thread, 'stopped');
      return pushEvents([{ type: 'agent_session_stopped', user: userId(from), ...where, streaming_message_ts }]);
    },
    shown: (thread) => workspace.shown(thread),
    shownFiles: (thread) => files.shown(thread),
    isTyping: (thread) => workspace.sessionsIn(thread).some(({ status }) => status === 'processing'),
    expireStreams: (thread) => void workspace.endStreams(thread, 'ended'),
    withhold: (capability) => void workspace.withheld.add(capability),
    failSends: (...faults) => void api.faults.push(...faults),
    async close() {
      await Promise.all([server.close(), sockets.close()]);
    },
  } satisfies FakePlatform;

  return {
    ...platform,
    bot: { ...BOT, team: TEAM, app: APP },
    api,
    sockets,
    write,
    pushEvents,
    /** Like `say`, with fields of the message added or replaced. */
    sayWith: (said: Said, fields: object) => pushEvents(write(said, fields)),
    command({ thread, from, group, text }: Said, fields: object = {}): Delivery {
      const trigger = randomUUID();
      api.responseUrls.set(trigger, { user: userId(from), uses: 0 });
      const payload = {
        command: '/gatehouse',
        text,
        team_id: TEAM,
        channel_id: channelId(thread, group),
        user_id: userId(from),
        trigger_id: trigger,
        response_url: `${server.url}/commands/${trigger}`,
        ...fields,
      };
      return sockets.push('slash_commands', [payload]);
    },
    /** The parameters of each call of a method, oldest first. */
    callsOf: (method: string) => api.calls.filter((call) => call.method === method).map(({ params }) => params),
    interceptNext: (method: string, interception: Interception) => void api.interceptions.set(method, interception),
  };
}
