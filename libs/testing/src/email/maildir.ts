import { mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { giveToDovecot } from './dovecot.js';

/** The inbox on disk, which is filled as a delivery agent fills it. */
export class Maildir {
  #mails = 0;
  #uidValidity = 1000;

  constructor(private readonly path: string) {
    this.recreate();
  }

  /** An empty inbox with a new UIDVALIDITY, whose UIDs start again at 1. */
  recreate(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 5 });
    for (const name of ['', 'tmp', 'new', 'cur']) {
      mkdirSync(join(this.path, name), { recursive: true });
      giveToDovecot(join(this.path, name));
    }
    this.#write('dovecot-uidlist', `3 V${++this.#uidValidity} N1\n`);
  }

  /** Gives the mail's name. Dovecot numbers new mail in the order of the names. */
  add(source: string | Buffer, arrivedAt = new Date()): string {
    const name = `${1_000_000_000 + ++this.#mails}.mail`;
    const draft = this.#write(join('tmp', name), source);
    utimesSync(draft, arrivedAt, arrivedAt);
    renameSync(draft, join(this.path, 'new', name));
    return name;
  }

  isSeen(name: string): boolean {
    return readdirSync(join(this.path, 'cur')).some((file) => file.startsWith(name) && /:2,.*S/.test(file));
  }

  #write(name: string, content: string | Buffer): string {
    const file = join(this.path, name);
    writeFileSync(file, content);
    giveToDovecot(file);
    return file;
  }
}
