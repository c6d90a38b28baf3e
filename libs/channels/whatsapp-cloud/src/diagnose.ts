import { createHmac } from 'node:crypto';
import {
  type ChannelContext,
  type Diagnosis,
  type Finding,
  findingOf,
  NeedsOperator,
  safeToRepeat,
} from '@gatehouse/core';
import { z } from 'zod';
import type { Settings } from './descriptor.js';
import { type Graph, Rejection } from './transport.js';

const phoneNumber = z.object({ display_phone_number: z.string(), verified_name: z.string().optional() });
const tokenInfo = z.object({ data: z.object({ expires_at: z.number().optional() }) });
const webhooks = z.object({ webhook_configuration: z.record(z.string(), z.string()).default({}) });

export function ourNumber(graph: Graph): Promise<z.output<typeof phoneNumber>> {
  return graph
    .call(`${graph.number}?fields=display_phone_number,verified_name`, phoneNumber)
    .catch((error: unknown) => {
      if (!(error instanceof Rejection)) return safeToRepeat(error);
      throw new NeedsOperator(error.message, "Check apiVersion, and that the phone number id is not the account's id.");
    });
}

export async function diagnose(context: ChannelContext<Settings>, graph: Graph): Promise<Diagnosis> {
  try {
    const { display_phone_number: number, verified_name: botName } = await ourNumber(graph);
    const checks = [aboutSecret, aboutExpiry, aboutWebhook].map((check) =>
      check(context, graph).catch((error: unknown): Finding => ({ ...findingOf(error), level: 'warning' })),
    );
    return {
      botName,
      findings: [{ level: 'ok', text: `The token may use ${number}.` }, ...(await Promise.all(checks))],
    };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

/** Meta checks a proof of the app secret on any call that carries one. */
async function aboutSecret(context: ChannelContext, graph: Graph): Promise<Finding> {
  const proof = createHmac('sha256', context.credential('appSecret')).update(context.credential('accessToken'));
  try {
    await graph.call(`${graph.number}?fields=id&appsecret_proof=${proof.digest('hex')}`, z.object({}));
    return { level: 'ok', text: "The app secret is that of the token's app." };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    const text = `The app secret is not that of the token's app. ${error.message}.`;
    return {
      level: 'error',
      text,
      fix: 'Copy it from App settings > Basic. With a wrong one every message is refused.',
    };
  }
}

async function aboutExpiry(context: ChannelContext, graph: Graph): Promise<Finding> {
  const token = encodeURIComponent(context.credential('accessToken'));
  const { expires_at } = (await graph.call(`/debug_token?input_token=${token}`, tokenInfo)).data;
  if (!expires_at) return { level: 'ok', text: 'The token does not expire.' };
  return {
    level: 'warning',
    text: `The token expires at ${new Date(expires_at * 1000).toISOString()}.`,
    fix: 'In Business settings > System users, generate one that never expires.',
  };
}

async function aboutWebhook({ webhookUrl }: ChannelContext, graph: Graph): Promise<Finding> {
  const { webhook_configuration: urls } = await graph.call(`${graph.number}?fields=webhook_configuration`, webhooks);
  const url = urls.phone_number ?? urls.whatsapp_business_account ?? urls.application;
  const fix = `In WhatsApp > Configuration, enter ${webhookUrl ?? 'the webhook URL'} and subscribe to "messages".`;
  if (!url) return { level: 'warning', text: 'Meta knows no webhook for this number.', fix };
  // Any connection of this type passes a notification on to the others.
  const isOurs = !webhookUrl || url.startsWith(webhookUrl.slice(0, webhookUrl.lastIndexOf('/')));
  const host = URL.parse(url)?.host;
  return isOurs
    ? { level: 'ok', text: `Meta sends this number's messages to ${host}.` }
    : { level: 'warning', text: `Meta sends this number's messages to another URL, at ${host}.`, fix };
}
