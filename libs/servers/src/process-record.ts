import { statSync } from 'node:fs';
import { isAlive, type ProcessId } from './processes.js';

/** A process, as written down in the folder that it works on. */
export interface ProcessRecord extends ProcessId {
  /** A copy of a running bot's folder holds the same records, but those processes are not the copy's. */
  folderInode: string;
}

export function recordOf(id: ProcessId, folder: string): ProcessRecord {
  return { ...id, folderInode: inodeOf(folder) };
}

export function worksOn(record: ProcessRecord, folder: string): boolean {
  return record.folderInode === inodeOf(folder) && isAlive(record);
}

function inodeOf(folder: string): string {
  const { dev, ino } = statSync(folder, { bigint: true });
  return `${dev}:${ino}`;
}
