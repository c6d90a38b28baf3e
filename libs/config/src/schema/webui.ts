import { z } from 'zod';
import { checkAccess, exposureKeys } from './gateways.js';
import { addFault, checkSecretKeys, despiteOtherFaults, secretKeys } from './values.js';

const COLOUR_TOKENS = [
  'accent',
  'accentFg',
  'bg',
  'fg',
  'muted',
  'border',
  'surface',
  'inputBg',
  'bubbleUser',
  'bubbleUserFg',
  'bubbleAssistant',
  'bubbleAssistantFg',
  'bubbleError',
  'reasoningFg',
  'reasoningBg',
  'toolFg',
  'toolBg',
];
const OTHER_TOKENS = ['radius', 'radiusSm', 'font', 'fontMono', 'fontSize', 'maxWidth'];

const cssValue = z.string().refine((value) => /^[^;{}<>\\]+$/.test(value) && !value.includes('/*'), {
  error: 'This is not one CSS value.',
  params: { fix: 'Write a value such as "#0f766e" or "12px". Whole rules go in the file that "themeFile" names.' },
});
const colour = cssValue.transform((value) =>
  /^([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.test(value) ? `#${value}` : value,
);
const tokens = Object.fromEntries([
  ...COLOUR_TOKENS.map((name) => [name, colour.optional()] as const),
  ...OTHER_TOKENS.map((name) => [name, cssValue.optional()] as const),
]);

const userSchema = z
  .strictObject({
    username: z.string().regex(/^[\w.@+-]{1,100}$/, 'Use up to 100 letters, digits and . _ @ + -'),
    displayName: z.string().min(1).optional(),
    ...secretKeys('password', "this user's password"),
    passwordHash: z
      .string()
      .refine((hash) => /^pbkdf2\$[1-9]\d{0,6}\$[^$]+\$[\w+/=-]{22,}$/.test(hash), {
        error: 'This is not the hash of a password.',
        params: { fix: 'Write pbkdf2$<iterations>$<salt>$<digest>. docs/web-chat.md has a command that makes one.' },
      })
      .optional(),
    password: z.unknown().optional().describe('Never allowed: use passwordEnvVar or passwordHash'),
  })
  .superRefine((user, context) => {
    checkSecretKeys(user, context, 'password');
    const fix = 'Give either "passwordEnvVar" or "passwordHash".';
    const isNamed = (user.passwordEnvVar ?? user.passwordFile) !== undefined;
    if (user.password !== undefined) addFault(context, 'password', 'A password must not be written here.', fix);
    else if (isNamed === (user.passwordHash !== undefined))
      addFault(context, 'passwordEnvVar', 'A user needs exactly one password.', fix);
  }, despiteOtherFaults);

const words = (description: string) => z.string().optional().describe(description);

export const webUiSchema = z
  .strictObject({
    ...exposureKeys,
    exposes: z.literal('webui'),
    title: words("The page's heading. The agent's name, unless given"),
    subtitle: words('A line under the heading'),
    icon: words('An emoji, or the URL of an image').refine(
      (icon = '') => !/^https?:/i.test(icon) || /^[\w.:[\]-]+$/.test(URL.parse(icon)?.host ?? ''),
      'This is not a usable URL.',
    ),
    welcome: words('What an empty conversation shows, in Markdown'),
    suggestions: z.array(z.string().min(1)).max(6).optional().describe('First messages to offer as buttons'),
    placeholder: words('What the empty message box shows'),
    footer: words('A line under the message box'),
    showReasoning: z.boolean().optional().describe('True unless given, but for the visitors of a public page'),
    showToolCalls: z.boolean().optional().describe('True unless given, but for the visitors of a public page'),
    theme: z.strictObject({ ...tokens, dark: z.strictObject(tokens).optional() }).optional(),
    themeFile: z.string().min(1).optional().describe('A style sheet that is applied last'),
    users: z.array(userSchema).min(1).optional().describe('Who may sign in with a password'),
  })
  .superRefine((entry, context) => {
    checkAccess(entry, context);
    if (!Array.isArray(entry.users)) return;
    if (entry.public === true)
      addFault(context, 'public', 'A public page has no sign-in, but users are named.', 'Remove "public" or "users".');
    const names = entry.users.map((user) => String(user?.username).toLowerCase());
    if (new Set(names).size < names.length)
      addFault(context, 'users', 'Two users have the same username.', 'Give each their own.');
  }, despiteOtherFaults);

export type WebUiEntry = z.output<typeof webUiSchema>;
