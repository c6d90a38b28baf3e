export * from './endings.js';
export * from './files.js';
export { attachmentId, FILES_PATH } from './names.js';
export * from './parts.js';
export * from './turn-files.js';
