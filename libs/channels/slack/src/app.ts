import { type AppAccess, type AppState, BadInput, type ManualStep, type PlatformApp } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import {
  appIdIn,
  APPS_URL,
  DEFAULT_PROFILE,
  type Manifest,
  manifestOf,
  type Profile,
  profileOf,
  profileSchema,
  setupLinkOf,
} from './manifest.js';
import { type WebApi, webApiOf } from './transport.js';

type Access = AppAccess<Settings>;

const CREDENTIAL = 'configRefreshToken';

export const app: PlatformApp<Settings> = {
  credential: CREDENTIAL,
  profile: profileSchema,
  setupLink: (given) => setupLinkOf({ ...DEFAULT_PROFILE, ...fieldsIn(given) }),

  async create(access, given) {
    const profile = { ...DEFAULT_PROFILE, command: access.settings.commandName, ...fieldsIn(given) };
    const manifest = manifestOf(profile);
    const api = await signIn(access);
    await api('apps.manifest.validate', { manifest });
    const { app_id: appId } = await api<{ app_id: string }>('apps.manifest.create', { manifest });
    return stateOf(appId, profile, [appTokenStep(appId), installStep(appId)]);
  },

  async read(access) {
    const { appId, profile } = await exportApp(access);
    return stateOf(appId, profile, []);
  },

  async customise(access, given) {
    const changes = fieldsIn(given);
    const { api, appId, profile, manifest: base } = await exportApp(access);
    const manifest = manifestOf({ ...profile, ...changes }, base);
    const params = { app_id: appId, manifest };
    await api('apps.manifest.validate', params);
    const updated = await api<{ permissions_updated?: boolean }>('apps.manifest.update', params);
    const steps = updated.permissions_updated ? [reinstallStep(appId)] : [];
    return stateOf(appId, profileOf(manifest, profile.command), steps);
  },
};

function fieldsIn(given: unknown): Partial<Profile> {
  const { data, error } = profileSchema.safeParse(given ?? {});
  if (!error) return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== undefined));
  throw new BadInput(error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
}

/** A refresh token works once, so its successor is stored before anything else can fail. */
async function signIn(access: Access): Promise<WebApi> {
  const current = access.optionalCredential(CREDENTIAL);
  if (!current) throw new BadInput(`Managing the Slack app needs the credential ${CREDENTIAL}.`);
  const anonymous = webApiOf(access, () => '');
  const next = await anonymous<{ token: string; refresh_token: string }>('tooling.tokens.rotate', {
    refresh_token: current,
  });
  await access.storeCredential(CREDENTIAL, next.refresh_token);
  return webApiOf(access, () => next.token);
}

async function exportApp(access: Access) {
  const appId = appIdIn(access.optionalCredential('appToken')) ?? access.appId;
  if (!appId) throw new BadInput('There is no Slack app yet. Create one, or give its app-level token.');
  const api = await signIn(access);
  const { manifest } = await api<{ manifest: Manifest }>('apps.manifest.export', { app_id: appId });
  return { api, appId, manifest, profile: profileOf(manifest, access.settings.commandName) };
}

function stateOf(appId: string, profile: Profile, steps: ManualStep[]): AppState {
  return { appId, profile, settings: { commandName: profile.command }, steps };
}

const appTokenStep = (appId: string): ManualStep => ({
  id: 'appToken',
  title: 'Generate an app-level token',
  url: `${APPS_URL}/${appId}/general`,
  hint: 'Under App-Level Tokens, with the scope connections:write. It starts with xapp-.',
});

const installStep = (appId: string): ManualStep => ({
  id: 'install',
  title: 'Install the app to your workspace',
  url: `${APPS_URL}/${appId}/install-on-team`,
  hint: 'Then copy the Bot User OAuth Token. It starts with xoxb-.',
});

const reinstallStep = (appId: string): ManualStep => ({
  ...installStep(appId),
  id: 'reinstall',
  title: 'Reinstall the app',
  hint: 'Its permissions have changed, and take effect only then.',
});
