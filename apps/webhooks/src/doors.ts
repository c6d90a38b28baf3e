import { Bus } from '@gatehouse/bus';
import { type Connection, Connections } from '@gatehouse/connections';
import type { Webhook, WebhookRequest } from '@gatehouse/core';
import { bodyOf, Refused } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';

// Our answer must be back before the platform gives up.
const TIME_TO_ANSWER_MS = 1000;

export interface Door {
  connection: Connection;
  webhook: Webhook;
}

const servesPrograms = ({ connection }: Door) => connection.config.channelType.descriptor.servesPrograms;

/** The connections that platforms post to. */
@Injectable()
export class Doors implements OnApplicationBootstrap {
  private readonly byName = new Map<string, Door>();
  private readonly firstByType = new Map<string, Door>();
  private readonly reported = new Map<string, string | undefined>();

  constructor(
    connections: Connections,
    private readonly bus: Bus,
    private readonly store: Store,
  ) {
    for (const connection of connections.all()) {
      const { webhook } = connection.channel;
      if (!webhook) continue;
      const door = { connection, webhook };
      this.byName.set(connection.name, door);
      if (!this.firstByType.has(connection.config.type)) this.firstByType.set(connection.config.type, door);
    }
  }

  onApplicationBootstrap(): void {
    for (const { connection } of this.byName.values()) this.isSetUp(connection);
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

  /** Reads a request only once its signature holds, and spends its nonce only once it has been read. */
  async admit<T>(
    { connection, webhook }: Door,
    request: FastifyRequest,
    read: (signed: WebhookRequest) => T,
  ): Promise<T> {
    if (!this.isSetUp(connection))
      throw new Refused(401, 'This connection lacks a secret. "gatehouse status" says which.');
    const signed = { headers: request.headers, body: bodyOf(request) };
    const proof = webhook.verify(signed);
    if (!proof) throw new Refused(401, 'The signature is missing, wrong or out of date.');
    const content = read(signed);
    if (proof === true) return content;
    const isFresh = await this.store.nonces.spend(connection.name, proof).catch(() => {
      throw new Refused(503, 'The request could not be stored. Sign it anew and send it again.');
    });
    if (!isFresh) throw new Refused(401, 'This nonce has been used.');
    return content;
  }

  /** Of these connections, the one that serves programs and whose signature the request bears, or else the first. */
  signedBy(names: string[], request: FastifyRequest): Door | undefined {
    const doors = names.flatMap((name) => this.byName.get(name) ?? []).filter(servesPrograms);
    const signed = { headers: request.headers, body: bodyOf(request) };
    const verified = doors.filter(({ connection, webhook }) => !connection.unsetSecret && webhook.verify(signed));
    return verified.find(({ connection }) => connection.config.credentials.size > 0) ?? verified[0] ?? doors[0];
  }

  /** The platform hears "received" only once the broker has the events. */
  async receive(door: Door, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { events, answer } = await this.admit(door, request, (signed) => door.webhook.parse(signed));
    await this.bus.publish(door.connection.envelopesOf(events), door.webhook.patienceMs - TIME_TO_ANSWER_MS);
    void reply
      .code(answer.status)
      .headers(answer.headers ?? {})
      .send(answer.body);
  }

  private isSetUp({ name, unsetSecret, log }: Connection): boolean {
    if (!this.reported.has(name) || this.reported.get(name) !== unsetSecret) {
      this.reported.set(name, unsetSecret);
      this.store.connectionStates.reportIntake(name, unsetSecret ? 'error' : 'connected', unsetSecret);
      if (unsetSecret) log.error({}, `This connection is stopped. ${unsetSecret}`);
    }
    return !unsetSecret;
  }
}
