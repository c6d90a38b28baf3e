import type { Outgoing, Sent } from '@gatehouse/core';
import { placeOf } from './address.js';
import { contentOf, withContent } from './send.js';
import { type Client, passingFailure } from './transport.js';

/** Answers a slash command. Its URL works even where the bot is no member, but five times and for half an hour. */
export async function sendPrivately({ api, http }: Client, message: Outgoing): Promise<Sent> {
  const { channel, user, responseUrl } = placeOf(message.to);
  const sent = { id: `private-${message.key}` };
  if (responseUrl) {
    const response = await http({
      method: 'POST',
      url: responseUrl,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ response_type: 'ephemeral', ...contentOf(message) }),
    });
    if (response.status === 200) return sent;
    // Refused blocks had no effect, whatever the status.
    const failure = passingFailure(response, `Slack answered a command's response URL with ${response.status}`);
    if (failure && !response.text.includes('invalid_blocks')) throw failure;
  }
  await withContent(message, (content) => api('chat.postEphemeral', { channel, user, ...content }));
  return sent;
}
