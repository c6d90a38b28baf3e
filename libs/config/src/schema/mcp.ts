import { isObject } from '@gatehouse/core';
import { z } from 'zod';
import { addFault, checkSecretKeys, despiteOtherFaults, schemaKey, SECRET_NAME, secretKeys } from './values.js';

const SECRET_SHAPES = [
  /\b(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|AIza|eyJ)(?=[\w-]*\d)[\w-]{16,}/,
  /:\/\/[^/\s:@]*:[^/\s@]+@/,
  /\bBearer\s+[\w.~+/-]{8,}/,
  /(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])[A-Za-z\d]{32,}/,
];
const PASS_IT_ON = 'Write {"valueEnvVar": "MY_TOKEN"} or {"valueFile": "<path>"} here, and keep the value there.';

/** `name` is what the value is given as: a variable, or the flag before it. */
function looksSecret(text: string, name = ''): boolean {
  const named = [[name, text], ...[...text.matchAll(/(?:^|[?&])([\w-]+)=([^&]*)/g)].map((match) => match.slice(1))];
  return (
    SECRET_SHAPES.some((shape) => shape.test(text)) ||
    named.some(([key = '', value = '']) => SECRET_NAME.test(key) && !/^(|-.*|\d{1,3}|true|false)$/i.test(value))
  );
}

const reference = z.strictObject(secretKeys('value', 'the value')).superRefine((entry, context) => {
  checkSecretKeys(entry, context, 'value', { usualEnvVar: 'MY_TOKEN' });
});

const valueSchema = z.union([z.string(), reference], {
  error: 'Write text in quotes, {"valueEnvVar": "MY_TOKEN"} or {"valueFile": "<path>"}.',
});

function checkValues({ url, args, env }: Record<string, unknown>, context: z.RefinementCtx): void {
  const check = (path: (string | number)[], value: unknown, name?: string) => {
    const refuse = (message: string) =>
      context.addIssue({ code: 'custom', path, message, params: { fix: PASS_IT_ON } });
    if (typeof value !== 'string') return;
    // In an argument it may be meant for a shell.
    if (path[0] !== 'args' && /\$\{[\w:]+\}/.test(value)) refuse('Variables are not filled in here.');
    else if (looksSecret(value, name)) refuse('This looks like a secret, which does not belong in this file.');
  };
  check(['url'], url);
  if (isObject(env)) for (const [name, value] of Object.entries(env)) check(['env', name], value, name);
  if (!Array.isArray(args)) return;
  args.forEach((value, index) => check(['args', index], value, /^--[\w-]+$/.exec(String(args[index - 1]))?.[0]));
}

function checkTransport(entry: Record<string, unknown>, context: z.RefinementCtx): void {
  const { command, url } = entry;
  if (command === undefined && url === undefined) {
    const fix = 'Write "command" for a program to start, or "url" for a server to call.';
    return addFault(context, 'command', 'An entry needs "command" or "url".', fix);
  }
  const [kind, others] =
    command === undefined ? ['url', ['args', 'env']] : ['command', ['url', 'headersEnvVar', 'headersFile']];
  for (const key of others) {
    if (entry[key] !== undefined)
      addFault(context, key, `This key does not go with "${kind}".`, 'Keep one of the two.');
  }
  if (typeof url === 'string' && !/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    addFault(context, 'url', 'This is not an http or https URL.', 'Write one such as "https://example.com/mcp".');
  }
}

function checkApprovalNames({ tools, approval }: Record<string, unknown>, context: z.RefinementCtx): void {
  if (!Array.isArray(tools) || !isObject(approval)) return;
  for (const name of Object.keys(approval).filter((each) => each !== '*' && !tools.includes(each))) {
    const params = { fix: 'Spell it as it is there, or remove it.' };
    context.addIssue({ code: 'custom', path: ['approval', name], message: 'This tool is not in "tools".', params });
  }
}

export const mcpSchema = z
  .strictObject({
    ...schemaKey,
    name: z.string().min(1).optional().describe("What an exposure's target calls it. The file's name, unless given"),
    command: z.string().min(1).optional().describe('A program that speaks MCP on its standard input and output'),
    args: z.array(valueSchema).optional(),
    env: z.record(z.string(), valueSchema).optional().describe('All that the program gets, besides PATH and HOME'),
    url: valueSchema.optional().describe('A server that speaks MCP over Streamable HTTP'),
    ...secretKeys('headers', 'the headers to send, as a JSON object'),
    tools: z.array(z.string().min(1)).optional().describe("The only tools to use, by the server's names"),
    approval: z
      .union([z.boolean(), z.record(z.string(), z.boolean())], {
        error: 'Write true, false, or an object such as {"delete_file": true}.',
      })
      .optional()
      .describe('Whether a person must approve calls. By default, unless the tool is marked read-only'),
    prefix: z
      .string()
      .refine((prefix) => /^[A-Za-z][\w-]{0,31}$/.test(prefix), {
        error: "This cannot start a tool's name.",
        params: { fix: 'Start with a letter, and use up to 32 letters, digits, hyphens and underscores.' },
      })
      .optional()
      .describe('Goes before the name of each tool: "crm" makes "search" into "crm_search"'),
  })
  .superRefine((entry, context) => {
    checkTransport(entry, context);
    checkSecretKeys(entry, context, 'headers');
    checkValues(entry, context);
    checkApprovalNames(entry, context);
  }, despiteOtherFaults);

export type McpEntry = z.output<typeof mcpSchema>;
export type McpValue = z.output<typeof valueSchema>;
