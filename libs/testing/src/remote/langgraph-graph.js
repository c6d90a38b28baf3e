import { randomUUID } from 'node:crypto';
import { Annotation, END, interrupt, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { Auth, HTTPException } from '@langchain/langgraph-sdk/auth';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessageChunk } from '@langchain/core/messages';
import { ChatGenerationChunk } from '@langchain/core/outputs';

const ask = async (path, body, signal) =>
  (await fetch(process.env.SCRIPT_URL + path, { method: 'POST', body: JSON.stringify(body), signal })).json();

function movesFor({ messages }, { configurable }, answer) {
  const said = messages.filter(({ type }) => type === 'human').map(({ content }) => content);
  return ask('/moves', { messages: said, caller: configurable.gatehouse, answer });
}

/** Streams its moves as a model streams tokens. */
class Speaker extends BaseChatModel {
  constructor(moves) {
    super({});
    this.moves = moves;
  }

  _llmType() {
    return 'scripted';
  }

  async *_streamResponseChunks(_, { signal }, run) {
    const id = randomUUID();
    for (const { say, work } of this.moves) {
      if (work) await ask('/work', work, signal);
      if (!say) continue;
      const chunk = new ChatGenerationChunk({ text: say, message: new AIMessageChunk({ id, content: say }) });
      await run?.handleLLMNewToken(say, undefined, undefined, undefined, undefined, { chunk });
      yield chunk;
    }
  }
}

function plan(state, config) {
  const results = state.messages.map((message) => message.tool_call_id);
  // As a model's server does.
  if (state.messages.some((message) => message.tool_calls?.some(({ id }) => !results.includes(id))))
    throw new Error('A call has no result.');
  return movesFor(state, config).then((moves) => ({ moves }));
}

async function step(state, config) {
  const [move, ...moves] = state.moves;
  if (move.fail) throw new Error(move.fail);
  if (move.call)
    return {
      moves,
      messages: [{ role: 'ai', content: '', tool_calls: [{ id: randomUUID(), name: move.call, args: move.args }] }],
    };
  if (move.result)
    return {
      moves,
      messages: [{ role: 'tool', content: move.result, tool_call_id: state.messages.at(-1).tool_calls[0].id }],
    };
  if (move.work) return ask('/work', move.work, config.signal).then(() => ({ moves }));
  if (!move.say)
    return { moves: await movesFor(state, config, interrupt(move.ask ?? { tool: move.approve, args: move.args })) };
  let message;
  for await (const chunk of await new Speaker(state.moves).stream([], config))
    message = message?.concat(chunk) ?? chunk;
  return { moves: [], messages: [message] };
}

export const graph = new StateGraph(Annotation.Root({ ...MessagesAnnotation.spec, moves: Annotation() }))
  .addNode('plan', plan)
  .addNode('step', step)
  .addEdge(START, 'plan')
  .addEdge('plan', 'step')
  .addConditionalEdges('step', ({ moves }) => (moves.length > 0 ? 'step' : END))
  .compile();

export const auth = new Auth().authenticate(({ headers }) => {
  const given = headers.get('authorization');
  if (given !== `Bearer ${process.env.TOKEN}`) throw new HTTPException(401, { message: `Got ${given}` });
  return { identity: 'gatehouse', permissions: [] };
});
