import { type HttpResponse, isObject, parseJson } from '@gatehouse/core';
import { z } from 'zod';
import { COMMENT_EVENTS } from '../parse.js';
import { type Api, ifThere, nextPageOf, read } from '../transport.js';
import { getSparingly, type Run } from './run.js';

export const DELIVERIES = '/app/hook/deliveries';

const attempt = z.object({
  id: z.string().regex(/^\d+$/),
  /** The same for every attempt at one event. */
  guid: z.string(),
  delivered_at: z.string().transform(Date.parse),
  status_code: z.number().nullish(),
  event: z.string(),
  action: z.string().nullish(),
});

type Attempt = z.output<typeof attempt>;

export const arrived = ({ status_code: status }: Attempt): boolean => Math.floor((status ?? 0) / 100) === 2;

/** Newest first. */
export function attemptsIn(response: HttpResponse): Attempt[] {
  // Ids have passed 2^53, so their digits are taken from the source.
  const keepDigits = (key: string, value: unknown, context?: { source?: string }) =>
    key === 'id' && typeof value === 'number' ? context?.source : value;
  return read(z.array(z.unknown()), response, keepDigits).flatMap((each) => attempt.safeParse(each).data ?? []);
}

/**
 * An App can read what GitHub failed to deliver. That is better than asking for redelivery: it keeps the order, it is
 * stored before the run ends, and it works while the webhook is still out of reach.
 */
export async function readFailedDeliveries(asApp: Api, run: Run): Promise<void> {
  const attempts = await attemptsSince(asApp, run);
  const delivered = new Set(attempts.filter(arrived).map(({ guid }) => guid));
  for (const { id, guid, event, action } of attempts.reverse()) {
    if (delivered.has(guid) || action !== 'created' || !COMMENT_EVENTS.includes(event)) continue;
    await run.take(guid, async () => {
      const response = await ifThere(getSparingly(asApp, `${DELIVERIES}/${id}`, run));
      if (!response) {
        run.log.warn({ guid }, 'GitHub no longer has a delivery that we missed');
        return undefined;
      }
      const delivery = parseJson(response.text);
      return run.parse(event, isObject(delivery) && isObject(delivery.request) && delivery.request.payload);
    });
  }
}

async function attemptsSince(asApp: Api, run: Run): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for (let query = ''; ;) {
    const response = await ifThere(getSparingly(asApp, `${DELIVERIES}?per_page=100${query}`, run));
    if (!response) {
      run.warnOnce('GitHub lists no deliveries for this App, so missed comments cannot be fetched');
      return attempts;
    }
    const recent = attemptsIn(response).filter(({ delivered_at }) => delivered_at >= run.since - (run.since % 1000));
    attempts.push(...recent);
    const cursor = nextPageOf(response)?.get('cursor');
    if (!cursor || recent.length === 0) return attempts;
    query = `&cursor=${encodeURIComponent(cursor)}`;
  }
}
