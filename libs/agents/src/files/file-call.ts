import {
  AgentFailure,
  type Delta,
  type EntryFile,
  type FileKind,
  filesIn,
  type Log,
  messageOf,
  type ModelReply,
  type ModelRequest,
  pause,
  type Turn,
} from '@gatehouse/core';
import { showFiles } from './showing.js';

const STORE_RETRY_MS = 500;

export interface FileCall {
  call(request: ModelRequest): Promise<ModelReply>;
  takes: readonly FileKind[];
  textCharacters: number;
  log: Log;
}

/** Which files to leave out next. A refusal does not say which it means, so the least needed and most refused go first. */
function suspects(shown: EntryFile[], failure: AgentFailure, { history }: Turn): EntryFile[] {
  // This has been tried several times already.
  if (failure.details.retryable) return shown;
  const earlier = filesIn(history);
  const groups = [
    shown.filter((file) => earlier.includes(file)),
    shown.filter(({ kind }) => kind === 'pdf'),
    shown.filter(({ kind }) => kind === 'image'),
  ];
  return groups.find((group) => group.length > 0) ?? shown;
}

/** Reads the store for as long as NATS is away, which the turn's own time bounds. */
async function prepare(request: ModelRequest, wanted: EntryFile[], { textCharacters, log }: FileCall, { files }: Turn) {
  for (;;) {
    try {
      const all = filesIn(request.entries);
      const kept = await Promise.all(all.map((file) => files.has(file)));
      const expired = new Set(all.filter((_, index) => !kept[index]));
      const shown = wanted.filter((file) => !expired.has(file));
      return {
        shown,
        entries: await showFiles(request.entries, { files, shown: new Set(shown), expired, textCharacters }),
      };
    } catch (error) {
      log.debug({ error: messageOf(error) }, "A turn's files cannot be read yet");
      await pause(STORE_RETRY_MS, request.signal);
      request.signal.throwIfAborted();
    }
  }
}

/** Calls a model with the files that it takes. If it fails with them and answers without, it is not shown them again. */
export async function callWithFiles(request: ModelRequest, turn: Turn, options: FileCall): Promise<ModelReply> {
  const wanted = filesIn(request.entries).filter(({ kind, refused }) => options.takes.includes(kind) && !refused);
  const leftOut: EntryFile[] = [];
  let hasOutput = false;
  const onDelta = (delta: Delta) => {
    hasOutput = true;
    request.onDelta(delta);
  };
  for (;;) {
    const { shown, entries } = await prepare(
      request,
      wanted.filter((file) => !leftOut.includes(file)),
      options,
      turn,
    );
    try {
      const reply = await options.call({ ...request, entries, files: turn.files, onDelta });
      for (const file of shown) file.used = true;
      for (const file of leftOut) file.refused = true;
      return reply;
    } catch (error) {
      if (!(error instanceof AgentFailure) || hasOutput || shown.length === 0 || request.signal.aborted) throw error;
      options.log.warn(
        { error: error.message, detail: error.details.detail },
        'The model failed on a request with files; trying with fewer. "takes" in its settings says which it is sent',
      );
      leftOut.push(...suspects(shown, error, turn));
    }
  }
}
