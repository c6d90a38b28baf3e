import type { ServerResponse } from 'node:http';

/** The daemon's events with `--receive-mode=on-connection`: they wait for a listener, and are then gone. */
export class EventStream {
  readonly listeners = new Set<ServerResponse>();
  private readonly waiting: { data: string; written: (written: boolean) => void }[] = [];

  open(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    this.listeners.add(response);
    response.on('close', () => this.listeners.delete(response));
    this.handOut();
  }

  /** Resolves once it is written to every listener. */
  push(data: string): Promise<boolean> {
    return new Promise((written) => {
      this.waiting.push({ data, written });
      this.handOut();
    });
  }

  write(bytes: string | Uint8Array): void {
    for (const listener of this.listeners) listener.write(bytes);
  }

  abandon(): void {
    for (const { written } of this.waiting.splice(0)) written(false);
  }

  private handOut(): void {
    if (this.listeners.size === 0) return;
    for (const { data, written } of this.waiting.splice(0)) {
      this.write(`event:receive\ndata:${data}\n\n`);
      written(true);
    }
  }
}
