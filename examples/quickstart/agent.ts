// A demo agent that needs no account and no key. To put a real model in its place:
//   bin/gatehouse add model examples/quickstart

interface Input {
  text: string;
  messages: { role: string; text: string }[];
}

export default function* demo({ text, messages }: Input) {
  // After a tool call, the agent is called again with the result.
  const last = messages.at(-1);
  if (last?.role === 'tool') return yield `(Demo agent, not a model.) ${last.text}`;

  const amount = /refund\D*(\d+)/i.exec(text)?.[1];
  if (amount) return yield { tool: 'refund', input: { amount: Number(amount) } };

  const said = messages.filter(({ role }) => role === 'user');
  yield `(Demo agent, not a model.) You said: ${text}`;
  if (said.length > 1) yield `\n\nI remember this thread. Before that, you said: ${said.at(-2)?.text}`;
  else yield '\n\nSay "refund 250" to see an approval. For a real model: bin/gatehouse add model examples/quickstart';
}
