import { ruleFor } from '@gatehouse/approvals';
import { type Bot, type ExposureConfig, type McpServerConfig, membersOf } from '@gatehouse/config';
import { approvalOf, nameForModels } from '@gatehouse/tools';
import type { Tool } from '@modelcontextprotocol/server';

/**
 * Why an exposure's caller may not run this tool, if so. Nobody is asked here, so a tool that needs approval runs only
 * where the caller alone could have approved it.
 */
export function whyWithheld(
  { bot, exposure, toMember }: { bot: Bot; exposure: ExposureConfig; toMember?: boolean },
  server: McpServerConfig,
  tool: Tool,
) {
  const name = nameForModels(server, tool.name);
  if (!(approvalOf(server, tool) ?? Object.hasOwn(bot.agent.approvals, name))) return undefined;
  if (exposure.public) return 'a caller of a public exposure cannot give it';

  const { approvers, quorum = 1, notRequester, decisions } = ruleFor(bot, name);
  const members = approvers && membersOf(bot.agent, approvers);
  if (members && (toMember || !members.includes(`${exposure.name}:*`))) return 'its rule names other approvers';
  if (quorum > 1) return `its rule asks for ${quorum} approvers`;
  if (notRequester) return 'its rule does not let the requester decide';
  if (decisions?.every((decision) => !decision.startsWith('approve'))) return 'its rule does not offer "approve"';
  return undefined;
}
