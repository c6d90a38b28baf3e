// A demo agent that needs no account and no key. To put a real model in its place:
//   bin/gatehouse add model examples/quickstart

interface Input {
  text: string;
  messages: { role: string; text: string }[];
}

export default function* demo({ text, messages }: Input) {
  const said = messages.filter(({ role }) => role === 'user');
  yield `(Demo agent, not a model.) You said: ${text}`;
  if (said.length > 1) yield `\n\nI remember this thread. Before that, you said: ${said.at(-2)?.text}`;
  else yield '\n\nFor a real model, run `bin/gatehouse add model examples/quickstart` and start me again.';
}
