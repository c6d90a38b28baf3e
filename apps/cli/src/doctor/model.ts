import { createModel } from '@gatehouse/agents';
import { type BotReading, secretOf, USUAL_KEY_VARIABLES } from '@gatehouse/config';
import { AgentFailure, DEFAULT_WORKSPACE, fault, type Model, ok } from '@gatehouse/core';
import type { Examination } from './examination.js';

const MAX_DETAIL_LENGTH = 300;
const FIX = 'Check "model" in agent.json: its name, its baseUrl and its API key.';

/** Hangs up at the first piece of the answer, so that it costs next to nothing with the bot's own settings. */
async function greet(model: Model, timeIsUp: AbortSignal): Promise<void> {
  const answered = new AbortController();
  await model
    .complete({
      entries: [{ role: 'user', text: 'Reply with OK.' }],
      tools: [],
      identity: {
        workspace: DEFAULT_WORKSPACE,
        person: { id: 'doctor', name: 'doctor' },
        groups: [],
        connection: 'doctor',
        thread: 'doctor',
      },
      signal: AbortSignal.any([timeIsUp, answered.signal]),
      onDelta: () => answered.abort(),
    })
    .catch((error: unknown) => {
      if (!answered.signal.aborted) throw error;
    });
}

/** An agent in code is only loaded, with the folder: running it could have effects. */
export function modelOf({ folder, agent }: BotReading): Examination[] {
  const model = agent?.model;
  if (!model) return [];
  const key = secretOf(folder, model, 'apiKey', { usualEnvVar: USUAL_KEY_VARIABLES[model.provider] });

  const settings = { ...model, apiKey: () => key?.read() };

  async function run(signal: AbortSignal) {
    try {
      await greet(await createModel(settings), signal);
      return [ok(`${settings.name} answers.`)];
    } catch (error) {
      if (!(error instanceof AgentFailure)) throw error;
      const { detail, retryable } = error.details;
      const text = `The call failed: ${error.message}. ${detail?.slice(0, MAX_DETAIL_LENGTH) ?? ''}`.trim();
      if (key && !key.read()) return [fault(text, key.whenUnset)];
      return [
        fault(text, retryable ? 'Check that its server is up, and its baseUrl in agent.json. Then try again.' : FIX),
      ];
    }
  }
  return [{ subject: 'Model', fix: FIX, run }];
}
