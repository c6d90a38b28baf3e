import { Bus } from '@gatehouse/bus';
import { type Connection, Connections } from '@gatehouse/connections';
import {
  DEFAULT_WORKSPACE,
  type Proof,
  type Webhook,
  type WebhookAnswer,
  type WebhookRequest,
  workspaceOf,
} from '@gatehouse/core';
import { Files } from '@gatehouse/files';
import { bodyOf, checkHost, Refused } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';

// Our answer must be back before the platform gives up.
const TIME_TO_ANSWER_MS = 1000;
const LOOK_AT_SECRETS_EVERY_MS = 5000;

export interface Door {
  connection: Connection;
  webhook: Webhook;
}

const servesPrograms = ({ connection }: Door) => connection.config.channelType.descriptor.servesPrograms;
const isUnsigned = (door: Door) => servesPrograms(door) && door.connection.config.credentials.size === 0;

const webhookRequestOf = (request: FastifyRequest): WebhookRequest => ({
  url: `http://${request.headers.host}${request.url}`,
  headers: request.headers,
  body: bodyOf(request),
});

function send(reply: FastifyReply, { status, headers = {}, body }: WebhookAnswer): void {
  void reply.code(status).headers(headers).send(body);
}

/** The connections that platforms post to. */
@Injectable()
export class Doors implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly byName = new Map<string, Door>();
  private readonly firstByType = new Map<string, Door>();
  private readonly reported = new WeakMap<Connection, string | undefined>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly connections: Connections,
    private readonly bus: Bus,
    private readonly store: Store,
    private readonly files: Files,
  ) {}

  onApplicationBootstrap(): void {
    this.connections.watch(() => {
      this.byName.clear();
      this.firstByType.clear();
      for (const connection of this.connections.all()) this.open(connection);
    });
    // A replaced secret passes for a while after the change is seen, so a quiet connection must see it too.
    this.timer = setInterval(() => {
      for (const { connection } of this.byName.values()) this.isSetUp(connection);
    }, LOOK_AT_SECRETS_EVERY_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private open(connection: Connection): void {
    const { name, channel, config } = connection;
    if (!channel.webhook) return;
    const door = { connection, webhook: channel.webhook };
    this.byName.set(name, door);
    if (workspaceOf(name) === DEFAULT_WORKSPACE && !this.firstByType.has(config.type))
      this.firstByType.set(config.type, door);
    this.isSetUp(connection);
  }

  /** With no name, the first of its type. */
  ofType(type: string, name?: string): Door {
    const door = name === undefined ? this.firstByType.get(type) : this.byName.get(name);
    if (door?.connection.config.type !== type) throw new Refused(404, 'There is no such connection.');
    return door;
  }

  /** A type's name stands for its first connection, unless a connection has that name. */
  forPrograms(name: string): Door {
    const door = this.byName.get(name) ?? this.firstByType.get(name);
    if (!door || !servesPrograms(door)) throw new Refused(404, 'There is no such gateway.');
    return door;
  }

  /** The doors that a request to this one is for. */
  sharing(door: Door): Door[] {
    const { type, name } = door.connection.config;
    return door.webhook.shared
      ? [...this.byName.values()].filter(
          ({ connection }) => connection.config.type === type && workspaceOf(connection.name) === workspaceOf(name),
        )
      : [door];
  }

  /** Of these connections, the one that serves programs and whose signature the request bears, or else the first. */
  async signedBy(names: string[], request: FastifyRequest): Promise<Door | undefined> {
    const doors = names.flatMap((name) => this.byName.get(name) ?? []).filter(servesPrograms);
    const verified = (await this.proofsOf(doors, webhookRequestOf(request))).map(({ door }) => door);
    return verified.find((door) => !isUnsigned(door)) ?? verified[0] ?? doors[0];
  }

  /** Reads a request only once its signature holds, and spends its nonce only once it has been read. */
  async admit<T>(
    doors: Door[],
    request: FastifyRequest,
    read: (signed: WebhookRequest, door: Door) => T | Promise<T>,
  ): Promise<[T, ...T[]]> {
    checkHost({ public: doors.some(isUnsigned) }, request, 'A connection with no secret is called as localhost.');
    const signed = webhookRequestOf(request);
    const contents = [];
    for (const { door, proof } of await this.proofsOf(doors, signed)) {
      contents.push(await read(signed, door));
      if (proof !== true) await this.spend(door, proof);
    }
    if (contents.length > 0) return contents as [T, ...T[]];
    if (doors.some(({ connection }) => this.isSetUp(connection)))
      throw new Refused(401, 'The signature is missing, wrong or out of date.');
    throw new Refused(401, 'This connection lacks a secret. "gatehouse status" says which.');
  }

  /** The platform hears "received" only once the broker has the events. */
  async receive(door: Door, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const deadline = performance.now() + door.webhook.patienceMs - TIME_TO_ANSWER_MS;
    const parsed = await this.admit(this.sharing(door), request, async (signed, { connection, webhook }) => {
      const { events, answer } = await webhook.parse(signed);
      return { connection, events, answer };
    });
    const envelopes = parsed.flatMap(({ connection, events }) => connection.envelopesOf(events));
    await this.files.keepInline(envelopes);
    await this.bus.publish(envelopes, Math.max(deadline - performance.now(), TIME_TO_ANSWER_MS));
    for (const { connection, events } of parsed)
      if (events.length > 0) this.store.connectionStates.reportEvent(connection.name);
    send(reply, parsed[0].answer);
  }

  handshake(door: Door, request: FastifyRequest, reply: FastifyReply): void {
    const answers = this.sharing(door)
      .filter(({ connection }) => this.isSetUp(connection))
      .flatMap(({ webhook }) => webhook.handshake?.(webhookRequestOf(request)) ?? []);
    const answer = answers.find(({ status }) => status < 300) ?? answers[0];
    if (!answer) throw new Refused(door.webhook.handshake ? 403 : 405, 'This route takes signed POST requests.');
    send(reply.header('x-content-type-options', 'nosniff'), answer);
  }

  private async proofsOf(doors: Door[], signed: WebhookRequest) {
    const proofs = [];
    for (const door of doors) {
      const proof = this.isSetUp(door.connection) && (await door.connection.verify(signed));
      if (proof) proofs.push({ door, proof });
    }
    return proofs;
  }

  private async spend({ connection }: Door, nonce: Exclude<Proof, boolean>): Promise<void> {
    const isFresh = await this.store.nonces.spend(connection.name, nonce).catch(() => {
      throw new Refused(503, 'The request could not be stored. Sign it anew and send it again.');
    });
    if (!isFresh) throw new Refused(401, 'This nonce has been used.');
  }

  private isSetUp(connection: Connection): boolean {
    const { name, secretFault, log } = connection;
    if (!this.reported.has(connection) || this.reported.get(connection) !== secretFault) {
      this.reported.set(connection, secretFault);
      this.store.connectionStates.reportIntake(name, secretFault ? 'error' : 'connected', secretFault);
      if (secretFault) log.error({}, `This connection is stopped. ${secretFault}`);
    }
    return !secretFault;
  }
}
