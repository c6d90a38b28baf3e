import { BETWEEN_STEPS, type Entry } from '@gatehouse/core';

/** The `remoteId` of what Gatehouse says in a turn, which no agent is sent. */
export const ASIDE = 'gatehouse:aside';

export const spokenText = (entry: Entry): string =>
  entry.role === 'user' && entry.speaker ? `${entry.speaker}: ${entry.text}` : entry.text;

/** This turn's words, after whatever was said in the thread since the agent's last turn. */
export function unheardIn(history: Entry[], transcript: Entry[]): string {
  const missed = history.slice(history.findLastIndex(({ remoteId }) => remoteId) + 1);
  return [...missed, ...transcript.filter(({ role }) => role === 'user')]
    .filter(({ role, text }) => role !== 'tool' && text)
    .map((entry) => (entry.role === 'assistant' ? `[Answered by others] ${entry.text}` : spokenText(entry)))
    .join(BETWEEN_STEPS);
}
