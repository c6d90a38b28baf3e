import type { ChannelContext, Outgoing, Sent } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import { render } from './render.js';
import { failureOf, signedHeaders } from './transport.js';

/** With no callback, the record of the delivery is all: the program polls for it. */
export async function send(context: ChannelContext<Settings>, message: Outgoing): Promise<Sent> {
  const { callbackUrl: url } = context.settings;
  if (url) {
    const body = render(context.name, message);
    const headers = signedHeaders(context.credential('secret'), body);
    const failure = failureOf(await context.http({ method: 'POST', url, headers, body }));
    if (failure) throw failure;
  }
  return { id: message.key };
}
