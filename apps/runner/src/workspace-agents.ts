import { createAgent } from '@gatehouse/agents';
import { type Agent, AgentFailure, type Log, type Toolbox } from '@gatehouse/core';
import type { Workspace } from '@gatehouse/workspaces';

const NO_AGENT: Agent = { run: () => Promise.reject(new AgentFailure('the workspace has no model')) };

/** Each workspace's agent, and those of the folder's tools that it has been granted. */
export class WorkspaceAgents {
  // A workspace that changes is a new object, so what was made for the old one goes with it.
  private readonly made = new WeakMap<Workspace, Promise<{ agent: Agent; toolbox: Pick<Toolbox, 'tools'> }>>();

  constructor(
    folder: Workspace,
    agent: Agent,
    private readonly toolbox: Toolbox,
    private readonly log: Log,
  ) {
    this.made.set(folder, Promise.resolve({ agent, toolbox }));
  }

  of(workspace: Workspace) {
    const made = this.made.get(workspace) ?? this.make(workspace);
    this.made.set(workspace, made);
    return made;
  }

  private async make({ bot, tools = [] }: Workspace) {
    const agent = bot.agent.model || bot.agent.remote || bot.agentFile ? await createAgent(bot, this.log) : NO_AGENT;
    return {
      agent,
      toolbox: { tools: () => new Map([...this.toolbox.tools()].filter(([name]) => tools.includes(name))) },
    };
  }
}
