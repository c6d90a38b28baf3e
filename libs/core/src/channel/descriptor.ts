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
}

/** What the rest of Gatehouse knows about a platform. Validation, `add` and the editor's schema come from it. */
export interface ChannelDescriptor<Shape extends z.ZodRawShape = z.ZodRawShape> {
  displayName: string;
  credentials: CredentialField[];
  /** The keys of this type, besides its credentials and the keys that every connection has. */
  settings: z.ZodObject<Shape>;
  /** What a sender looks like in `allowFrom`. */
  sender: { pattern: RegExp; hint: string };
  /** What `chat` looks like in an address such as `sendTo`. Present where the channel has `addressOf`. */
  chat?: { pattern: RegExp; hint: string };
  /** What an operator does on the platform, in order. */
  setupSteps: string[];
  /** Programs call it at `/gateways/<name>/events`, and read its replies at `/gateways/<name>/replies`. */
  servesPrograms?: boolean;
  /** Whoever holds its secret is let in and decides requests. The sender ids that they give are only labels. */
  trustsSecretHolder?: boolean;
  /** `gatehouse up` asks for decisions in its terminal. */
  asksInTerminal?: boolean;
}
