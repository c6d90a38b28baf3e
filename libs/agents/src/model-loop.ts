import type { AgentConfig } from '@gatehouse/config';
import { type Agent, AgentFailure, type Answer, type Log, type Model, type Turn } from '@gatehouse/core';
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
    for (let step = 0; step < limits.stepsPerTurn; step++) {
      const entries = [...history, ...transcript];
      const request = { instructions, entries, tools: [], identity, params, signal, onDelta: turn.emit };
      const reply = await callModel(this.model, request, limits.stallSeconds, this.log);
      usage.inputTokens += reply.usage?.inputTokens ?? 0;
      usage.outputTokens += reply.usage?.outputTokens ?? 0;
      transcript.push(reply.entry);

      const { text, toolCalls = [] } = reply.entry;
      if (toolCalls.length === 0) {
        if (text.trim() === '') throw new AgentFailure('the model gave an empty answer');
        return { text, truncated: reply.truncated };
      }
      for (const { id, name } of toolCalls) {
        transcript.push({ role: 'tool', callId: id, name, text: 'There is no such tool.', isError: true });
      }
    }
    throw new AgentFailure(`the turn took more than ${limits.stepsPerTurn} steps`);
  }
}
