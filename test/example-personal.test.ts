import { readFileSync, symlinkSync } from 'node:fs';
import { lastUserText, startFakeModel, startFakeSignal, startFakeTelegram, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { closedAtEnd, Deployment, ROOT, textsIn } from './support/index.js';

const read = (file: string) => readFileSync(`${ROOT}examples/personal/${file}`, 'utf8');
const json = (file: string) => JSON.parse(read(file));

it('pairs its owner, collects a thought into a note, and sends the digest, on its fallback model', async () => {
  const down = await closedAtEnd(startFakeModel());
  const local = await closedAtEnd(
    startFakeModel({
      respond(request) {
        const last = request.messages.at(-1);
        if (last?.role === 'tool') return `Done: ${(last.content as string).trim()}`;
        if (lastUserText(request).startsWith('Read my notes'))
          return { toolCalls: [{ name: 'read_notes', arguments: {} }] };
        const note = request.messages
          .flatMap(({ role, content }) => (role === 'user' ? (content as string) : []))
          .join(' ');
        return { toolCalls: [{ name: 'add_note', arguments: { note } }] };
      },
    }),
  );
  const [telegram, signal] = [await closedAtEnd(startFakeTelegram()), await closedAtEnd(startFakeSignal())];
  const agent = json('agent.json');
  Object.assign(agent.model, { baseUrl: down.url, fallback: { ...agent.model.fallback, baseUrl: local.url } });
  const deployment = await Deployment.of(
    {
      'agent.json': agent,
      'gateways/telegram.json': { ...json('gateways/telegram.json'), ...telegram.connection },
      'gateways/signal.json': { ...json('gateways/signal.json'), ...signal.connection },
      ...Object.fromEntries(
        ['mcp/notes.json', 'schedules/digest.json', 'notes-server.mjs'].map((file) => [file, read(file)]),
      ),
    },
    { ...telegram.env, ...signal.env, ANTHROPIC_API_KEY: 'a-key-for-a-fake' },
  );
  symlinkSync(`${ROOT}node_modules`, `${deployment.folder}/node_modules`);
  const bot = await deployment.up();
  const shows = (platform: any, pattern: RegExp) =>
    until(() => platform.shown(1).find(({ text }: any) => pattern.test(text)));

  const [words] = await bot.prints(/\/link \w{6}/);
  telegram.say({ thread: 1, text: words });
  await shows(telegram, /now linked/);
  for (const text of ['remember', 'to buy', 'milk']) telegram.say({ thread: 1, text });
  const message = await shows(telegram, /Approval needed/);
  telegram.press({ thread: 1, message, value: message.buttons[0].value });
  await shows(telegram, /Done: Noted/);
  expect(textsIn(telegram, 1)).toHaveLength(3);

  signal.say({ thread: 1, text: /\/link \w{6}/.exec((await deployment.command('pair')).stdout)?.[0] ?? '' });
  await shows(signal, /now linked/);
  expect((await deployment.command('schedule', 'run', 'digest')).code).toBe(0);
  expect(textsIn(signal, 1).at(-1)).toBe('Done: remember to buy milk');
});
