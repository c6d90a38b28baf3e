import type { z } from 'zod';
import type { JsonObject } from '../json.js';
import type { ChannelContext } from './context.js';

/** What an operator must do by hand, because the platform has no API for it. */
export type ManualStep = { id: string; title: string; url: string; hint?: string };

/** What managing an app is given. There may be no working connection yet. */
export interface AppAccess<Settings = Record<string, unknown>> extends Pick<
  ChannelContext<Settings>,
  'settings' | 'http' | 'optionalCredential'
> {
  /** Resolves once the value is stored for good. The one that it replaces is already void. */
  storeCredential(id: string, value: string): Promise<void>;
  /** From `create`, for as long as the connection's own credentials do not tell. */
  appId?: string;
}

export interface AppState {
  appId: string;
  profile: JsonObject;
  /** Settings of the connection that follow from the profile. The host stores them. */
  settings: JsonObject;
  /** In order. */
  steps: ManualStep[];
}

/**
 * The bot's app on the platform. A profile that does not fit throws `BadInput`, and the platform's refusal a
 * `ChannelFailure`. Any call may rotate `credential`, so the host lets one run at a time for a connection, on all
 * replicas together, and reads the credential only once it holds that lock.
 */
export interface PlatformApp<Settings = Record<string, unknown>> {
  /** The id of the optional credential that all but `setupLink` need. */
  credential: string;
  /** The fields of a profile, each with a title. All are optional. */
  profile: z.ZodObject;
  /** Pure. Opens the platform's own form for a new app, filled in. */
  setupLink(profile?: unknown): string;
  create(access: AppAccess<Settings>, profile?: unknown): Promise<AppState>;
  read(access: AppAccess<Settings>): Promise<AppState>;
  /** Changes the given fields, and keeps whatever else the app has. */
  customise(access: AppAccess<Settings>, changes: unknown): Promise<AppState>;
}
