import { ChannelFailure, type HttpResponse, NeedsOperator } from '@gatehouse/core';
import { z } from 'zod';
import type { Auth } from './auth.js';
import { read } from './transport.js';

/** The answer to `GET /app`, or with a personal token to `GET /user`. */
export async function fetchSelf(auth: Auth): Promise<HttpResponse> {
  try {
    return await auth.self('GET', auth.isApp() ? '/app' : '/user');
  } catch (error) {
    if (!(error instanceof ChannelFailure) || error.kind !== 'rejected') throw error;
    throw new NeedsOperator(
      error.message,
      `Check apiBaseUrl, and ${auth.isApp() ? 'the App ID' : "that the token is a user's"}.`,
    );
  }
}

/** The login that our comments are by. */
export async function ownLogin(auth: Auth): Promise<string> {
  const response = await fetchSelf(auth);
  return auth.isApp()
    ? `${read(z.object({ slug: z.string() }), response).slug}[bot]`
    : read(z.object({ login: z.string() }), response).login;
}
