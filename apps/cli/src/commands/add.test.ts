import { readFileSync } from 'node:fs';
import { expect, it, jest } from '@jest/globals';
import { Command } from 'commander';
import { z } from 'zod';
import { botFolder } from '../../../../test/support/bot-folder.js';
import { Questions } from '../scaffold/questions.js';
import { connectionCommand } from './add.js';

const pigeon: any = {
  descriptor: {
    displayName: 'Pigeon',
    credentials: [],
    settings: z.object({
      loft: z.string(),
      ringId: z.string().optional().describe('On its leg.'),
      flightHours: z.int(),
      tls: z.boolean().default(true),
      route: z.object({ via: z.string() }).optional(),
    }),
    sender: { pattern: /^\w+$/, hint: 'a ring' },
    asksFor: ['ringId'],
    setupSteps: [],
  },
  create: () => ({}),
};

async function add(...flags: string[]) {
  jest.spyOn(console, 'log').mockImplementation(() => undefined);
  const folder = botFolder({ 'agent.json': {} });
  const program = new Command().exitOverride();
  connectionCommand(program, 'pigeon', pigeon);
  await program.parseAsync(['pigeon', folder, '--yes', ...flags], { from: 'user' });
  return JSON.parse(readFileSync(`${folder}/gateways/pigeon.json`, 'utf8'));
}

it('gives each setting of any descriptor a flag of its kind', async () => {
  const entry = await add(
    '--loft',
    'x',
    '--ring-id',
    '007',
    '--flight-hours',
    '3',
    '--no-tls',
    '--route',
    '{"via":"a"}',
  );

  expect(entry).toMatchObject({ loft: 'x', ringId: '007', flightHours: 3, tls: false, route: { via: 'a' } });
});

it('names the flag of each required setting that is missing', async () => {
  await expect(add()).rejects.toThrow(/--loft is required.*\n--flight-hours is required/);
});

it('prompts for an optional setting that the descriptor asks for, and for no other', async () => {
  const text = jest
    .spyOn(Questions.prototype, 'text')
    .mockImplementation(async (message, usual = '') => (message === 'On its leg.' ? '042' : usual));
  const entry = await add('--loft', 'x', '--flight-hours', '3');
  const asked = text.mock.calls.map(([message]) => message);
  text.mockRestore();

  expect(entry.ringId).toBe('042');
  expect(asked.join()).not.toMatch(/route|tls/);
});

it('says so when a setting that it asks for is left out', async () => {
  expect(await add('--loft', 'x', '--flight-hours', '3')).not.toHaveProperty('ringId');
  expect(jest.mocked(console.log).mock.calls.join()).toMatch(/"ringId" is not set in .*pigeon.json. On its leg/);
});
