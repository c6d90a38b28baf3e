import { ballotBody, decide, interactionOf, voterOf } from '@gatehouse/approvals';
import { BadInput, parseBody } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Workspaces } from '@gatehouse/workspaces';
import { Controller, Get, HttpCode, Param, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Doors } from './doors.js';

/** Requests for approval, for the programs on whose connection they were made or shown. */
@Controller('interactions/:id')
export class InteractionsController {
  constructor(
    private readonly doors: Doors,
    private readonly workspaces: Workspaces,
    private readonly store: Store,
  ) {}

  @Get()
  async read(@Param('id') id: string, @Req() request: FastifyRequest) {
    const { approval, door, bot } = await this.find(id, request);
    await this.doors.admit([door], request, () => undefined);
    const hasExpired = approval.outcome ? approval.outcome === 'expired' : approval.expiresAt <= new Date();
    if (hasExpired) throw new Refused(410, bot.agent.notices.decisionExpired);
    return interactionOf(bot, approval);
  }

  @Post('decisions')
  @HttpCode(200)
  async decide(@Param('id') id: string, @Req() request: FastifyRequest) {
    const { approval, door, bot, desk } = await this.find(id, request);
    const [body] = await this.doors.admit([door], request, (signed) => {
      const ballot = parseBody(signed.body, ballotBody);
      // The signature leaves out the path, so only the body can tie a decision to its request.
      if (ballot.requestID !== undefined && ballot.requestID !== id)
        throw new BadInput('requestID is not the one in the path.');
      return ballot;
    });

    const label = body.decidedBy || approval.requester.id;
    const voter = voterOf(bot, door.connection.name, { id: label, name: label });
    const result = await decide(desk, { id }, { ...body, voter });
    if (!result.accepted) throw new Refused(result.status, result.notice.text);
    const { requestID, code, status, threadID, agentID } = interactionOf(bot, result.approval);
    const { decision, reason = null } = result.approval.votes.at(-1) ?? body;
    const editedData = body.editedData ?? null;
    return { requestID, code, status, decision, editedData, reason, threadID, agentID, executionID: approval.turnId };
  }

  private async find(id: string, request: FastifyRequest) {
    const approval = z.uuid().safeParse(id).success ? await this.store.approvals.find({ id }) : undefined;
    const connections = approval ? [approval, ...approval.prompts].map(({ connection }) => connection) : [];
    const door = await this.doors.signedBy(connections, request);
    const workspace = approval && (await this.workspaces.of(approval.connection));
    if (!workspace || !door) throw new Refused(404, 'There is no such request.');
    return { approval, door, ...workspace };
  }
}
