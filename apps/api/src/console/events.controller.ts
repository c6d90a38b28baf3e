import type { ServerResponse } from 'node:http';
import { Admin, API_PATH, type Change } from '@gatehouse/admin';
import { pause } from '@gatehouse/core';
import { Store } from '@gatehouse/store';
import { Controller, Get, type OnModuleDestroy, Param, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { principalOf } from '../admin/principal-of.js';
import { ChangeWatch, LOOK_EVERY_MS } from './change-watch.js';

const RECHECK_EVERY_MS = 2 * LOOK_EVERY_MS;
const MOST_UNREAD_BYTES = 1024 ** 2;

/** Says what changed in a workspace, and never what it now holds: the reader asks the routes, which know what they may see. */
@Controller(API_PATH)
export class EventsController implements OnModuleDestroy {
  private readonly watches = new Map<string, Promise<ChangeWatch>>();
  private readonly streams = new Set<ServerResponse>();

  constructor(
    private readonly admin: Admin,
    private readonly store: Store,
  ) {}

  @Get('workspaces/:workspace/events')
  async events(@Param('workspace') workspace: string, @Req() request: FastifyRequest, @Res() reply: FastifyReply) {
    // Lets in, refuses and counts as every route of the workspace does.
    await this.admin.serve(await principalOf(request, this.store), 'GET /me', { workspace, readBody: () => undefined });
    const { listeners } = await this.watchOf(workspace);
    const { raw } = reply.hijack();
    const isOpen = () => !raw.destroyed && !raw.writableEnded;
    const write = (text: string) => {
      if (raw.writableLength > MOST_UNREAD_BYTES) raw.destroy();
      else if (isOpen()) raw.write(text);
    };
    const tell = (change: Change) => write(`data: ${JSON.stringify(change)}\n\n`);
    raw.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    listeners.add(tell);
    this.streams.add(raw);
    tell({ kind: 'ready' });
    try {
      for (await pause(RECHECK_EVERY_MS); isOpen(); await pause(RECHECK_EVERY_MS)) {
        if (!(await principalOf(request, this.store))) return tell({ kind: 'ended' });
        write(': keep-alive\n\n');
      }
    } catch {
      // Postgres is away, so nobody can be vouched for. The reader connects again.
    } finally {
      listeners.delete(tell);
      this.streams.delete(raw);
      raw.end();
    }
  }

  /** Readers move to another replica, and hold up no drain. */
  onModuleDestroy(): void {
    for (const stream of this.streams) stream.end();
  }

  private watchOf(workspace: string): Promise<ChangeWatch> {
    let watch = this.watches.get(workspace);
    if (!watch) {
      watch = ChangeWatch.of(this.store.database, workspace);
      this.watches.set(workspace, watch);
      const forget = () => this.watches.delete(workspace);
      void watch.then((made) => made.run()).then(forget, forget);
    }
    return watch;
  }
}
