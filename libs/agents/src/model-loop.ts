import type { AgentConfig } from '@gatehouse/config';
import {
  type Agent,
  AgentFailure,
  type Answer,
  BETWEEN_STEPS,
  type Delta,
  type FileKind,
  filesIn,
  type Log,
  type Model,
  type ModelReply,
  type ModelRequest,
  type Provider,
  saidIn,
  timedSince,
  type Turn,
} from '@gatehouse/core';
import { callWithFiles } from './files/file-call.js';
import { callModel } from './model-call.js';
import { tokensOf } from './window.js';

const USUALLY_TAKES: Record<Provider, FileKind[]> = {
  openai: ['image', 'pdf'],
  anthropic: ['image', 'pdf'],
  google: ['image', 'pdf'],
  ollama: ['image'],
  'openai-compatible': ['image'],
};

/** Drives a model through one turn. */
export class ModelLoop implements Agent {
  private readonly takes: FileKind[];

  constructor(
    private readonly model: Model,
    private readonly config: AgentConfig,
    private readonly log: Log,
    private readonly fallback?: ModelLoop,
  ) {
    this.takes = ['text', ...(config.model ? (config.model.takes ?? USUALLY_TAKES[config.model.provider]) : [])];
  }

  async run(turn: Turn): Promise<Answer> {
    const { instructions, limits } = this.config;
    const { identity, params, signal, history, transcript, usage } = turn;
    for (;;) {
      await turn.checkpoint();
      if (this.hasNothingToRead(turn)) return {};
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
      const calledAt = Date.now();
      const { entry, truncated, usage: used } = await this.callOrFallBack(request, turn);
      // A server that reports no use must not escape the budgets.
      usage.inputTokens += used?.inputTokens ?? tokensOf([{ role: 'user', text: instructions ?? '' }, ...entries]);
      usage.outputTokens += used?.outputTokens ?? tokensOf([entry]);
      transcript.push({ ...entry, ran: timedSince(calledAt) });

      if (!entry.toolCalls?.length) {
        if (saidIn(transcript).trim() === '' && !filesIn(transcript).some(({ sends }) => sends))
          throw new AgentFailure('the model gave an empty answer');
        return { truncated };
      }
      if (truncated) throw new AgentFailure('the model ran into its output limit inside a tool call');
      if (transcript.filter(({ role }) => role === 'assistant').length >= limits.stepsPerTurn) {
        throw new AgentFailure(`the turn needed more than ${limits.stepsPerTurn} steps`);
      }
    }
  }

  /** Once anything has been said, someone may have seen it, and no other model goes on from there. */
  private async callOrFallBack(request: ModelRequest, turn: Turn): Promise<ModelReply> {
    if (!this.fallback) return this.call(request, turn);
    let hasOutput = false;
    const onDelta = (delta: Delta) => {
      hasOutput = true;
      request.onDelta(delta);
    };
    try {
      return await this.call({ ...request, onDelta }, turn);
    } catch (error) {
      if (hasOutput || request.signal.aborted || !(error instanceof AgentFailure)) throw error;
      this.log.warn(
        { error: error.message, detail: error.details.detail },
        'The model failed; its fallback takes over',
      );
      return this.fallback.call(request, turn);
    }
  }

  private call(request: ModelRequest, turn: Turn): Promise<ModelReply> {
    const { model, takes, log } = this;
    const { stallSeconds, fileTextCharacters: textCharacters } = this.config.limits;
    const call = (shown: ModelRequest) => callModel(model, shown, stallSeconds, log);
    if (!request.entries.some((entry) => 'files' in entry)) return call(request);
    if (model.readsFiles) return call({ ...request, files: turn.files });
    return callWithFiles(request, turn, { call, takes, textCharacters, log });
  }

  /** A question with no words, and no file that the model or a tool could read, is answered by its notices alone. */
  private hasNothingToRead(turn: Turn): boolean {
    return turn.transcript.every((entry) => {
      if (entry.role !== 'user' || !entry.files || entry.text.trim()) return false;
      const hasReader = this.model.readsFiles || turn.tools().length > 0;
      return !entry.files.some(({ kind }) => hasReader || this.takes.includes(kind));
    });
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
