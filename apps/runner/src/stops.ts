import { type NoticeName, TurnGoesOn } from '@gatehouse/core';
import type { Approval } from '@gatehouse/store';

// A turn stops short of its answer by throwing one of these, through the agent.

export class Cancelled extends Error {
  constructor(readonly notice: NoticeName) {
    super('The turn was stopped');
  }
}

export class HandedOver extends TurnGoesOn {
  constructor() {
    super('The turn passes to another runner');
  }
}

export class AwaitsApproval extends TurnGoesOn {
  constructor(
    /** Not stored yet. */
    readonly drafts: Approval[],
    readonly holdsThread: boolean,
  ) {
    super('The turn needs a decision');
  }
}
