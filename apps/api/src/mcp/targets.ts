import { Bot, type McpServerConfig } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { type McpSource, startMcpSource } from '@gatehouse/tools';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';

/** The servers behind the `mcp` exposures. Exposures of one target share its connection. */
@Injectable()
export class McpTargets implements OnApplicationShutdown {
  private readonly sources = new Map<string, Promise<McpSource>>();

  constructor(
    private readonly bot: Bot,
    private readonly log: Logger,
  ) {}

  named(name: string): Promise<McpSource> {
    const source = this.sources.get(name) ?? startMcpSource(this.bot.mcpServers.get(name) as McpServerConfig, this.log);
    this.sources.set(name, source);
    return source;
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.sources.values()].map(async (source) => (await source).close()));
  }
}
