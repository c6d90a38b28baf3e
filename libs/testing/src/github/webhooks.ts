import { createHmac, randomUUID } from 'node:crypto';
import { http } from '@gatehouse/http';
import { sign } from '@octokit/webhooks-methods';
import type { Delivery } from '../fake-platform.js';

export const WEBHOOK_SECRET = 'webhook-secret-for-the-fake-only';

export type HookEncoding = 'json' | 'form';
export type GitHubDelivery = Required<Delivery>;

export function createDelivery(
  [event, payload]: [string, unknown],
  encoding: HookEncoding,
  webhookUrl: () => string | undefined,
  onAnswer?: (status: number) => void,
): GitHubDelivery {
  const json = JSON.stringify(payload);
  const body = encoding === 'form' ? new URLSearchParams({ payload: json }).toString() : json;
  const delivery = randomUUID();
  const headersWith = (signature: string) => ({
    'content-type': encoding === 'form' ? 'application/x-www-form-urlencoded' : 'application/json',
    'user-agent': 'GitHub-Hookshot/fake',
    'x-github-delivery': delivery,
    'x-github-event': event,
    'x-hub-signature-256': signature,
  });
  // Octokit signs what is posted. It cannot sign `request`, which is needed at once.
  const signature = `sha256=${createHmac('sha256', WEBHOOK_SECRET).update(body).digest('hex')}`;

  return {
    request: {
      url: webhookUrl() ?? 'http://127.0.0.1/webhooks/github',
      headers: headersWith(signature),
      body: Buffer.from(body),
    },
    async accepted() {
      const url = webhookUrl();
      if (!url) throw new Error("Set the fake's webhookUrl first");
      const headers = headersWith(await sign(WEBHOOK_SECRET, body));
      const response = await http({ method: 'POST', url, headers, body }).catch(() => undefined);
      onAnswer?.(response?.status ?? 0);
      return response !== undefined && response.status >= 200 && response.status < 300;
    },
    repeat() {
      throw new Error('GitHub is not polled. Call accepted() again to redeliver.');
    },
  };
}
