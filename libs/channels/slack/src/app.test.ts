import { readFileSync } from 'node:fs';
import { type AppAccess, BadInput } from '@gatehouse/core';
import { openNetwork } from '@gatehouse/http';
import { failureOf, type FakeSlack, startFakeSlack } from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { z } from 'zod';
import { app } from './app.js';
import type { Settings } from './descriptor.js';

let fake: FakeSlack;
let credentials: Record<string, string | undefined>;
let access: AppAccess<Settings>;

const methods = () => fake.api.calls.map(({ method }) => method);

beforeEach(async () => {
  fake = await startFakeSlack();
  credentials = { configRefreshToken: fake.api.apps.refreshToken };
  access = {
    settings: { apiBaseUrl: fake.connection.apiBaseUrl, commandName: 'gatehouse' },
    http: openNetwork.http,
    optionalCredential: (id) => credentials[id],
    storeCredential: async (id, value) => void (credentials[id] = value),
  };
});
afterEach(() => fake.close());

it('gives a link with the whole manifest, and the manual has the same one', () => {
  const link = new URL(app.setupLink({ appName: 'R&D' }));
  expect(link.href).toMatch(/^https:\/\/api\.slack\.com\/apps\?new_app=1&manifest_json=/);
  expect(JSON.parse(link.searchParams.get('manifest_json') ?? '')).toMatchObject({
    display_information: { name: 'R&D' },
    features: {
      bot_user: { always_online: true },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      agent_view: { agent_description: expect.any(String) },
      slash_commands: [{ command: '/gatehouse' }],
    },
    oauth_config: { scopes: { bot: [...fake.api.scopes] } },
    settings: {
      socket_mode_enabled: true,
      interactivity: { is_enabled: true },
      event_subscriptions: { bot_events: expect.arrayContaining(['agent_session_stopped', 'message.im']) },
    },
  });
  expect(readFileSync('docs/channels/slack.md', 'utf8')).toContain(app.setupLink());
});

it('describes the profile as fields with titles, for a form', () => {
  const fields = Object.values(z.toJSONSchema(app.profile).properties ?? {});
  expect(fields).toEqual(Array(6).fill(expect.objectContaining({ title: expect.any(String) })));
});

it('creates the app, and returns the steps that remain and no secret', async () => {
  const created = await app.create(access, { appName: ' Helpdesk ', command: 'cc' });
  expect(methods()).toEqual(['tooling.tokens.rotate', 'apps.manifest.validate', 'apps.manifest.create']);
  expect(created).toMatchObject({
    appId: fake.bot.app,
    profile: { appName: 'Helpdesk' },
    settings: { commandName: 'cc' },
    steps: ['appToken', 'install'].map((id) => ({ id, url: expect.stringContaining(`/apps/${fake.bot.app}/`) })),
  });
  expect(JSON.stringify(created)).not.toMatch(/secret|xoxe/);
  expect(await app.read({ ...access, appId: created.appId })).toEqual({ ...created, steps: [] });
});

it("keeps the rotated token when the next call fails, and passes on Slack's reasons", async () => {
  const failure = await failureOf(app.create(access, { botDisplayName: '<>' }));
  expect(failure.message).toContain('/features/bot_user/display_name');
  expect(credentials.configRefreshToken).toBe(fake.api.apps.refreshToken);
  expect(methods()).not.toContain('apps.manifest.create');
});

it('makes no further call when the rotated token cannot be stored, and blames a used token', async () => {
  const storeCredential = () => Promise.reject(new Error('The store is away'));
  await expect(app.create({ ...access, storeCredential })).rejects.toThrow('store is away');
  expect(methods()).toEqual(['tooling.tokens.rotate']);
  expect(await failureOf(app.create(access))).toMatchObject({
    kind: 'credentials',
    message: expect.stringContaining('refresh token'),
  });
});

it.each([
  { appName: '' },
  { appName: 'x'.repeat(36) },
  { botDisplayName: 'x'.repeat(81) },
  { description: 'x'.repeat(141) },
  { agentDescription: 'x'.repeat(301) },
  { command: '/Go' },
  { scopes: ['admin'] },
])('refuses %j before it uses the token', async (changes) => {
  await expect(app.customise({ ...access, appId: fake.bot.app }, changes)).rejects.toThrow(Object.keys(changes)[0]);
  expect(methods()).toEqual([]);
});

it('says what is missing: the app, or the token', async () => {
  await expect(app.read(access)).rejects.toThrow(BadInput);
  credentials = {};
  await expect(app.create(access)).rejects.toThrow('configRefreshToken');
});

it('renames its command in place, and turns the agent view off', async () => {
  await app.create(access, { description: 'Ours' });
  credentials.appToken = fake.env.SLACK_APP_TOKEN;
  expect(await app.customise(access, { command: 'desk', agentEnabled: false })).toMatchObject({
    profile: { description: 'Ours', command: 'desk', agentEnabled: false },
    settings: { commandName: 'desk' },
    steps: [],
  });
  expect(fake.api.apps.manifest?.features?.slash_commands).toMatchObject([{ command: '/desk' }]);
  expect(fake.api.apps.manifest?.features).not.toHaveProperty('agent_view');
});

it('keeps what is foreign in an older app, removes its request URLs, and asks for a reinstall', async () => {
  const url = 'https://old.example/slack';
  fake.api.apps.manifest = {
    display_information: { name: 'Old', background_color: '#000000' },
    features: {
      assistant_view: { assistant_description: 'Before' },
      slash_commands: [{ command: '/deploy', description: 'Deploy', url }],
    },
    oauth_config: { scopes: { bot: ['pins:read'] } },
    settings: {
      event_subscriptions: { request_url: url, bot_events: ['pin_added'] },
      interactivity: { is_enabled: false, request_url: url, message_menu_options_url: url },
    },
  };
  const { steps } = await app.customise({ ...access, appId: fake.bot.app }, { agentDescription: 'After' });
  expect(steps).toMatchObject([{ id: 'reinstall' }]);
  expect(methods().slice(1)).toEqual(['export', 'validate', 'update'].map((verb) => `apps.manifest.${verb}`));
  expect(fake.api.apps.manifest).toMatchObject({
    display_information: { name: 'Old', background_color: '#000000' },
    features: {
      assistant_view: { assistant_description: 'After' },
      slash_commands: [{ command: '/deploy' }, { command: '/gatehouse' }],
    },
    oauth_config: { scopes: { bot: expect.arrayContaining(['pins:read', 'chat:write']) } },
    settings: { socket_mode_enabled: true, event_subscriptions: { bot_events: expect.arrayContaining(['pin_added']) } },
  });
  expect(JSON.stringify(fake.api.apps.manifest)).not.toContain(url);
});
