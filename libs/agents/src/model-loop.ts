import type { AgentConfig } from '@gatehouse/config';
import {
  type Agent,
  AgentFailure,
  type Answer,
  BETWEEN_STEPS,
  type Delta,
  type Log,
  type Model,
  saidIn,
  type Turn,
} from '@gatehouse/core';
import { callModel } from './model-call.js';

/** Drives a model through one turn. */
export class ModelLoop implements Agent {
  constructor(
    private readonly model: Model,
    private readonly config: AgentConfig,
    private readonly log: Log,
  ) {}

  async run(turn: Turn): Promise<Answer> {
    const { instructions, limits } = this.config;
    const { identity, params, signal, history, transcript, usage } = turn;
    for (;;) {
      await turn.checkpoint();
      const entries = [...history, ...transcript];
      const request = {
        instructions,
        entries,
        tools: turn.tools(),
        identity,
        params,
        signal,
        onDelta: this.onDelta(turn),
      };
      const { entry, truncated, usage: used } = await callModel(this.model, request, limits.stallSeconds, this.log);
      usage.inputTokens += used?.inputTokens ?? 0;
      usage.outputTokens += used?.outputTokens ?? 0;
      transcript.push(entry);

      if (!entry.toolCalls?.length) {
        if (saidIn(transcript).trim() === '') throw new AgentFailure('the model gave an empty answer');
        return { truncated };
      }
      if (truncated) throw new AgentFailure('the model ran into its output limit inside a tool call');
      if (transcript.filter(({ role }) => role === 'assistant').length >= limits.stepsPerTurn) {
        throw new AgentFailure(`the turn needed more than ${limits.stepsPerTurn} steps`);
      }
    }
  }

  /** Parts this step's text from the earlier steps', as the whole answer will. */
  private onDelta({ transcript, emit }: Turn): (delta: Delta) => void {
    let needsBreak = saidIn(transcript) !== '';
    return (delta) => {
      if (needsBreak && delta.type === 'text') {
        needsBreak = false;
        emit({ type: 'text', text: BETWEEN_STEPS });
      }
      emit(delta);
    };
  }
}
