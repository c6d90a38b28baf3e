import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import type { Certificate } from './certificate.js';

/** Stands before Dovecot as a provider's front end does. It ends TLS, and lets a test watch and disturb the traffic. */
export class ImapFront {
  /** What clients have sent, a chunk each. */
  readonly commands: string[] = [];
  bytesServed = 0;
  /** Keeps the news of new mail from a client in IDLE. */
  isIdleDeaf = false;
  /** The link is cut in place of each command that matches. */
  cutsAt?: RegExp;
  onCommand?: (command: string) => void;
  readonly #clients = new Set<Socket>();
  readonly #server;

  constructor(
    private readonly dovecotPort: number,
    certificate?: Certificate,
  ) {
    const serve = (client: Socket) => this.#serve(client);
    this.#server = certificate ? createTlsServer(certificate, serve) : createServer(serve);
  }

  get openConnections(): number {
    return this.#clients.size;
  }

  async listen(): Promise<number> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  cut(): void {
    for (const client of this.#clients) client.destroy();
  }

  close(): void {
    this.#server.close();
    this.cut();
  }

  #serve(client: Socket): void {
    const dovecot = connect({ host: '127.0.0.1', port: this.dovecotPort, noDelay: true });
    let isIdle = false;
    this.#clients.add(client.setNoDelay());
    client.on('data', (chunk: Buffer) => {
      const command = chunk.toString();
      if (this.cutsAt?.test(command)) return void client.destroy();
      isIdle = command.endsWith(' IDLE\r\n');
      this.commands.push(command);
      this.onCommand?.(command);
      dovecot.write(chunk);
    });
    dovecot.on('data', (chunk: Buffer) => {
      this.bytesServed += chunk.length;
      client.write(isIdle && this.isIdleDeaf ? chunk.toString().replace(/^\* \d+ EXISTS\r\n/gm, '') : chunk);
    });
    dovecot.on('error', () => undefined).on('close', () => client.end());
    client
      .on('error', () => undefined)
      .on('close', () => {
        this.#clients.delete(client);
        dovecot.destroy();
      });
  }
}
