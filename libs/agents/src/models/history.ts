import {
  type AssistantEntry,
  type Entry,
  isObject,
  type JsonObject,
  type ModelSettings,
  parseJson,
  type UserEntry,
} from '@gatehouse/core';

const NOTHING = '(empty)';
const MAX_NAME_LENGTH = 64;
const ENDS_A_SPEAKER = /[\p{Cc}\s:]+/gu;

/**
 * Rewrites what vendors refuse: blank texts, and tool calls with an odd or repeated id, an odd name, or arguments
 * that are no JSON object. Speakers become part of the text, and what another model signed is left out.
 */
export function acceptableHistory(entries: Entry[], author: string, acceptedCallId: RegExp): Entry[] {
  const history: Entry[] = [];
  const usedIds = new Set<string>();
  const sentIds = new Map<string, string>();

  const sentIdFor = (id: string) => {
    let sent = id;
    for (let n = usedIds.size; usedIds.has(sent) || !acceptedCallId.test(sent); n++) {
      // Nine letters and digits, which is the only form that Mistral takes.
      sent = `call${String(n).padStart(5, '0')}`;
    }
    usedIds.add(sent);
    sentIds.set(id, sent);
    return sent;
  };

  for (const entry of entries) {
    if (entry.role === 'user') {
      history.push({ role: 'user', text: spokenText(entry), files: entry.files });
    } else if (entry.role === 'tool') {
      const callId = sentIds.get(entry.callId) ?? entry.callId;
      history.push({ ...entry, callId, name: acceptableName(entry.name), text: neverBlank(entry.text) });
    } else if (entry.toolCalls?.length) {
      const toolCalls = entry.toolCalls.map((call) => ({
        id: sentIdFor(call.id),
        name: acceptableName(call.name),
        arguments: acceptableArguments(call.arguments),
      }));
      history.push({ role: 'assistant', text: entry.text, toolCalls, vendor: ownVendorData(entry, author) });
    } else if (entry.text.trim()) {
      history.push({ role: 'assistant', text: entry.text });
    }
  }
  return history;
}

/** Marks `vendor` data, since a signature means nothing to another model. */
export function authorOf({ provider, name }: ModelSettings): string {
  return `${provider}/${name}`;
}

function ownVendorData({ vendor }: AssistantEntry, author: string): JsonObject | undefined {
  return vendor?.author === author ? vendor : undefined;
}

function spokenText({ speaker, text }: UserEntry): string {
  const name = speaker?.replace(ENDS_A_SPEAKER, ' ').trim().slice(0, MAX_NAME_LENGTH).toWellFormed();
  return name ? `${name}: ${text}` : neverBlank(text);
}

function neverBlank(text: string): string {
  return text.trim() ? text : NOTHING;
}

function acceptableName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH) || 'unnamed';
}

function acceptableArguments(written: string): string {
  if (isObject(parseJson(written))) return written;
  return JSON.stringify(written.trim() ? { invalidArguments: written } : {});
}
