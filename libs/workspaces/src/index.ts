export * from './api-limits.js';
export * from './sealing-keys.js';
export * from './workspaces.js';
export * from './outreach.js';
export * from './schedules.js';
export * from './handoff.js';
