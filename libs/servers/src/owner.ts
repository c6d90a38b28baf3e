import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '@gatehouse/core';
import { moveIntoPlace, namesIn, readJson, writePrivate } from './files.js';
import { type ProcessRecord, recordOf, worksOn } from './process-record.js';
import { identify } from './processes.js';
import type { ServerUrls } from './server.js';

interface Claim extends ProcessRecord {
  urls?: Partial<ServerUrls>;
}

export interface Ownership {
  publish(urls: Partial<ServerUrls>): void;
  release(): void;
}

/**
 * The lock is a folder with one claim in it. A rename replaces only an empty folder, and a dead claim is removed by
 * its own unique name, so of any number of contenders exactly one wins.
 */
export function takeOwnership(dataDir: string): Ownership {
  const self = identify(process.pid);
  if (!self) throw new SetupError('Gatehouse cannot see its own process, so it cannot run servers. Mount /proc.');
  const claim = recordOf(self, dataDir);
  const name = `${randomUUID()}.json`;
  const draft = mkdtempSync(`${lockOf(dataDir)}-`);
  try {
    writePrivate(join(draft, name), JSON.stringify(claim));
    while (!moveIntoPlace(draft, lockOf(dataDir))) removeDeadClaims(dataDir);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  const file = join(lockOf(dataDir), name);
  return {
    publish: (urls) => writePrivate(file, JSON.stringify({ ...claim, urls })),
    release: () => rmSync(file, { force: true }),
  };
}

/** The servers that a live owner runs in this folder. Undefined when there is none, or it is still starting them. */
export async function runningServers(dataDir: string): Promise<Partial<ServerUrls> | undefined> {
  return claimFiles(dataDir)
    .map((file) => liveClaim(file, dataDir)?.urls)
    .find(Boolean);
}

function removeDeadClaims(dataDir: string): void {
  for (const file of claimFiles(dataDir)) {
    const owner = liveClaim(file, dataDir);
    if (owner) {
      throw new SetupError(
        `Gatehouse is already running on ${dataDir}, as process ${owner.pid}. Stop it first, or use another folder.`,
      );
    }
    rmSync(file, { force: true });
  }
}

function liveClaim(file: string, dataDir: string): Claim | undefined {
  const claim = readJson<Claim>(file);
  return claim && worksOn(claim, dataDir) ? claim : undefined;
}

function claimFiles(dataDir: string): string[] {
  // Sorted, so that a live claim is met before the draft of its next version.
  const names = namesIn(lockOf(dataDir)).sort();
  return names.map((name) => join(lockOf(dataDir), name));
}

function lockOf(dataDir: string): string {
  return join(dataDir, 'owner');
}
