import type { CatchUp } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import { attachmentsOf } from './media.js';
import type { OptOuts } from './opt-outs.js';
import { isForUs, messageFrom, type Sms } from './parse.js';
import type { Api, LoggedMessage } from './transport.js';

const BATCH = 100;

type Missed = Sms & { sentAt: number; hasMedia: boolean };

const smsOf = (message: LoggedMessage): Missed => ({
  sid: message.sid,
  from: message.from ?? '',
  to: message.to,
  serviceSid: message.messaging_service_sid ?? undefined,
  text: message.body ?? '',
  sentAt: Date.parse(message.date_sent ?? message.date_created),
  hasMedia: Number(message.num_media) > 0,
});

export function createCatchUp(api: Api, optOuts: OptOuts, { messagingServiceSid }: Settings): CatchUp {
  async function received(from: number, signal: AbortSignal): Promise<Missed[]> {
    // Twilio filters by whole days, and not by Messaging Service.
    const day = new Date(from).toISOString().slice(0, 10);
    const query = { To: messagingServiceSid ? undefined : api.number, 'DateSent>': day };
    return (await api.messagesBackTo(from, query, signal))
      .filter((message) => message.direction === 'inbound' && message.status !== 'receiving' && message.from)
      .map(smsOf)
      .filter((sms) => sms.sentAt >= from && isForUs(sms, api.number, messagingServiceSid))
      .reverse();
  }

  async function passing(messages: Missed[], signal: AbortSignal): Promise<Missed[]> {
    const passed = [];
    for (const sms of messages) {
      signal.throwIfAborted();
      if (await optOuts.passes(sms)) passed.push(sms);
    }
    return passed;
  }

  return {
    everyMs: 60_000,
    async run(since, intake) {
      const { signal } = intake;
      // `since` already overlaps the last run. Twilio's times are cut to the second.
      const found = await received(since.getTime() - since.getMilliseconds(), signal);
      let wanted = await passing(found, signal);
      // A STOP among them also holds back what its sender wrote before it.
      if (wanted.length < found.length) wanted = await passing(wanted, signal);

      while (wanted.length > 0) {
        const events = [];
        for (const sms of wanted.splice(0, BATCH)) {
          const attachments = sms.hasMedia ? await attachmentsOf(api, sms.sid, signal) : undefined;
          events.push(messageFrom({ ...sms, attachments }, api.number));
        }
        await intake.store(events);
      }
    },
  };
}
