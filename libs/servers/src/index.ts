export { fetchServers, type LocalServers, startServers } from './local-servers.js';
export { runningServers } from './owner.js';
export type { ServerName, ServerUrls } from './server.js';
export { unpacked } from './installations.js';
export { freePort } from './ports.js';
export { isRoot, NOBODY } from './postgres-user.js';
export { installedVersion } from './installed-version.js';
