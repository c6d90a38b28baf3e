import { expect, it } from '@jest/globals';
import { pausesOf, resumeOf } from './langgraph-pauses.js';

const config = { protocol: 'langgraph' as const, url: '' };

it.each([
  ['Which region?', {}, { kind: 'question', text: 'Which region?' }],
  [{ question: 'Which region?' }, {}, { kind: 'question', text: 'Which region?' }],
  [
    'Go ahead?',
    { textPauses: 'approval' as const },
    { kind: 'approval', tool: 'remote', input: { message: 'Go ahead?' } },
  ],
  [{ question: 'Go ahead?', tool_call: { name: 'deploy' } }, {}, { kind: 'approval', tool: 'deploy' }],
  [undefined, {}, { kind: 'approval', tool: 'remote' }],
])('reads the interrupt %j with %j', (value, settings, pause) => {
  expect(pausesOf({ id: 'a', value }, { ...config, ...settings })).toMatchObject([pause]);
});

it('asks about each action of a review under its own name, and sends the decisions in their order', () => {
  const value = { action_requests: ['read', 'delete'].map((name) => ({ name, args: { path: name } })) };
  const pauses = pausesOf({ id: 'a', value }, config);
  expect(pauses).toMatchObject([{ tool: 'read' }, { tool: 'delete', input: { path: 'delete' } }]);

  const answers = pauses.map((pause, index) => ({ ...pause, approved: index === 0, reason: 'Keep it' }));

  expect(resumeOf(answers, config)).toEqual({
    a: { decisions: [{ type: 'approve' }, { type: 'reject', message: 'Keep it' }] },
  });
});

it("answers each interrupt by its id, with `resume`'s payloads", () => {
  const answers = ['a', 'b'].map((id) => ({ ...pausesOf({ id, value: {} }, config)[0]!, approved: id === 'a' }));
  expect(resumeOf(answers, { ...config, resume: { approve: 'yes', reject: null } })).toEqual({ a: 'yes', b: null });
});
