import { randomUUID } from 'node:crypto';
import type { Bot } from '@gatehouse/config';
import type { Connections } from '@gatehouse/connections';
import {
  type Button,
  codeFence,
  codeSpan,
  type Decision,
  escapeMarkdown,
  handoffButton,
  type Interaction,
  type Json,
  type Notice,
  type NoticeName,
  noticeOf,
} from '@gatehouse/core';
import type { Approval, ApprovalOutcome, Destination, NewDelivery, Vote } from '@gatehouse/store';
import { buttonValueOf } from './keywords.js';

const LABELS: Record<Decision, string> = {
  approve: 'Approve',
  approve_session: 'Allow in this chat',
  approve_always: 'Always allow',
  reject: 'Reject',
  edit: 'Edit',
  cancel: 'Cancel',
};

const OUTCOME_NOTICES: Record<ApprovalOutcome, NoticeName> = {
  approve: 'approvalGranted',
  approve_session: 'approvalGranted',
  approve_always: 'approvalGranted',
  edit: 'approvalEdited',
  reject: 'approvalRejected',
  cancel: 'approvalCancelled',
  expired: 'approvalLapsed',
  void: 'approvalWithdrawn',
};

// That any platform with buttons takes.
const FEWEST_BUTTONS = 3;

const UNSEEN = /(?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const escaped = (character: string) =>
  character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');

/** The whole arguments as JSON, with what would be invisible, or would reorder the text, spelled out. */
export function showInput(input: string): string {
  return JSON.stringify(JSON.parse(input), null, 2).replace(UNSEEN, escaped);
}

export const nameOf = ({ name }: { name: string }): string => escapeMarkdown(name.replace(/\s+/g, ' ').slice(0, 80));

export function interactionOf({ agent }: Bot, approval: Approval): Interaction {
  const { id, code, tool, outcome } = approval;
  return {
    requestID: id,
    code,
    interactionType: 'tool_approval',
    title: `Run ${tool}?`,
    message: `${approval.requester.name} wants to run ${tool}.`,
    allowedDecisions: approval.decisions,
    pendingAction: { toolName: tool, toolArgs: JSON.parse(approval.input) as Json },
    status: outcome ? 'resolved' : 'pending',
    outcome: outcome ?? undefined,
    expiresAt: approval.expiresAt.toISOString(),
    threadID: approval.threadKey,
    agentID: agent.name,
  };
}

/** What chats are shown of requests, on every channel: with buttons where it has them, and keywords elsewhere. */
export class Prompts {
  constructor(
    private readonly bot: Bot,
    private readonly connections: Connections,
  ) {}

  static at(places: Destination[]): Approval['prompts'] {
    return places.map((place) => ({ ...place, deliveryId: randomUUID() }));
  }

  asking(approval: Approval): NewDelivery[] {
    const { code, decisions } = approval;
    return approval.prompts.map(({ deliveryId, ...to }) => {
      const channel = this.connections.get(to.connection)?.channel;
      // No button can carry new arguments.
      const pressed = decisions.filter((decision) => channel?.buttons && decision !== 'edit');
      const choices = decisions
        .filter((decision) => !pressed.includes(decision))
        .map((decision) =>
          codeSpan(`${channel?.keywordPrefix?.() ?? ''}${decision} ${code}${decision === 'edit' ? ' {...}' : ''}`),
        )
        .join(', ');
      const takesText = !this.connections.get(to.connection)?.config.channelType.descriptor.trustsSecretHolder;
      const footer = (takesText ? choices : '') && noticeOf(this.bot.agent.notices, 'approvalHowTo', { choices }).text;
      const buttons: Button[] = pressed.map((decision) => ({
        decision,
        label: LABELS[decision],
        value: buttonValueOf(decision, code),
      }));
      const isForStaff =
        this.bot.agent.handoff && to.threadId !== approval.threadId && this.connections.get(approval.connection);
      if (isForStaff && channel?.buttons && buttons.length < FEWEST_BUTTONS)
        buttons.push(handoffButton('pause', approval.threadId));
      const details = { request: interactionOf(this.bot, approval), footer, buttons };
      return { ...to, id: deliveryId, kind: 'approval', text: this.body(approval), details };
    });
  }

  /** Replaces the way to answer `shown` with what has become of it. */
  closing(shown: Approval, now: Approval, outcome: ApprovalOutcome, deciders: Vote[]): NewDelivery[] {
    const footer = this.outcomeOf(shown.code, outcome, deciders).text;
    return shown.prompts.map(({ deliveryId, ...to }) => ({
      ...to,
      kind: 'decision',
      text: this.body(shown),
      details: { request: interactionOf(this.bot, now), footer, replaces: deliveryId },
    }));
  }

  outcomeOf(code: string, outcome: ApprovalOutcome, deciders: { name: string }[]): Notice {
    const values = { code, deciders: deciders.map(nameOf).join(', ') };
    return noticeOf(this.bot.agent.notices, OUTCOME_NOTICES[outcome], values);
  }

  private body({ code, requester, tool, input }: Approval): string {
    const values = { code, requester: nameOf(requester), tool: codeSpan(tool) };
    return `${noticeOf(this.bot.agent.notices, 'approvalRequest', values).text}\n\n${codeFence(showInput(input), 'json')}`;
  }
}
