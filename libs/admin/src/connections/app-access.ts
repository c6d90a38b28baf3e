import { networkOf } from '@gatehouse/connections';
import { type AppAccess, type AppState, ChannelFailure, type ChannelType, type PlatformApp } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { rememberSecret } from '@gatehouse/telemetry';
import { type Asking, type Draft, save } from './draft.js';
import { withoutSecrets } from './verify.js';

export function appOf({ app, descriptor }: ChannelType): PlatformApp {
  if (!app) throw new Refused(409, `${descriptor.displayName} has no app that can be managed from here.`);
  return app;
}

/** Makes one call about the app, and stores what follows from it. The caller holds the connection's lock. */
export async function manageApp(
  call: Asking,
  channelType: ChannelType,
  draft: Draft,
  act: (app: PlatformApp, access: AppAccess) => Promise<AppState>,
): Promise<AppState> {
  const { descriptor } = channelType;
  const app = appOf(channelType);
  const settings = descriptor.settings.parse(draft.settings);
  const credentials = { ...draft.credentials };
  const access: AppAccess = {
    settings,
    http: networkOf(draft.name).http,
    optionalCredential: (id) => credentials[id],
    appId: draft.identity.appId as string | undefined,
    async storeCredential(id, value) {
      rememberSecret(value, call.workspace.id);
      credentials[id] = value;
      const [isStored] = await call.store.tenants.connections({ name: draft.name });
      // Nothing that runs uses this credential, so a running connection is left alone.
      if (isStored) await call.workspaces.vault.put(draft.name, credentials);
      else await save(call, { ...draft, credentials });
    },
  };
  const state = await act(app, access).catch((error: unknown) => {
    throw error instanceof ChannelFailure ? new Refused(422, withoutSecrets(error.message, descriptor, draft)) : error;
  });

  const follows = Object.entries(state.settings).some(([key, value]) => settings[key] !== value);
  if (follows || state.appId !== access.appId) {
    const identity = { ...draft.identity, appId: state.appId };
    await save(call, { ...draft, credentials, identity, settings: { ...draft.settings, ...state.settings } });
  }
  return state;
}
