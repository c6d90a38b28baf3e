export * from './ballot-body.js';
export { CODE } from './codes.js';
export * from './decisions.js';
export * from './desk.js';
export * from './keywords.js';
export * from './people.js';
export { interactionOf, nameOf, showInput } from './prompts.js';
export * from './requests.js';
