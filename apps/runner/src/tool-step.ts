import { callKey, type Desk, draftRequest, needsApproval, type Requester } from '@gatehouse/approvals';
import { resumeAfterOf } from '@gatehouse/config';
import {
  derivedId,
  type Delta,
  type Entry,
  type Identity,
  type Log,
  type NewFile,
  parseJson,
  pause,
  timedSince,
  type Tool,
  type Toolbox,
  type ToolCall,
} from '@gatehouse/core';
import type { Given, TurnFiles } from '@gatehouse/files';
import type { Approval } from '@gatehouse/store';
import { observer, redact } from '@gatehouse/telemetry';
import { shownInputOf } from './shown-input.js';
import { AwaitsApproval, Cancelled } from './stops.js';
import { type CallLimits, callTool, guarded } from './tool-call.js';
import { NO_RESULT, type Step } from './tool-results.js';

const MAX_REASON = 500;

export interface StepHost {
  turnId: string;
  requester: Requester;
  identity: Identity;
  limits: CallLimits;
  desk: Desk;
  toolbox: Pick<Toolbox, 'tools'>;
  turnFiles: TurnFiles;
  /** The history and the transcript. */
  entries(): Entry[];
  log: Log;
  emit(delta: Delta): void;
  /** Stores the transcript. Throws unless the turn is still ours and may go on. */
  save(): Promise<void>;
}

/** Gives the tool calls of one step their results: by running them, by refusing them, or by asking a person. */
export class ToolStep {
  private readonly drafts = new Map<ToolCall, Approval>();
  private holdsThread = false;

  constructor(
    private readonly host: StepHost,
    private readonly step: Step,
  ) {}

  /** @param requests those of the turn's earlier attempts */
  async settle(requests: Approval[]): Promise<void> {
    const calls = this.step.calls.map((call, index) => {
      const key = callKey(this.step.position, index);
      return { call, key, request: requests.find((request) => request.call === key) };
    });
    if (calls.some(({ request }) => request?.outcome === 'cancel')) throw new Cancelled('cancelled');

    for (const { call, key, request } of calls) {
      const tool = this.host.toolbox.tools().get(call.name);
      const result = this.step.resultOf(call);
      if (result && !(result.unsettled && tool?.idempotent)) continue;
      if (request) await this.resume(call, key, tool, request);
      else await this.begin(call, key, tool);
    }

    // Only now, so that no checkpoint speaks of a request that is not stored.
    for (const [call, draft] of this.drafts)
      if (!draft.holdsThread) this.step.record(call, { text: NO_RESULT.pending });
    if (this.holdsThread || this.drafts.size > 0) throw new AwaitsApproval([...this.drafts.values()], this.holdsThread);
    // Nobody is there, so the model is not asked to try again.
    if (calls.every(({ request }) => request?.outcome === 'expired')) throw new Cancelled('approvalExpired');
  }

  private async begin(call: ToolCall, key: string, tool: Tool | undefined): Promise<void> {
    const { desk, requester, turnId, limits } = this.host;
    if (!tool) return this.step.refuse(call, NO_RESULT.unknownTool);
    const checked = await this.check(tool, call.arguments);
    if (checked.error !== undefined) return this.step.refuse(call, checked.error);

    const gate = await guarded(limits, async () =>
      (await needsApproval(desk, requester, tool, checked.value))
        ? shownInputOf(checked.value, call.arguments)
        : undefined,
    );
    if (gate.error !== undefined) {
      this.host.log.error(
        { tool: tool.name, error: gate.error },
        'Whether a tool needs approval is unknown, so it did not run',
      );
      return this.step.refuse(call, `The tool did not run: ${gate.error}`);
    }
    if (gate.value === undefined) return this.run(call, key, tool, checked.value);

    const draft = await draftRequest(desk, requester, { turnId, call: key, tool, input: gate.value });
    this.drafts.set(call, draft);
    this.holdsThread ||= draft.holdsThread;
  }

