import type { AgentConfig } from '@gatehouse/config';
import {
  codeSpan,
  type Entry,
  type FileFault,
  type FileRef,
  filesIn,
  type Notice,
  noticeOf,
  type UserEntry,
} from '@gatehouse/core';

/** One notice for each cause, naming its files. */
export function noticesOf(faults: FileFault[], { notices, limits }: AgentConfig): Notice[] {
  return Array.from(
    Map.groupBy(faults, ({ notice }) => notice),
    ([notice, group]) =>
      noticeOf(notices, notice, {
        files: [...new Set(group.map(({ name }) => codeSpan(name)))].join(', '),
        megabytes: group[0]?.megabytes ?? limits.fileMegabytes,
        count: limits.filesPerMessage,
      }),
  );
}

function faultsOf({ files = [], fileFaults = [] }: UserEntry): FileFault[] {
  const unread = files.filter(({ name, used }) => !used && !fileFaults.some((fault) => fault.name === name));
  return [
    ...fileFaults,
    ...unread.map(({ name, kind }): FileFault => ({
      name,
      notice: kind === 'audio' ? 'voiceUnheard' : 'fileUnreadable',
    })),
  ];
}

/** What goes out with a turn's answer: the files that its tools gave, and word of those that it could not use. */
export interface FileEnding {
  files?: FileRef[];
  notices: Notice[];
}

/** Nothing for a turn with no file. */
export function fileEndingOf(transcript: Entry[], config: AgentConfig): FileEnding | undefined {
  if (!transcript.some((entry) => 'files' in entry)) return undefined;
  const faults = transcript.flatMap((entry) => (entry.role === 'user' ? faultsOf(entry) : []));
  const given = filesIn(transcript).filter(({ sends }) => sends);
  // A later file is more likely the finished one.
  const dropped = given.splice(0, Math.max(0, given.length - config.limits.filesPerMessage));
  faults.push(...dropped.map(({ name }): FileFault => ({ name, notice: 'filesNotSent' })));
  const files = given.map(({ id, name, type, kind, size, expiresAt }) => ({ id, name, type, kind, size, expiresAt }));
  return { files: files.length > 0 ? files : undefined, notices: noticesOf(faults, config) };
}
