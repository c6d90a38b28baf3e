import type { ChannelDescriptor } from '@gatehouse/core';
import { z } from 'zod';
import { fixesDomain, isWildcard } from '../allow-from.js';
import { sessionSchema } from './agent.js';
import { addFault, checkSecretKeys, despiteOtherFaults, schemaKey, secretKeys } from './values.js';

const RESERVED_PATHS = ['/healthz', '/readyz', '/webhooks', '/gateways', '/interactions', '/console', '/open'];

const exposurePath = z
  .string()
  .refine((path) => /^(\/[\w~-][\w.~-]*)+$/.test(path), {
    error: 'This is not a usable path.',
    params: { fix: 'Start with a slash and end without one, such as "/agent". Use letters, digits and . _ ~ -' },
  })
  .refine((path) => !RESERVED_PATHS.some((reserved) => `${path}/`.startsWith(`${reserved}/`)), {
    error: 'Gatehouse serves this path itself.',
    params: { fix: `Choose one outside ${RESERVED_PATHS.join(', ')}.` },
  });

const hostName = z.string().refine((host) => URL.parse(`http://${host}`)?.hostname === host && !host.includes('*'), {
  error: 'This is not the name of a host.',
  params: { fix: 'Write it in lower case with no scheme or port, such as "bot.example.com".' },
});

function quotaSchema(forWhom: string) {
  const limit = z.int().positive().optional().describe(forWhom);
  const daily = (what: string) =>
    z
      .union([z.int().positive(), z.literal(false)])
      .optional()
      .describe(`${what}, in a day of UTC. false for no limit`);
  const limits = z.strictObject({
    messagesPerMinute: limit,
    messagesPerHour: limit,
    tokensPerSenderPerDay: daily("The model's tokens for one sender"),
    tokensPerDay: daily("The model's tokens for all senders"),
    sendsPerDay: daily('Messages sent to the platform'),
  });
  return z.union([z.literal(false), limits], {
    error: 'Write false, or an object such as {"messagesPerMinute": 20}.',
  });
}

/** What every kind of exposure has. */
export const exposureKeys = {
  ...schemaKey,
  exposes: z.enum(['agent', 'mcp', 'webui']),
  path: exposurePath,
  allowedHosts: z.array(hostName).optional().describe('The host names that callers use, besides localhost'),
  ...secretKeys('apiKey', 'the key that callers must send'),
  public: z.boolean().default(false).describe('Open to everyone, with no key'),
  quota: quotaSchema('For all callers together').optional().describe('Not for "mcp": limits on use, or false for none'),
  gatewaySession: sessionSchema.optional(),
};

export function checkAccess(exposure: Record<string, unknown>, context: z.RefinementCtx): void {
  checkSecretKeys(exposure, context, 'apiKey');
  if (exposure.public === true && (exposure.apiKeyEnvVar ?? exposure.apiKeyFile) !== undefined) {
    addFault(context, 'public', 'A public exposure checks no key, but one is named.', 'Remove "public" or the key.');
  }
}

export const exposureSchema = z
  .strictObject({
    ...exposureKeys,
    target: z.string().min(1).optional().describe('For "mcp": the name of the entry in mcp/ to serve'),
  })
  .superRefine((exposure, context) => {
    checkAccess(exposure, context);
    for (const key of exposure.exposes === 'mcp' ? (['gatewaySession', 'quota'] as const) : (['target'] as const)) {
      if (exposure[key] !== undefined) addFault(context, key, 'This kind of exposure has no such key.', 'Remove it.');
    }
  }, despiteOtherFaults);

function commonKeys({ sender, vouches, servesPrograms }: ChannelDescriptor) {
  const allowed = z
    .union([z.string(), z.int()], { error: 'Write the id in quotes.' })
    .refine(
      (entry) => isWildcard(String(entry)) || [sender, vouches].some((form) => form?.pattern.test(String(entry))),
      {
        error: 'This names no sender.',
        params: {
          fix: `Write "*" for everyone, a pattern with *, or: ${[sender.hint, vouches?.hint].filter(Boolean).join('; or ')}`,
        },
      },
    )
    .refine((entry) => servesPrograms || !/\*.*@|@.*\*/.test(String(entry)) || fixesDomain(String(entry)), {
      error: 'Anyone could get an address that fits this pattern.',
      params: { fix: 'Spell out the domain, as in "*@example.com" or "*@*.example.com".' },
    });
  return {
    ...schemaKey,
    allowFrom: z.array(allowed).default([]).describe('Who may talk to the agent. Nobody, until named'),
    audience: z
      .enum(['public', 'staff'])
      .optional()
      .describe('Who reads along. "public" hides what is internal, and has tighter quotas'),
    quota: quotaSchema('For each sender').optional().describe('Limits on use, or false for none'),
    pacing: z.boolean().default(true).describe("Keep sends under the platform's rate limits"),
    liveReplies: z.boolean().default(true).describe('Show typing and a growing reply, where the platform can'),
    requireMention: z.boolean().default(true).describe('In groups, answer only when addressed'),
    gatewaySession: sessionSchema.optional(),
  };
}

export type ConnectionEntry = z.output<z.ZodObject<ReturnType<typeof commonKeys>>> & Record<string, unknown>;

export function connectionSchema(type: string, descriptor: ChannelDescriptor): z.ZodType<ConnectionEntry> {
  const credentialKeys = descriptor.credentials.flatMap(({ id, label }) => Object.entries(secretKeys(id, label)));
  return z
    .strictObject({
      type: z.literal(type),
      ...Object.fromEntries(credentialKeys),
      ...descriptor.settings.shape,
      ...commonKeys(descriptor),
    })
    .superRefine((entry, context) => {
      for (const field of descriptor.credentials)
        checkSecretKeys(entry, context, field.id, field.optional ? undefined : field);
      const keys: Record<string, unknown> = entry;
      const has = (id: string) => (keys[`${id}EnvVar`] ?? keys[`${id}File`]) !== undefined;
      for (const { key, problem, fix } of descriptor.check?.(entry, has) ?? []) addFault(context, key, problem, fix);
    }, despiteOtherFaults);
}

/** The settings of a connection that is made at run time. Its credentials come apart, and `has` says which there are. */
export function runTimeConnectionSchema(
  descriptor: ChannelDescriptor,
  has: (credential: string) => boolean,
): z.ZodType<ConnectionEntry> {
  return z.strictObject({ ...descriptor.settings.shape, ...commonKeys(descriptor) }).superRefine((entry, context) => {
    for (const { key, problem, fix } of descriptor.check?.(entry, has) ?? []) addFault(context, key, problem, fix);
  }, despiteOtherFaults);
}
