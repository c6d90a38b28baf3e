export type TurnEnd = 'answered' | 'failed' | 'cancelled';

/** `waiting` is for a person's decision. `merged` steered another turn. */
export type TurnState = 'queued' | 'running' | 'waiting' | 'merged' | TurnEnd;

/** Spelled as in the index `turns_open`. */
export const OPEN_TURN = `state IN ('queued', 'running', 'waiting')`;

export const TURN_CLAIM_MS = 9000;
export const TURN_CLAIM_END = `now() + interval '${TURN_CLAIM_MS} milliseconds'`;
