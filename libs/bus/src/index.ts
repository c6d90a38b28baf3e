export * from './bus.js';
export { BrokerUnavailable } from './ingress.js';
export * from './jetstream-transport.js';
export type { Snapshot, TurnSignal } from './signals.js';
export * from './vault.js';
export * from './log-relay.js';
export { natsReplicas } from './replicas.js';
