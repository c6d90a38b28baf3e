import type { ChannelContext, InboundEvent, Webhook, WebhookAnswer } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import type { OptOuts } from './opt-outs.js';
import { isForUs, messageFrom, parseForm, type Posted } from './parse.js';
import { publicUrlOf } from './public-url.js';
import { bounceOf, noteSent } from './receipts.js';
import { hasValidSignature } from './signature.js';
import type { Api } from './transport.js';

const NO_REPLY: WebhookAnswer = { status: 200, headers: { 'content-type': 'text/xml' }, body: '<Response></Response>' };
const WARN_EVERY_MS = 60_000;

export function createWebhook(api: Api, optOuts: OptOuts, context: ChannelContext<Settings>): Webhook {
  const { log, settings, state } = context;
  let warnedAt = -Infinity;

  async function eventOf({ accountSid, sms, report }: Posted): Promise<InboundEvent | undefined> {
    if (accountSid !== api.accountSid || (sms && !isForUs(sms, api.number, settings.messagingServiceSid))) {
      log.warn({ accountSid, to: sms?.to }, 'Ignored a message for another account or number, or from our own');
      return undefined;
    }
    if (sms) return (await optOuts.passes(sms)) ? messageFrom(sms, api.number) : undefined;
    if (!report) return undefined;
    // The note only helps `findSent`, and must not cost a bounce.
    await noteSent(state, report.sid, report.key).catch(() => undefined);
    return bounceOf(report, api.number);
  }

  return {
    patienceMs: 15_000,
    verify(request) {
      const isValid = hasValidSignature(context, request);
      // Anyone can cause this, so it is said seldom.
      if (!isValid && request.headers['x-twilio-signature'] && performance.now() - warnedAt > WARN_EVERY_MS) {
        warnedAt = performance.now();
        log.warn(
          { expectedUrl: (publicUrlOf(context) ?? request.url).split('?')[0] },
          'Refused a signature. Check that publicUrl is the URL that Twilio has, and the auth token or signing secret',
        );
      }
      return isValid;
    },
    async parse(request) {
      const event = await eventOf(parseForm(request));
      return { events: event ? [event] : [], answer: NO_REPLY };
    },
  };
}
