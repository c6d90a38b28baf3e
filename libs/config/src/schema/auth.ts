import { httpUrl, ROLES } from '@gatehouse/core';
import { z } from 'zod';
import { checkSecretKeys, despiteOtherFaults, secretKeys } from './values.js';

const PLAIN_AND_REMOTE = /^http:(?!\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/i;

const oidcSchema = z
  .strictObject({
    issuer: httpUrl
      .refine((url) => !PLAIN_AND_REMOTE.test(url), {
        error: 'A provider on another machine must be reached over TLS.',
        params: { fix: 'Begin the URL with https://.' },
      })
      .describe("The provider's issuer URL"),
    clientId: z.string().min(1),
    ...secretKeys('clientSecret', "the client's secret"),
    groupRoles: z
      .record(z.string(), z.enum(ROLES).exclude(['owner']))
      .default({})
      .describe('The role that each group gives. "*" is everyone whom the provider signs in'),
    groupsClaim: z.string().min(1).default('groups').describe("The claim that lists a user's groups"),
    scopes: z.array(z.string().min(1)).default(['email', 'profile']).describe('Asked for besides "openid"'),
  })
  .superRefine((oidc, context) => checkSecretKeys(oidc, context, 'clientSecret'), despiteOtherFaults);

export const authSchema = z.strictObject({ oidc: oidcSchema.optional().describe('Sign-in by OpenID Connect') });

export type OidcConfig = z.output<typeof oidcSchema>;
