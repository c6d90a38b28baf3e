import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { AgentCard, Artifact, Message, TaskState } from '@a2a-js/sdk';
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { type FakeServer, listenOnLoopback } from '../fake-server.js';
import { type Heard, REMOTE_TOKEN, type Script } from './script.js';

function statusOf(state: TaskState, part?: object) {
  const message = part && Message.fromJSON({ messageId: randomUUID(), role: 'ROLE_AGENT', parts: [part] });
  return { state, message, timestamp: new Date().toISOString() };
}

function executorOf(script: Script): AgentExecutor {
  const contexts = new Map<string, string[]>();
  const tasks = new Map<string, { contextId: string; stop: AbortController }>();
  return {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      const stop = new AbortController();
      tasks.set(taskId, { contextId, stop });
      const ids = { taskId, contextId, metadata: undefined };
      const report = (state: TaskState, part?: object) =>
        bus.publish(AgentEvent.statusUpdate({ ...ids, status: statusOf(state, part) }));
      const text = String(userMessage.parts[0]?.content?.value);
      if (!task) contexts.set(contextId, [...(contexts.get(contextId) ?? []), text]);
      const moves = script.movesFor({
        messages: contexts.get(contextId) ?? [],
        caller: userMessage.metadata?.gatehouse as Heard['caller'],
        answer: task && ({ approve: true, reject: false }[text] ?? text),
      });

      const status = statusOf(TaskState.TASK_STATE_SUBMITTED);
      bus.publish(
        AgentEvent.task(
          task ?? { id: taskId, contextId, status, artifacts: [], history: [userMessage], metadata: undefined },
        ),
      );
      report(TaskState.TASK_STATE_WORKING);
      let append = false;
      for (const move of moves) {
        if ('say' in move) {
          const artifact = Artifact.fromJSON({ artifactId: 'answer', parts: [{ text: move.say }] });
          bus.publish(AgentEvent.artifactUpdate({ ...ids, artifact, append, lastChunk: false }));
          append = true;
        }
        if ('call' in move) report(TaskState.TASK_STATE_WORKING, { data: { name: move.call, args: move.args } });
        if ('work' in move) await script.work(move.work, stop.signal).catch(() => undefined);
        if (stop.signal.aborted) return;
        if ('approve' in move)
          return report(TaskState.TASK_STATE_INPUT_REQUIRED, { data: { tool: move.approve, args: move.args } });
        if ('ask' in move) return report(TaskState.TASK_STATE_INPUT_REQUIRED, { text: move.ask });
        if ('fail' in move) return report(TaskState.TASK_STATE_FAILED, { text: move.fail });
      }
      report(TaskState.TASK_STATE_COMPLETED);
    },
    async cancelTask(taskId, bus) {
      const { contextId = '', stop } = tasks.get(taskId) ?? {};
      bus.publish(
        AgentEvent.statusUpdate({
          taskId,
          contextId,
          status: statusOf(TaskState.TASK_STATE_CANCELED),
          metadata: undefined,
        }),
      );
      stop?.abort();
    },
  };
}

export interface A2aOptions {
  streaming?: boolean;
  protocolBinding?: 'JSONRPC' | 'HTTP+JSON';
  protocolVersion?: '1.0' | '0.3';
}

export async function serveA2a(script: Script, options: A2aOptions): Promise<FakeServer> {
  const { streaming = true, protocolBinding = 'JSONRPC', protocolVersion = '1.0' } = options;
  const app = express();
  const server = await listenOnLoopback(createServer(app));
  const url = `${server.url}/a2a`;
  const about = { name: 'scripted', version: '1', capabilities: { streaming } };
  const card = AgentCard.fromJSON({ ...about, supportedInterfaces: [{ url, protocolBinding, protocolVersion }] });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executorOf(script));
  const isOld = protocolVersion === '0.3';
  // An agent of that time knows no other form of its card.
  const oldCard = {
    ...about,
    url,
    protocolVersion: '0.3.0',
    description: '',
    skills: [],
    defaultInputModes: [],
    defaultOutputModes: [],
  };
  const handler = protocolBinding === 'JSONRPC' ? jsonRpcHandler : restHandler;
  app.use(({ headers: { authorization } }, response, next) =>
    authorization === `Bearer ${REMOTE_TOKEN}` ? next() : response.status(401).json({ got: authorization }),
  );
  app.use(
    '/.well-known/agent-card.json',
    isOld ? (_, response) => response.json(oldCard) : agentCardHandler({ agentCardProvider: requestHandler }),
  );
  app.use(
    '/a2a',
    handler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat: { enabled: isOld } }),
  );
  return server;
}
