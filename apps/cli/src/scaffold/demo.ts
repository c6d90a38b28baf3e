/** The quick-start's too. `add model` removes it, since it is no longer true. */
export const DEMO_DESCRIPTION = 'A demo: this agent is a few lines of code in agent.ts, and no model.';

export const DEMO_AGENT = `// A demo agent, which needs no account and no key.
// Write your own here, or put a model in its place with: gatehouse add model

export default function agent({ text }: { text: string }) {
  return \`(Demo agent, not a model.) You said: \${text}\`;
}
`;
