export * from './bot-folder.js';
export * from './clean-up.js';
export * from './command.js';
export * from './deployment.js';
export * from './tool-bot.js';
