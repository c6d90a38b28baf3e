import { request, type RequestOptions } from '../shared/http.js';
import { page } from '../shared/page.js';
import type { Look } from './types.js';

const KEY_ITEM = `gatehouse-key:${page.base}`;

export const look = page.data as Look;

/** The key or token that was typed into this browser. */
export const savedKey = {
  get: () => localStorage.getItem(KEY_ITEM),
  set: (key: string) => localStorage.setItem(KEY_ITEM, key),
  forget: () => localStorage.removeItem(KEY_ITEM),
};

export function call(path: string, options: RequestOptions = {}): Promise<Response> {
  const key = savedKey.get();
  return request(page.base + path, { headers: key ? { 'x-api-key': key } : {}, ...options });
}

export async function get<Answer>(route: string, query: Record<string, string> = {}): Promise<Answer> {
  return (await (await call(`/api/${route}?${new URLSearchParams(query)}`)).json()) as Answer;
}

export async function post<Answer>(route: string, json: object): Promise<Answer> {
  return (await (await call(`/api/${route}`, { json })).json()) as Answer;
}
