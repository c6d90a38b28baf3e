import { randomUUID } from 'node:crypto';
import type { FakeFile } from '../fake-platform.js';
import { APP_ID, type Guild, type Message, type MessageBody, person, type Room } from './guild.js';
import { Refusal } from './refusal.js';

const EPHEMERAL = 1 << 6;

export interface Callback {
  type: number;
  data?: { flags?: number };
}

interface Interaction {
  room: Room;
  callback?: Callback;
  /** What only the sender sees, which is in no history. */
  hidden: Room;
  original?: Message;
}

/** Button presses and commands, and the answers to them. */
export class Interactions {
  readonly #byToken = new Map<string, Interaction>();
  /** As after 3 s with no callback, or 15 minutes. Tests set it, so that none depends on speed. */
  haveExpired = false;

  constructor(private readonly guild: Guild) {}

  get callbacks(): Callback[] {
    return [...this.#byToken.values()].flatMap(({ callback }) => callback ?? []);
  }

  get privateTexts(): string[] {
    return [...this.#byToken.values()].flatMap(({ hidden }) => hidden.messages.map(({ content }) => content));
  }

  create(room: Room, from: number | undefined, fields: object): object {
    const token = randomUUID();
    this.#byToken.set(token, { room, hidden: { ...room, messages: [] } });
    const user = person(from);
    const sender = room.guild_id ? { guild_id: room.guild_id, member: { user, roles: [] } } : { user };
    return {
      id: this.guild.nextId(),
      application_id: APP_ID,
      token,
      channel: this.guild.describe(room),
      ...sender,
      ...fields,
    };
  }

  answer(token: string, callback: Callback): void {
    const interaction = this.#byToken.get(token);
    if (!interaction || this.haveExpired) throw new Refusal(404, 10062, 'Unknown interaction');
    if (interaction.callback) throw new Refusal(400, 40060, 'Interaction has already been acknowledged.');
    interaction.callback = callback;
    if (callback.type === 5) interaction.original = this.guild.write(roomFor(interaction, callback.data?.flags), {});
  }

  followUp(token: string, body: MessageBody, files: FakeFile[]): Message {
    return this.guild.post(roomFor(this.#answered(token), body.flags), body, files).message;
  }

  edit(token: string, messageId: string, body: MessageBody): Message {
    const { original, hidden } = this.#answered(token);
    const message = messageId === '@original' ? original : hidden.messages.find(({ id }) => id === messageId);
    if (!message) throw new Refusal(404, 10008, 'Unknown Message');
    return this.guild.edit(message, body);
  }

  #answered(token: string): Interaction {
    const interaction = this.#byToken.get(token);
    if (!interaction?.callback) throw new Refusal(404, 10015, 'Unknown Webhook');
    if (this.haveExpired) throw new Refusal(401, 50027, 'Invalid Webhook Token');
    return interaction;
  }
}

const roomFor = ({ room, hidden }: Interaction, flags = 0) => (flags & EPHEMERAL ? hidden : room);
