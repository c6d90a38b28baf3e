import { type Bus, JetStreamTransport } from '@gatehouse/bus';
import type { Coordination } from '@gatehouse/coordination';
import type { Log } from '@gatehouse/core';
import { Module } from '@nestjs/common';
import { Admission } from './admission.js';
import { Alerts } from './alerts.js';
import { ChatDecisions } from './chat-decisions.js';
import { Commands } from './commands.js';
import { Gate } from './gate.js';
import { Handoffs } from './handoffs.js';
import { InboundController } from './inbound.controller.js';
import { Principals } from './principals.js';
import { Retention } from './retention.js';
import { Scheduler } from './scheduler.js';
import { Upkeep } from './upkeep.js';

export const PARTITION_LEASES = 'orchestrator';

@Module({
  controllers: [InboundController],
  providers: [Admission, Alerts, ChatDecisions, Commands, Gate, Handoffs, Principals, Retention, Scheduler, Upkeep],
})
export class OrchestratorModule {
  static transport(bus: Bus, { leases }: Coordination, log: Log): JetStreamTransport {
    return new JetStreamTransport(bus, (partitions, hold) => leases.share(PARTITION_LEASES, partitions, hold), log);
  }
}
