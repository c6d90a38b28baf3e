import { z } from 'zod';

/** A URL in a config file, where a password must never be. */
export const exactHttpUrl = z
  .url({ protocol: /^https?$/, error: 'This is not an http or https URL.', abort: true })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), {
    error: 'This URL holds a user name or a password.',
    params: { fix: 'Remove it. Secrets belong in environment variables.' },
  });

/** A base URL. It comes out with no slash at its end. */
export const httpUrl = exactHttpUrl.overwrite((url) => url.replace(/\/+$/, ''));
