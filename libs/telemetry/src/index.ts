export * from './logger.js';
export * from './redaction.js';
export * from './lines.js';
export * from './log-file.js';
