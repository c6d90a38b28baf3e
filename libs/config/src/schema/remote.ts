import { httpUrl } from '@gatehouse/core';
import { z } from 'zod';
import { addFault, checkSecretKeys, despiteOtherFaults, secretKeys } from './values.js';

export const remoteSchema = z
  .strictObject({
    protocol: z.enum(['ag-ui', 'a2a', 'langgraph']),
    url: httpUrl,
    assistantId: z
      .string()
      .min(1)
      .optional()
      .describe('On LangGraph: the graph\'s name or an assistant\'s id. By default "agent"'),
    ...secretKeys('headers', 'a JSON object of headers, sent with each request'),
    resume: z
      .strictObject({ approve: z.json(), reject: z.json() })
      .optional()
      .describe('What the agent is sent when its request is approved, and when it is not'),
    textPauses: z
      .enum(['question', 'approval'])
      .optional()
      .describe('What it means when the agent pauses with nothing but text'),
  })
  .superRefine((remote, context) => {
    checkSecretKeys(remote, context, 'headers');
    if (remote.assistantId !== undefined && remote.protocol !== 'langgraph')
      addFault(context, 'assistantId', 'Only LangGraph has assistants.', 'Remove this key.');
  }, despiteOtherFaults)
  .describe('An agent that runs elsewhere, in place of model');

export type RemoteConfig = z.output<typeof remoteSchema>;
