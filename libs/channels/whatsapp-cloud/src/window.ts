import { type ChannelContext, ChannelFailure, derivedId } from '@gatehouse/core';
import type { Ids, WhatsAppAddress } from './address.js';
import type { Settings } from './descriptor.js';
import { People, type Person } from './people.js';
import { noteSent, sentWith } from './receipts.js';
import { type Graph, Rejection, STATUS_WAIT_MS } from './transport.js';

// A minute short of 24 hours: Meta accepts a late message, and only then says that it failed.
const WINDOW_MS = 24 * 3600_000 - 60_000;
const CLOSED = 'WhatsApp takes a message only within 24 hours of one from the person, and they have sent none';
const CLOSED_CODE = 131047;
const TEMPLATE_PREFIX = 'reopen:';

export const isTemplateKey = (key: string): boolean => key.startsWith(TEMPLATE_PREFIX);

const isOpen = ({ wroteAt = 0 }: { wroteAt?: number }) => Date.now() - wroteAt < WINDOW_MS;

/** Sends while the person's 24 hours last. After that the reply is held behind a template, or refused. */
export async function withinWindow<Result>(
  context: ChannelContext<Settings>,
  graph: Graph,
  to: WhatsAppAddress,
  send: (to: Ids) => Promise<Result>,
): Promise<Result> {
  const recipient = isOpen(to) ? to : await lookUp(context, to);
  if (isOpen(recipient)) {
    try {
      return await send(recipient);
    } catch (error) {
      if (!(error instanceof Rejection && error.code === CLOSED_CODE)) throw error;
    }
  }
  const { reopenTemplate } = context.settings;
  if (!reopenTemplate) throw new ChannelFailure('rejected', `${CLOSED}. Set reopenTemplate to ask them to write.`);
  await askToWrite(context, graph, await lookUp(context, to), reopenTemplate);
  throw new ChannelFailure('retry', `${CLOSED}. They have been sent the reopenTemplate.`, { untilTheyWrite: true });
}

/** By the user id where there is one, since an old address's number may be someone else's by now. */
async function lookUp({ state }: ChannelContext<Settings>, { phone, userId }: Ids): Promise<Person> {
  const people = await People.load(state, [{ phone, userId }]);
  const noted = people.latest({ userId });
  if (!noted) return people.find({ phone, userId });
  return noted.userId === userId ? noted : (await People.load(state, [noted])).find(noted);
}

/** Once for each silence, however many replies wait. */
async function askToWrite(
  { state }: ChannelContext<Settings>,
  graph: Graph,
  person: Person,
  { name, language }: NonNullable<Settings['reopenTemplate']>,
): Promise<void> {
  const key = TEMPLATE_PREFIX + derivedId(person.threadKey, String(person.wroteAt));
  if (await sentWith(state, key)) return;
  const sent = await graph.send(person, key, 'template', { name, language: { code: language } }).catch(blameTemplate);
  await noteSent(state, key, sent.id);
}

function blameTemplate(error: unknown): never {
  if (error instanceof Rejection) {
    const fix = 'Check that it is approved in that language, and has no variables.';
    throw new ChannelFailure('rejected', `${CLOSED}. The reopenTemplate was refused. ${error.message}. ${fix}`);
  }
  if (!(error instanceof ChannelFailure) || error.kind !== 'uncertain') throw error;
  // The doubt is about the template, and its status will settle it. The reply has not been sent.
  throw new ChannelFailure('retry', error.message, { retryAfterMs: STATUS_WAIT_MS });
}
