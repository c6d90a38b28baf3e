export { fetchServers, type LocalServers, startServers } from './local-servers.js';
export { runningServers } from './owner.js';
export type { ServerName, ServerUrls } from './server.js';
