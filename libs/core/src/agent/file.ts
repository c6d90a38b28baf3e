import type { NoticeName } from '../notices.js';

/** By a file's content. An `image` is one of the four formats that models take. */
export type FileKind = 'image' | 'pdf' | 'audio' | 'text' | 'other';

/** A file in the object store. This is all that Postgres holds of it. */
export type FileRef = {
  id: string;
  name: string;
  type: string;
  kind: FileKind;
  size: number;
  /** In epoch milliseconds. */
  expiresAt: number;
};

/** A file in a transcript, and what became of it. */
export type EntryFile = FileRef & {
  /** What it counts for in the history window. */
  tokens: number;
  /** The agent or a tool has read it, so its sender need not be told that nobody could. */
  used?: true;
  /** Its words are in the entry's text. */
  transcribed?: true;
  /** The model refused it, and is not shown it again. */
  refused?: true;
  /** Of a tool's file: it goes out with the reply. */
  sends?: true;
};

/** A file that was sent to us and could not be used, with the notice that says why. `megabytes` is the platform's own limit. */
export type FileFault = { name: string; notice: NoticeName; megabytes?: number };

export interface FileReader {
  /** False once it has expired. */
  has(file: FileRef): Promise<boolean>;
  /** Holds only the piece that is being read. */
  open(file: FileRef): AsyncIterable<Uint8Array>;
}

/** A file as tools and agents in code get it. */
export interface ReadableFile extends Pick<FileRef, 'name' | 'type' | 'kind' | 'size'> {
  stream(): AsyncIterable<Uint8Array>;
  bytes(): Promise<Buffer>;
  text(): Promise<string>;
}

/** A file that a tool gives. The standard `File` is one, and so is a `ReadableFile`. */
export interface NewFile {
  name?: string;
  type?: string;
  stream(): AsyncIterable<Uint8Array>;
}

/** Gives the words of a recording, or fails with an `AgentFailure`. */
export type Transcriber = (file: EntryFile, files: FileReader, signal: AbortSignal) => Promise<string>;
