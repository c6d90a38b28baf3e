import { z } from 'zod';
import type { Attachment } from './events.js';

const MAX_FILES = 100;
const NOT_BASE64 = /[^A-Za-z\d+/=\r\n]|=[\r\n]*[^=\r\n]/;

/** The `files` of a program's request. They come as bytes: a URL would let any caller make us fetch it. */
export const inlineFiles = z
  .array(
    z
      .object({
        name: z.string().max(1000).optional(),
        type: z.string().max(255).optional(),
        data: z.string({ error: 'must be base64' }).refine((data) => !NOT_BASE64.test(data), 'must be base64'),
      })
      .transform((file): Attachment => ({ ...file, size: Buffer.byteLength(file.data, 'base64') })),
    { error: 'must be a list' },
  )
  .max(MAX_FILES, `must have at most ${MAX_FILES} items`)
  .nullish()
  .transform((files) => (files?.length ? files : undefined));
