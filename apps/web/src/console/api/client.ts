// oxlint-disable-next-line @nx/enforce-module-boundaries -- types only: none of the server's code reaches the page
import type { Change, InputOf, OutputOf, RouteKey, SignedIn, SignInError, SignInOptions } from '@gatehouse/admin';
import { HttpError, requestJson } from '../../shared/http.js';
import { page } from '../../shared/page.js';

export type { Change, OutputOf, RouteKey, SignedIn, SignInError, SignInOptions };

/** A route's input, without the workspace: a page only ever calls its own. */
export type Input<Key extends RouteKey> = Omit<InputOf<Key>, 'workspace'>;
export type ItemOf<Key extends RouteKey> = OutputOf<Key> extends { items: (infer Item)[] } ? Item : never;

export const API = `${page.base}/api`;

/** How many calls this page has made, so that live updates can keep within a member's limit. */
export const calls = { made: 0 };

/** Leaves for the sign-in page, which leads back here. */
export function toSignIn(): void {
  location.replace(`${page.base}/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`);
}

export async function call<Key extends RouteKey>(key: Key, input: Input<Key>, workspace = ''): Promise<OutputOf<Key>> {
  const { params, query = {}, body } = input as { params?: object; query?: object; body?: unknown };
  const [method, pattern = ''] = key.split(' ');
  const values: Record<string, string> = { workspace, ...params };
  const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(values[name] ?? ''));
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== '');
  const search = given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
  calls.made += 1;
  try {
    return await requestJson(API + path + search, { method, json: method === 'GET' ? undefined : (body ?? {}) });
  } catch (error) {
    if (!(error instanceof HttpError && error.status === 401)) throw error;
    toSignIn();
    // The page is being left, and has no failure to show.
    return new Promise(() => undefined);
  }
}
