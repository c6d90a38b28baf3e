import { DEFAULT_NOTICES, httpUrl, type NoticeName, type Provider, PROVIDERS } from '@gatehouse/core';
import { z } from 'zod';
import { approvalsSchema, groupsSchema } from './approvals.js';
import { authSchema } from './auth.js';
import { remoteSchema } from './remote.js';
import { alertsSchema, handoffSchema, retentionSchema } from './support.js';
import { addFault, checkSecretKeys, despiteOtherFaults, duration, schemaKey, secretKeys } from './values.js';

const DAY_IN_SECONDS = 86_400;

export const USUAL_KEY_VARIABLES: Partial<Record<Provider, string>> = {
  openai: 'OPENAI_API_KEY',
  anthropic: 'ANTHROPIC_API_KEY',
  google: 'GOOGLE_GENERATIVE_AI_API_KEY',
};

export const modelSchema = z
  .strictObject({
    provider: z.enum(PROVIDERS),
    name: z.string().min(1).describe('The name of the model, as its provider spells it'),
    baseUrl: httpUrl.optional(),
    ...secretKeys('apiKey', 'the API key'),
    temperature: z.number().min(0).max(2).optional(),
    maxOutputTokens: z.int().positive().optional(),
    takes: z
      .array(z.enum(['image', 'pdf']))
      .optional()
      .describe('The files that it is sent, besides text'),
  })
  .superRefine((model, context) => {
    checkSecretKeys(model, context, 'apiKey');
    if (model.provider === 'openai-compatible' && model.baseUrl === undefined) {
      addFault(
        context,
        'baseUrl',
        'This provider has no URL of its own.',
        'Add one, such as "http://127.0.0.1:8000/v1".',
      );
    }
  }, despiteOtherFaults);

const transcriptionSchema = modelSchema
  .superRefine(({ provider }, context) => {
    if (provider === 'anthropic')
      addFault(context, 'provider', 'This provider does not transcribe.', 'Use openai, google or openai-compatible.');
  }, despiteOtherFaults)
  .describe('The model that turns voice notes into text');

export const sessionSchema = z
  .strictObject({
    policy: z
      .enum(['reject', 'queue', 'steer', 'interrupt', 'collect'])
      .optional()
      .describe('What a message on a busy thread does'),
    maxQueueDepth: z.int().min(0).optional().describe('Turns that may wait in one thread. 0 is unlimited'),
    quietFor: duration.optional().describe('With "collect": how long a pause ends a thought'),
  })
  .describe('What a message does to a thread that is busy');

const seconds = z.number().positive().max(DAY_IN_SECONDS);

const limitsSchema = z.strictObject({
  stepsPerTurn: z.int().positive().default(25).describe('Model calls in one turn'),
  turnSeconds: seconds.default(600).describe('How long one turn may run'),
  stallSeconds: seconds.default(90).describe('How long the model may stay silent'),
  historyTokens: z.int().min(0).max(100_000_000).default(8000).describe('How much of the thread the model is shown'),
  toolSeconds: seconds.default(60).describe('How long one tool call may run'),
  toolResultCharacters: z
    .int()
    .min(100)
    .max(1_000_000)
    .default(50_000)
    .describe('How much of a result the model reads'),
  callsPerMinute: z.int().positive().default(120).describe('API calls and chat messages of one member'),
  changesPerMinute: z.int().positive().default(30).describe('Those of them that change something'),
  concurrentTurns: z.int().positive().default(2000).describe('Turns that one runner runs at once'),
  fileMegabytes: z.number().positive().max(1024).default(25).describe('The size of one file, in or out'),
  filesPerMessage: z.int().min(1).max(100).default(10).describe('Files in one message, in or out'),
  fileLifetime: duration.prefault('7d').describe('How long a file is kept, and its link works'),
  fileStoreMegabytes: z.int().positive().default(4096).describe('The room in NATS for all files'),
  fileTextCharacters: z
    .int()
    .min(100)
    .max(1_000_000)
    .default(50_000)
    .describe('How much of a text file the model reads'),
  concurrentDownloads: z
    .int()
    .positive()
    .default(8)
    .describe('Files that one runner fetches at once from one connection'),
});

const noticesSchema = z.strictObject(
  Object.fromEntries(
    Object.entries(DEFAULT_NOTICES).map(([name, text]) => [name, z.string().trim().min(1).default(text)]),
  ) as Record<NoticeName, z.ZodDefault<z.ZodString>>,
);

export const agentSchema = z.strictObject({
  ...schemaKey,
  name: z.string().min(1),
  description: z.string().optional(),
  instructions: z.string().optional().describe('The system prompt'),
  model: modelSchema
    .safeExtend({ fallback: modelSchema.optional().describe('Takes over when this one fails before any output') })
    .optional(),
  remote: remoteSchema.optional(),
  transcription: transcriptionSchema.optional(),
  gatewaySession: sessionSchema.optional(),
  publicUrl: httpUrl.optional().describe('Where this bot is reached from outside'),
  auth: authSchema.optional(),
  groups: groupsSchema,
  approvals: approvalsSchema,
  handoff: handoffSchema.optional(),
  retention: retentionSchema.optional(),
  alerts: alertsSchema.optional(),
  limits: limitsSchema.prefault({}),
  notices: noticesSchema.prefault({}),
});

export type AgentConfig = z.output<typeof agentSchema>;
export type Session = Required<Omit<z.output<typeof sessionSchema>, 'quietFor'>> & { quietFor?: number };
