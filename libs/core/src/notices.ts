import type { Button } from './channel/events.js';
import type { TaskCard } from './channel/live.js';

/** All that Gatehouse says in its own voice. `notices` in agent.json replaces any of them. */
export const DEFAULT_NOTICES = {
  busy: 'I am still working on an earlier message. Please send this one again when I have answered.',
  overQuota: 'You are sending messages faster than I may answer. Please wait a while, then try again.',
  overBudget: 'I have reached my limit for today. Please write again tomorrow.',
  empty: 'I found no text in that message. Please write what you need.',
  failed: 'Sorry, I could not answer that. Please send it again.',
  failedMidway: 'Sorry, I could not finish that. Part of it may be done, so please check before you ask again.',
  interrupted: 'I stopped there, to take up your newer message.',
  cancelled: 'I have stopped, as asked.',
  truncated: 'The answer reached its length limit and stops here.',
  cut: 'The rest is too long to send here.',
  undeliverable: 'Sorry, I had an answer but could not send it here.',

  unlinked:
    'I do not know you yet. If you are a member, get a link code in the console and send {command} here on {provider}.',
  notAllowed: 'I may not take messages from you here.',
  notMember: 'Your account is linked, but you are not a member of this workspace. Ask an admin for an invitation.',
  readOnly: 'Your role in this workspace can read, but cannot start work. Ask an admin to change it.',
  sent: '{text}',
  scheduleFailed: 'Sorry, the schedule {schedule} could not be run this time.',
  mirrored: '**{name}**: {text}',

  help: 'Write to me in plain words, or use a command:\n- {new} starts a new conversation\n- {stop} stops my answer\n- {ticket} files a ticket\n- {link} links your {provider} account\n- {help} shows this list',
  helpPublic:
    'Write to me in plain words, or use a command:\n- {new} starts a new conversation\n- {stop} stops my answer\n- {help} shows this list',
  unknownCommand: 'I do not know the command {verb}.',
  startedAfresh: 'This is a new conversation. I will not look back at the earlier one.',
  nothingToStop: 'I am not working on anything of yours here.',
  linked: 'Your {provider} account is now linked to {name}.',
  badCode: 'That code does not work. A code works once, for 15 minutes: get a new one and try again.',
  ticketNeedsTitle: 'A ticket needs a title: {command}',
  ticketFiled: 'Filed {key}: {title}',

  handedOff: 'A colleague will take it from here.',
  handoffCall: '**{name}** on {connection} is waiting for a person. {reason}\n\n{conversation}',
  handoffTaken: '{name} has taken over {conversation}',
  handoffReturned: '{name} has given the agent back {conversation}',
  handoffForbidden: 'You may not do that.',

  alertCredentials: '**Alert:** the credentials of {connection} do not work. {cause}',
  alertSilent: '**Alert:** {connection} receives nothing. {cause}',
  alertFailed:
    '**Alert:** work has failed. Turns: {turns}. Deliveries: {deliveries}. Events set aside: {events}. See `gatehouse failed list`.',

  fileTooLarge: 'I could not open {files}: I take files of up to {megabytes} MB.',
  filesTooMany: 'I take up to {count} files in one message, and left out the rest.',
  fileUnavailable: 'I could not fetch {files}. Please send it again.',
  fileUnreadable: 'I cannot read {files}. Please send it in another form, or write what it says.',
  voiceUnheard: 'I cannot listen to recordings. Please write what you need.',
  voiceUnclear: 'I could not make out that recording. Please send it again, or write what you need.',
  filesNotSent: 'I could not send {files} here.',

  waiting: 'That needs approval first. I have asked for it, and will tell you the outcome.',
  waitingForDecision: 'I am waiting for a decision on a request for approval, and can go on once it is made.',
  approvalExpired: 'Nobody approved that in time, so I have not done it.',
  approvalRequest: '**Approval needed** ({code}): {requester} wants to run {tool} with:',
  approvalHowTo: 'Answer with {choices}.',
  approvalCounted: 'Your approval of {code} is counted: {votes} of {quorum}.',
  approvalGranted: '{code}: approved by {deciders}.',
  approvalEdited: '{code}: the arguments were changed by {deciders}.',
  approvalRejected: '{code}: rejected by {deciders}.',
  approvalCancelled: '{code}: cancelled by {deciders}.',
  approvalLapsed: '{code}: expired with no decision.',
  approvalWithdrawn: '{code}: withdrawn, since the turn or the tool has changed.',

  decisionUnknown: 'There is no such request, or it has been replaced.',
  decisionAmbiguous: 'Several requests are open. Add the code of the one that you mean: {codes}.',
  decisionNeedsCode: 'You may have written that before the request was shown. To decide it, add its code: {codes}.',
  decisionUnclear: 'I could not read that as a decision. Start your answer with one of: {choices}.',
  decisionLate: 'That request has already been decided.',
  decisionExpired: 'That request has expired.',
  decisionForbidden: 'You may not decide that request.',
  decisionRepeated: 'Your approval is already counted. The request needs one from someone else.',
  decisionNotOffered: 'That request takes only these decisions: {choices}.',
  decisionNeedsArguments: 'An edit needs the new arguments, as a JSON object.',
};

export type NoticeName = keyof typeof DEFAULT_NOTICES;
export type Notices = Record<NoticeName, string>;

export interface Notice {
  name: NoticeName;
  text: string;
  card?: TaskCard;
  buttons?: Button[];
}

/** @param values Markdown, for the places of their `{names}` */
export function noticeOf(notices: Notices, name: NoticeName, values: Record<string, string | number> = {}): Notice {
  return { name, text: notices[name].replace(/\{(\w+)\}/g, (whole, key: string) => String(values[key] ?? whole)) };
}
