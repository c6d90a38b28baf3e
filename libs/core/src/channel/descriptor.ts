import type { z } from 'zod';

/** A value kept out of the bot's folder. A connection names it by `<id>EnvVar` or `<id>File`. */
export interface CredentialField {
  id: string;
  label: string;
  /** Where to get it. */
  hint: string;
  /** Secret values are masked in prompts and removed from logs. */
  secret: boolean;
  /** The variable that `gatehouse add` proposes. */
  usualEnvVar: string;
  optional?: boolean;
  /** How every such value starts, and what to say of one that does not. */
  expectedPrefix?: string;
  prefixError?: string;
}

/** What the rest of Gatehouse knows about a platform. Validation, `add` and the editor's schema come from it. */
export interface ChannelDescriptor<Shape extends z.ZodRawShape = z.ZodRawShape> {
  displayName: string;
  credentials: CredentialField[];
  /** The keys of this type, besides its credentials and the keys that every connection has. */
  settings: z.ZodObject<Shape>;
  /** Faults that no one key shows, such as two that go together. `has` tells whether a credential is named. */
  check?(
    settings: Record<string, unknown>,
    has: (credential: string) => boolean,
  ): { key: string; problem: string; fix: string }[];
  /** Optional settings and credentials that `gatehouse add` asks for all the same. */
  asksFor?: string[];
  /** What a sender looks like in `allowFrom`. */
  sender: { pattern: RegExp; hint: string };
  /** What `Sender.vouched` may hold, for `allowFrom`. */
  vouches?: { pattern: RegExp; hint: string };
  /** What `chat` looks like in an address such as `sendTo`. Present where the channel has `addressOf`. */
  chat?: {
    pattern: RegExp;
    hint: string;
    /** The direct chat with a sender, where their id is enough to write to them. */
    directWith?(senderId: string): string;
  };
  /** What an operator does on the platform, in order. */
  setupSteps: string[];
  /** Where they do it. */
  consoleUrl?: string;
  /** What becomes of a message that is sent while Gatehouse is down, in one short sentence for the manual. */
  whileDown?: string;
  /** For each sender. It ends a loop with an auto-responder, where nothing marks a bot or replies cost money. */
  messagesPerHour?: number;
  /** How the keys of its notes about people start. Erasing someone deletes those of them that name the person. */
  personalNotes?: string[];
  /** Programs call it at `/gateways/<name>/events`, and read its replies at `/gateways/<name>/replies`. */
  servesPrograms?: boolean;
  /** Whoever holds its secret is let in and decides requests. The sender ids that they give are only labels. */
  trustsSecretHolder?: boolean;
  /** `gatehouse up` asks for decisions in its terminal. */
  asksInTerminal?: boolean;
}
