import { randomUUID } from 'node:crypto';
import { type BaseEvent, EventType, type RunAgentInput } from '@ag-ui/client';
import { EventEncoder } from '@ag-ui/encoder';
import { type FakeServer, sendJson, startFakeServer } from '../fake-server.js';
import { type Heard, REMOTE_TOKEN, type Script } from './script.js';

/** It keeps nothing but each thread's open interrupt, which the next run must cover. */
export function serveAgUi(script: Script): Promise<FakeServer> {
  const open = new Map<string, string>();
  const encoder = new EventEncoder();
  return startFakeServer(async ({ headers, body }, response) => {
    if (headers.authorization !== `Bearer ${REMOTE_TOKEN}`)
      return sendJson(response, 401, { got: headers.authorization });
    const { threadId, runId, messages, resume = [], forwardedProps, state } = JSON.parse(body) as RunAgentInput;
    if (!threadId) return sendJson(response, 422, { error: 'This is no run.' });
    const [resumed] = resume;
    if (open.get(threadId) !== resumed?.interruptId) return sendJson(response, 409, { error: 'Wrong interrupts.' });
    open.delete(threadId);
    const calls = messages.flatMap((message) => (message.role === 'assistant' && message.toolCalls) || []);
    const unanswered = calls.filter(
      ({ id }) => !messages.some((each) => each.role === 'tool' && each.toolCallId === id),
    );
    if (unanswered.length > (resumed?.status === 'resolved' ? 1 : 0))
      return sendJson(response, 400, { error: 'A call has no result.' });
    const payload = resumed?.payload as { approved?: boolean } | string | undefined;
    const moves = script.movesFor({
      messages: messages.flatMap(({ role, content }) => (role === 'user' ? (content as string) : [])),
      caller: (forwardedProps as { gatehouse: Heard['caller'] }).gatehouse,
      answer: typeof payload === 'object' ? payload.approved : payload,
    });

    const gone = new AbortController();
    response.on('close', () => gone.abort()).writeHead(200, { 'content-type': encoder.getContentType() });
    const send = (type: EventType, fields: object) => response.write(encoder.encode({ type, ...fields } as BaseEvent));
    const messageId = randomUUID();
    let toolCallId = unanswered[0]?.id;
    let outcome: object = { type: 'success' };
    send(EventType.RUN_STARTED, { threadId, runId });
    send(EventType.STATE_SNAPSHOT, { snapshot: { runs: ((state as { runs?: number }).runs ?? 0) + 1 } });
    for (const move of moves) {
      if ('say' in move) send(EventType.TEXT_MESSAGE_CHUNK, { messageId, role: 'assistant', delta: move.say });
      else if ('result' in move)
        send(EventType.TOOL_CALL_RESULT, { messageId: randomUUID(), toolCallId, content: move.result });
      else if ('work' in move) await script.work(move.work, gone.signal).catch(() => undefined);
      else if ('fail' in move) return void (send(EventType.RUN_ERROR, { message: move.fail }), response.end());
      else if ('call' in move) {
        toolCallId = randomUUID();
        send(EventType.TOOL_CALL_START, { toolCallId, toolCallName: move.call });
        send(EventType.TOOL_CALL_ARGS, { toolCallId, delta: JSON.stringify(move.args) });
        send(EventType.TOOL_CALL_END, { toolCallId });
      } else {
        const id = randomUUID();
        open.set(threadId, id);
        const interrupt =
          'ask' in move ? { reason: 'input_required', message: move.ask } : { reason: 'tool_call', toolCallId };
        outcome = { type: 'interrupt', interrupts: [{ id, ...interrupt }] };
      }
    }
    send(EventType.RUN_FINISHED, { threadId, runId, outcome });
    response.end();
  });
}
