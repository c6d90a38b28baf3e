import type { ServerResponse } from 'node:http';
import type { FakeFile } from '../fake-platform.js';
import { jsonIn, type Params, Refusal } from './refusal.js';
import type { Workspace } from './workspace.js';

/** The `files` methods, and the host that keeps the bytes. */
export class Files {
  private readonly stored = new Map<string, FakeFile & { length: number }>();

  constructor(private readonly workspace: Workspace) {}

  /** As a message names it. */
  attach(file: FakeFile, origin: string) {
    return this.info({ file: this.add(file, file.bytes.length) }, origin).file;
  }

  info({ file: id = '' }: Params, origin: string) {
    const file = this.stored.get(id);
    if (!file) throw new Refusal('file_not_found');
    const { name, type: mimetype, length: size } = file;
    return { file: { id, name, mimetype, size, mode: 'hosted', url_private: `${origin}/files-pri/${id}` } };
  }

  getUploadUrl({ filename: name, length }: Params, origin: string) {
    if (!name || !(Number(length) > 0)) throw new Refusal('invalid_arguments');
    const id = this.add({ name, type: 'application/octet-stream', bytes: Buffer.alloc(0) }, Number(length));
    return { file_id: id, upload_url: `${origin}/upload/${id}` };
  }

  receive(id: string, bytes: Buffer, response: ServerResponse): void {
    const file = this.stored.get(id);
    if (file?.length === bytes.length) file.bytes = bytes;
    response.writeHead(file?.bytes === bytes ? 200 : 400).end();
  }

  complete({ files: given, channel_id: channel, thread_ts }: Params) {
    const files = jsonIn<{ id: string }[]>(given) ?? [];
    if (!files.every(({ id }) => this.stored.get(id)?.bytes.length)) throw new Refusal('file_not_found');
    this.workspace.add({ channel, thread_ts }, { files });
    return { files };
  }

  serve(id: string, mayRead: boolean, response: ServerResponse): void {
    const file = this.stored.get(id);
    if (!mayRead) response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end('<h1>Sign in</h1>');
    else response.writeHead(file ? 200 : 404, { 'content-type': file?.type ?? 'text/plain' }).end(file?.bytes);
  }

  shown(thread: number): FakeFile[] {
    return this.workspace
      .entriesIn(thread)
      .flatMap(({ message }) => (message.bot_id ? ((message.files ?? []) as { id: string }[]) : []))
      .flatMap(({ id }) => this.stored.get(id) ?? []);
  }

  private add(file: FakeFile, length: number): string {
    const id = `F${String(this.stored.size + 1).padStart(8, '0')}`;
    this.stored.set(id, { ...file, length });
    return id;
  }
}
