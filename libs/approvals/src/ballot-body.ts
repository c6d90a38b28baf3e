import { DECISIONS } from '@gatehouse/core';
import { z } from 'zod';

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);

/** A decision as a program sends it. */
export const ballotBody = z.object({
  decision: z.enum(DECISIONS),
  editedData: z.unknown().optional(),
  reason: optionalText,
  decidedBy: optionalText,
  requestID: optionalText,
  /** With it, a request whose arguments have been edited since it was read is not decided. */
  code: optionalText,
});
