import { readFileSync } from 'node:fs';
import { expect, it, jest } from '@jest/globals';
import { Command } from 'commander';
import { z } from 'zod';
import { botFolder } from '../../../../test/support/bot-folder.js';
import { connectionCommand } from './add.js';

const pigeon: any = {
  descriptor: {
    displayName: 'Pigeon',
    credentials: [],
    settings: z.object({
      loft: z.string(),
      ringId: z.string().optional(),
      flightHours: z.int(),
      tls: z.boolean().default(true),
      route: z.object({ via: z.string() }).optional(),
    }),
    sender: { pattern: /^\w+$/, hint: 'a ring' },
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
