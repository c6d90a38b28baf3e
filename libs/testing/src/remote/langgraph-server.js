import { fileURLToPath } from 'node:url';
import { startServer } from '@langchain/langgraph-api/server';

const file = fileURLToPath(new URL('langgraph-graph.js', import.meta.url));
const { host } = await startServer({
  port: 0,
  host: '127.0.0.1',
  nWorkers: 10,
  cwd: process.cwd(),
  graphs: { agent: `${file}:graph` },
  auth: { path: `${file}:auth`, disable_studio_auth: true },
});
process.on('disconnect', () => process.exit()).send(host);
