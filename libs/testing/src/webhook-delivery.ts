import { http } from '@gatehouse/http';
import type { Delivery, FakePlatform } from './fake-platform.js';

/** A request that a fake posts to its `webhookUrl`. */
export function webhookDelivery(
  platform: Pick<FakePlatform, 'webhookUrl'>,
  headers: Record<string, string>,
  body: string,
): Required<Delivery> {
  return {
    request: { url: platform.webhookUrl ?? 'http://127.0.0.1/webhooks', headers, body: Buffer.from(body) },
    async accepted() {
      if (!platform.webhookUrl) throw new Error("Set the fake's webhookUrl first");
      const response = await http({ method: 'POST', url: platform.webhookUrl, headers, body }).catch(() => undefined);
      return response !== undefined && response.status >= 200 && response.status < 300;
    },
    repeat() {
      throw new Error('This platform is not polled. Call accepted() again to redeliver.');
    },
  };
}