  private async resume(call: ToolCall, key: string, listed: Tool | undefined, request: Approval): Promise<void> {
    const { outcome, edited, input } = request;
    if (outcome === null) return void (this.holdsThread = true);
    if (outcome === 'reject') return this.step.refuse(call, NO_RESULT.rejected(request));
    if (outcome === 'expired') return this.step.refuse(call, NO_RESULT.expired);
    if (outcome === 'void') return this.step.refuse(call, NO_RESULT.changed);
    const tool = listed ?? (await this.awaitTool(call.name));
    if (!tool) return this.step.refuse(call, NO_RESULT.unavailable);
    if (tool.version !== request.toolVersion) return this.step.refuse(call, NO_RESULT.changed);

    const checked = await this.check(tool, edited ? input : call.arguments);
    if (edited) {
      if (checked.error !== undefined) return this.step.refuse(call, checked.error);
      return this.run(call, key, tool, checked.value, `An approver changed the arguments to ${input}. The result:\n`);
    }
    // A schema may fill in the time or a random id. What runs is what the approver saw.
    const isAsShown = checked.error === undefined && shownInputOf(checked.value, call.arguments) === input;
    return this.run(call, key, tool, isAsShown ? checked.value : JSON.parse(input));
  }

  /** After a restart, the server of an approved tool may still be starting. */
  private async awaitTool(name: string): Promise<Tool | undefined> {
    const { toolbox, limits } = this.host;
    const deadline = performance.now() + limits.seconds * 1000;
    while (!toolbox.tools().has(name) && performance.now() < deadline) {
      await pause(250, limits.stop);
      limits.stop.throwIfAborted();
    }
    return toolbox.tools().get(name);
  }

  private async check(tool: Tool, json: string): Promise<{ value: unknown; error?: undefined } | { error: string }> {
    const input = parseJson(json);
    if (input === undefined) return { error: NO_RESULT.notJson };
    const checked = await guarded(this.host.limits, () => tool.check(input));
    if (checked.error !== undefined) return { error: NO_RESULT.invalid(checked.error) };
    return checked.value.problem === undefined ? checked.value : { error: NO_RESULT.invalid(checked.value.problem) };
  }

  private async handOff({ reason }: { reason?: string }): Promise<void> {
    const { store, bot } = this.host.desk;
    const handoff = { threadId: this.host.requester.threadId, reason, resumeAfterMs: resumeAfterOf(bot.agent) };
    await store.database.persist(() => store.handoffs.pause(handoff));
  }

  /** The mark before the call is what keeps it from running twice. */
  private async run(call: ToolCall, key: string, tool: Tool, input: unknown, preface = ''): Promise<void> {
    const { host, step } = this;
    const earlier = step.resultOf(call);
    step.record(call, { text: NO_RESULT.unsettled, isError: true, unsettled: true });
    await host.save().catch((error: unknown) => {
      if (!earlier) step.refuse(call, NO_RESULT.stopped);
      throw error;
    });

    const report = (state: 'running' | 'done' | 'failed', detail?: string) =>
      host.emit({ type: 'toolRun', id: key, name: tool.name, state, detail });
    const idempotencyKey = derivedId('call', host.turnId, key);
    report('running');
    const given: Given[] = [];
    let handoff: { reason?: string } | undefined;
    const context = {
      ...host.identity,
      idempotencyKey,
      progress: (text: unknown) => report('running', redact(String(text))),
      handoff(reason?: unknown) {
        if (!host.requester.address)
          throw new Error('Staff cannot take over this conversation: it is on no chat platform.');
        handoff = { reason: typeof reason === 'string' ? redact(reason).slice(0, MAX_REASON) : undefined };
      },
      files: host.turnFiles.lend(host.entries()),
      attach: (file: NewFile, { send = true } = {}) => void given.push({ file, sends: send }),
    };
    const runTool = () => callTool(tool, input, context, host.limits);
    const calledAt = Date.now();
    const result = { ...(await (observer?.tool(call, input, runTool) ?? runTool())), ran: timedSince(calledAt) };
    if (handoff) await this.handOff(handoff);
    if (result.isError) host.log.error({ tool: tool.name, turn: host.turnId }, result.text);
    const { files, problems } = await host.turnFiles.keepGiven(result.isError ? [] : given, host.limits.abandon);
    report(result.isError ? 'failed' : 'done');
    step.record(call, { ...result, text: preface + result.text + problems, ...(files.length > 0 && { files }) });
    await host.save();
  }
}
