import { readableFile, tokensOfFile, untilAborted } from '@gatehouse/agents';
import type { Connections } from '@gatehouse/connections';
import {
  AgentFailure,
  type Attachment,
  type Channel,
  ChannelFailure,
  type Entry,
  type EntryFile,
  type FileFault,
  type FileRef,
  filesIn,
  type Log,
  messageOf,
  type NewFile,
  type ReadableFile,
  type Transcriber,
  type UserEntry,
} from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import { Downloads, NothingToFetch, type Patience } from './downloads.js';
import { type Files, MEGABYTE, TooLarge } from './files.js';
import { attachmentId, safeName, secretId } from './names.js';

export interface Intake extends Omit<Patience, 'deadline'> {
  connection: string;
  /** When the turn runs out of time, by `performance.now()`. */
  endsAt: number;
  /** The transcriber is the folder's, and a workspace has it only along with the folder's model. */
  mayTranscribe: boolean;
}

/** A file that a tool gave, and whether it goes out with the reply. */
export type Given = { file: NewFile; sends: boolean };

/** What turns do with files: take in those that people sent, lend them to tools, and keep those that tools give. */
export class TurnFiles {
  private readonly downloads = new WeakMap<Channel, Downloads>();

  constructor(
    readonly files: Files,
    private readonly connections: Connections,
    private readonly transcribe: Transcriber | undefined,
    private readonly log: Log,
  ) {}

  /** Adds a message's files to its entry. One that cannot be had becomes a fault, and fails nothing. */
  async takeIn(entry: UserEntry, messageId: string, attachments: Attachment[], intake: Intake): Promise<void> {
    const { filesPerMessage } = this.files.config.limits;
    // The rest of the time is the agent's.
    const patience = { ...intake, deadline: (performance.now() + intake.endsAt) / 2 };
    const taken = await Promise.all(
      attachments
        .slice(0, filesPerMessage)
        .map((attachment, index) => this.take(attachmentId(messageId, index), attachment, patience)),
    );
    intake.abandon.throwIfAborted();

    const faults = taken.flatMap(({ fault }) => fault ?? []);
    const [extra] = attachments.slice(filesPerMessage);
    if (extra) faults.push({ name: safeName(extra.name), notice: 'filesTooMany' });
    entry.files = taken.flatMap(({ file }) => file ?? []);
    entry.fileFaults = faults;
    entry.text = [entry.text, ...taken.map(({ words }) => words)].filter((text) => text?.trim()).join('\n\n');
  }

  /** For a tool's `context.files`. */
  lend(entries: Entry[]): ReadableFile[] {
    const now = Date.now();
    return filesIn(entries)
      .filter(({ expiresAt }) => expiresAt > now)
      .map((file) => readableFile(file, this.files));
  }

  /** The tool has already run, so a file that cannot be kept is no failure: `problems` tells the model. */
  async keepGiven(given: Given[], abandon: AbortSignal): Promise<{ files: EntryFile[]; problems: string }> {
    const { filesPerMessage } = this.files.config.limits;
    const files: EntryFile[] = [];
    let problems = '';
    for (const { file, sends } of given.slice(0, filesPerMessage)) {
      try {
        const kept = this.entryFileOf(await untilAborted(abandon, this.files.keep(secretId(), file, file.stream())));
        files.push(sends ? { ...kept, sends } : kept);
      } catch (error) {
        abandon.throwIfAborted();
        this.log.warn({ error: messageOf(error) }, "A tool's file was not kept");
        problems += `\n[The file ${safeName(file.name)} is lost, and will not be sent: ${redact(messageOf(error))}]`;
      }
    }
    if (given.length > filesPerMessage) problems += `\n[Only the first ${filesPerMessage} files were kept.]`;
    return { files, problems };
  }

  private async take(
    id: string,
    attachment: Attachment,
    patience: Intake & Patience,
  ): Promise<{ file?: EntryFile; fault?: FileFault; words?: string }> {
    const { connection, abandon, deadline } = patience;
    const fault = (error: unknown, notice: FileFault['notice'], name = safeName(attachment.name, attachment.type)) => {
      const detail = error instanceof AgentFailure ? error.details.detail : undefined;
      if (!abandon.aborted) this.log.warn({ connection, error: messageOf(error), detail }, 'A file could not be used');
      return { name, notice };
    };

    let file: EntryFile;
    try {
      file = this.entryFileOf(await this.downloadsOf(connection).fetch(id, attachment, patience));
    } catch (error) {
      const maxBytes = error instanceof ChannelFailure && error.details.maxBytes;
      if (maxBytes) return { fault: { ...fault(error, 'fileTooLarge'), megabytes: Math.floor(maxBytes / MEGABYTE) } };
      if (error instanceof TooLarge) return { fault: fault(error, 'fileTooLarge') };
      return { fault: fault(error, error instanceof NothingToFetch ? 'fileUnreadable' : 'fileUnavailable') };
    }
    if (file.kind !== 'audio' || !this.transcribe || !patience.mayTranscribe) return { file };

    try {
      const overtime = AbortSignal.timeout(Math.max(0, Math.ceil(deadline - performance.now())));
      const words = (await this.transcribe(file, this.files, AbortSignal.any([abandon, overtime]))).trim();
      if (!words) throw new Error('the recording has no words');
      return { file: { ...file, used: true, transcribed: true }, words };
    } catch (error) {
      return { file, fault: fault(error, 'voiceUnclear', file.name) };
    }
  }

  private entryFileOf(file: FileRef): EntryFile {
    return { ...file, tokens: tokensOfFile(file, this.files.config.limits.fileTextCharacters) };
  }

  /** A connection is replaced when its settings change. An exposure has none, and its files are stored already. */
  private downloadsOf(name: string): Downloads {
    const channel = this.connections.get(name)?.channel;
    const downloads = (channel && this.downloads.get(channel)) ?? new Downloads(this.files, channel);
    if (channel) this.downloads.set(channel, downloads);
    return downloads;
  }
}
