import type { ChannelContext, InboundEvent, WebhookRequest } from '@gatehouse/core';
import { readActivity } from './activity.js';
import type { ServiceUrls } from './address.js';
import type { Settings } from './descriptor.js';
import { parseActivity, tenantOf } from './parse.js';
import type { Roster } from './roster.js';

export async function receive(
  context: ChannelContext<Settings>,
  { serviceUrls, roster }: { serviceUrls: ServiceUrls; roster: Roster },
  { body }: WebhookRequest,
): Promise<InboundEvent[]> {
  const activity = readActivity(body);
  const { type, channelId, conversation, serviceUrl } = activity;
  // The same bot is reached by Web Chat and Direct Line, whose clients may claim any tenant and any user.
  if (channelId !== 'msteams') {
    context.log.info({ channelId, type }, 'Ignored an activity that does not come from Teams');
    return [];
  }
  if (conversation) serviceUrls.note({ conversationId: conversation.id, serviceUrl });

  const event = parseActivity(activity, context.settings.tenantId);
  if (event === 'malformed')
    context.log.warn({}, 'Skipped a message that lacks its id, sender, conversation or tenant');
  if (typeof event !== 'object') return [];
  const tenant = tenantOf(activity) ?? '';
  const claim = `tenant:${tenant}`;
  if (context.wantsVouching(claim) && (await roster.isMember(activity, tenant))) event.sender.vouched = [claim];
  return [event];
}
