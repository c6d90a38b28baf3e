import {
  type ChannelContext,
  ChannelFailure,
  type HttpResponse,
  NeedsOperator,
  parseJson,
  retryAfterMs,
  safeToRepeat,
} from '@gatehouse/core';
import { z } from 'zod';
import { frameworkOf, type Settings } from './descriptor.js';

const RENEW_EARLY_MS = 60_000;
const TIMEOUT_MS = 4000;
const MAX_REASON_LENGTH = 300;

export const SET_TENANT =
  'The likely cause is that tenantId is not set: every bot made since July 2025 is single-tenant, and needs it.';

const granted = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().catch(300) });
const refused = z.object({ error: z.string(), error_description: z.string().catch('') });

/** The bot's own token for the connector. */
export class Tokens {
  private held?: { form: string; renewAt: number; token: Promise<string> };

  constructor(private readonly context: ChannelContext<Settings>) {}

  get(): Promise<string> {
    // The form holds the credentials, so a rotated secret takes effect at once.
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      client_id: this.context.credential('appId'),
      client_secret: this.context.credential('appPassword'),
      scope: `${frameworkOf(this.context.settings)}/.default`,
    }).toString();
    if (this.held?.form === form && Date.now() < this.held.renewAt) return this.held.token;

    const asked = this.ask(form);
    const held = { form, renewAt: Infinity, token: asked.then(({ access_token }) => access_token) };
    asked.then(
      ({ expires_in }) => (held.renewAt = Date.now() + expires_in * 1000 - RENEW_EARLY_MS),
      () => (held.renewAt = 0),
    );
    this.held = held;
    return held.token;
  }

  /** Callers that come while a new one is on its way share it. */
  renew(): Promise<string> {
    if (this.held?.renewAt !== Infinity) this.held = undefined;
    return this.get();
  }

  private async ask(body: string): Promise<z.output<typeof granted>> {
    const { tokenUrl, tenantId = 'botframework.com' } = this.context.settings;
    const url = tokenUrl.replace('{tenantId}', tenantId);
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const response = await this.context
      .http({ method: 'POST', url, headers, body, timeoutMs: TIMEOUT_MS })
      .catch(safeToRepeat);
    const { data } = granted.safeParse(parseJson(response.text));
    if (!data) throw this.classify(response);
    return data;
  }

  private classify({ status, headers, text }: HttpResponse): ChannelFailure {
    const { data } = refused.safeParse(parseJson(text));
    const words = (data?.error_description || data?.error || 'no reason given')
      .replaceAll(this.context.credential('appPassword'), '[secret]')
      .replace(/\s+Trace ID:.*/s, '')
      .slice(0, MAX_REASON_LENGTH);
    const cause = `Microsoft refused the bot a token with ${status} (${words})`;
    if (status === 429 || status >= 500)
      return new ChannelFailure('retry', cause, { retryAfterMs: retryAfterMs(headers) });
    if (!data) return new NeedsOperator(cause, 'Check tokenUrl, and any proxy on the way.');
    const checkSecret = "Check the app id, and that the password is a client secret's Value and has not expired.";
    const aboutTenant = this.context.settings.tenantId ? "Check that tenantId is the app's own tenant." : SET_TENANT;
    return new NeedsOperator(cause, `${aboutTenant} ${checkSecret}`);
  }
}
