import { z } from 'zod';
import { addressSchema } from './approvals.js';
import { duration } from './values.js';

const RESUME_AFTER_MS = 24 * 3600_000;

export const handoffSchema = z
  .strictObject({
    sendTo: addressSchema.optional().describe('The chat in which staff are called'),
    resumeAfter: duration.optional().describe('How long staff may be silent before the agent takes the thread back'),
  })
  .describe('How a thread passes from the agent to people');

export const resumeAfterOf = ({ handoff }: { handoff?: { resumeAfter?: number } }): number =>
  handoff?.resumeAfter ?? RESUME_AFTER_MS;

export const retentionSchema = z
  .strictObject({
    messages: duration.optional().describe('How long messages are kept, with all that followed from them'),
    audit: duration.optional().describe('How long entries of the audit trail are kept'),
  })
  .describe('What is deleted with age. By default nothing is');

export const alertsSchema = z
  .strictObject({
    sendTo: addressSchema,
    silentAfter: duration.prefault('2m').describe('How long a connection may be down before it is told of'),
  })
  .describe('A chat that hears of rejected credentials, silent connections and failed work');
