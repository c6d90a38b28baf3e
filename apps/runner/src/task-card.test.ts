import { rememberSecret } from '@gatehouse/telemetry';
import { expect, it } from '@jest/globals';
import { cardOf, THOUGHT_KEPT } from './task-card.js';

it('never shows the start of a secret that the model is still thinking aloud', () => {
  const secret = 'hunter2-hunter2-hunter2-hunter2';
  rememberSecret(secret);
  const thought = `${'a'.repeat(240)} ${secret} ${'b'.repeat(THOUGHT_KEPT)}`;

  const details = Array.from(thought, (_, length) => {
    const soFar = { text: thought.slice(0, length), isOpen: true };
    return cardOf({ request: '', transcript: [], thought: soFar, status: 'in_progress', isPublic: false }).rows[1]
      ?.detail;
  });

  expect(details.at(-1)).toMatch(/^a{240} /);
  expect(details.filter((detail) => detail?.includes('hunter'))).toEqual([]);
});
