import { type ChannelContext, type Diagnosis, fault, type Finding, findingOf, warning } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import { possibleUrls, publicUrlOf, withoutFragment } from './public-url.js';
import { type Api, basicAuth } from './transport.js';

interface PhoneNumber {
  phone_number: string;
  sms_url: string | null;
  sms_method: string;
  capabilities?: { sms?: boolean };
}

const RETRIES = '#rc=5&rp=all';

export async function probe(api: Api): Promise<void> {
  await api.get('/Messages.json', { PageSize: 1 });
}

export async function diagnose(api: Api, context: ChannelContext<Settings>): Promise<Diagnosis> {
  const findings: Finding[] = [];
  let teamName: string | undefined;
  try {
    // Signatures need the auth token even where calls use an API key.
    const authorization = basicAuth(api.accountSid, context.credential('authToken'));
    const account = await api.get<{ friendly_name?: string; type?: string }>('.json', {}, { authorization });
    teamName = account.friendly_name;
    await probe(api);
    findings.push({ level: 'ok', text: 'Twilio takes the credentials.' });
    if (account.type === 'Trial') {
      findings.push(warning('A trial account writes only to verified numbers.', 'Verify yours, or upgrade.'));
    }
    findings.push(...(await checkNumber(api, context)));
  } catch (failure) {
    findings.push(findingOf(failure));
  }
  if (!publicUrlOf(context)) {
    const text = 'There is no publicUrl, so signatures fail behind a proxy, and failed deliveries go unnoticed.';
    findings.push(warning(text, 'Set "publicUrl" to the whole URL of the webhook, as Twilio has it.'));
  }
  return { botName: api.number, teamName, findings };
}

async function checkNumber(api: Api, context: ChannelContext<Settings>): Promise<Finding[]> {
  // A short code is not among the account's phone numbers.
  if (/^\d{3,8}$/.test(api.number)) return [];
  const { incoming_phone_numbers: numbers = [] } = await api.get<{ incoming_phone_numbers?: PhoneNumber[] }>(
    '/IncomingPhoneNumbers.json',
    { PhoneNumber: api.number },
  );
  const ours = numbers.find((each) => each.phone_number === api.number);
  if (!ours) {
    return [fault(`The account has no number ${api.number}.`, 'Use one of its active numbers, written as +15550100.')];
  }
  if (ours.capabilities?.sms === false) return [fault(`${api.number} cannot send SMS.`, 'Get a number that can.')];
  // A Messaging Service may have a webhook of its own, in place of the number's.
  return context.settings.messagingServiceSid ? [] : [checkWebhook(ours, context)];
}

function checkWebhook({ sms_url: url, sms_method: method }: PhoneNumber, context: ChannelContext<Settings>): Finding {
  const expected = publicUrlOf(context);
  const wanted = expected ? withoutFragment(expected) : "the webhook's URL followed by ";
  const fix = `On the number's page, set "A message comes in" to ${wanted}${RETRIES}, by HTTP POST.`;
  if (!url) return fault('The number has no webhook.', fix);
  if (expected && !possibleUrls(context).includes(withoutFragment(url))) {
    return fault(`The number's webhook is ${url.replace(/\/\/[^/]*@/, '//').split('?')[0]}.`, fix);
  }
  if (method !== 'POST') return fault(`The number's webhook is called by ${method}.`, fix);
  if (!/#.*\brp=/.test(url)) return warning('Twilio does not retry the webhook when it fails.', fix);
  return { level: 'ok', text: "The number's webhook is set." };
}
