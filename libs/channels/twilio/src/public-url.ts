import type { ChannelContext } from '@gatehouse/core';
import type { Settings } from './descriptor.js';

type Context = Pick<ChannelContext<Settings>, 'settings' | 'webhookUrl'>;

const KEY = 'key';

/** Twilio reads what follows `#` as options, and does not sign it. */
export const withoutFragment = (url: string): string => url.replace(/#.*/s, '');
const withoutQuery = (url: string) => url.replace(/[?#].*/s, '');

export const publicUrlOf = ({ settings, webhookUrl }: Context): string | undefined => settings.publicUrl ?? webhookUrl;

/** Where Twilio reports on one part. Its key is the only parameter: Twilio may reorder several after signing. */
export function callbackUrlOf(context: Context, key: string): string | undefined {
  const url = publicUrlOf(context);
  return url && `${withoutQuery(url)}?${KEY}=${encodeURIComponent(key)}`;
}

export const keyIn = (requestUrl: string): string | undefined =>
  URL.parse(requestUrl)?.searchParams.get(KEY) ?? undefined;

/** The URLs by which Twilio may have reached us. They are not normalised, since their very characters are signed. */
export function possibleUrls({ settings, webhookUrl }: Context, requestUrl = ''): string[] {
  // The first connection of a type also answers without its name.
  const usual = webhookUrl ? [webhookUrl, webhookUrl.replace(/\/[^/]*$/, '')] : [requestUrl];
  const query = /\?.*/s.exec(requestUrl)?.[0];
  return (settings.publicUrl ? [withoutFragment(settings.publicUrl)] : usual)
    .map((url) => (query ? withoutQuery(url) + query : url))
    .flatMap(withAndWithoutPort);
}

function withAndWithoutPort(url: string): string[] {
  const [, host, port, rest] = /^(\w+:\/\/(?:\[[^\]]*\]|[^:/?]*))(:\d+)?(.*)$/s.exec(url) ?? [];
  if (!host) return [url];
  return [`${host}${rest}`, `${host}${port ?? (/^https/i.test(host) ? ':443' : ':80')}${rest}`];
}
