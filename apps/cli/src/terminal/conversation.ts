import { type Asker, type Reply, Unanswered, type Waiting } from '@gatehouse/api';
import { decide, type Desk } from '@gatehouse/approvals';
import { type Delta, type Log, TERMINAL, threadIdOf } from '@gatehouse/core';
import { refusalOf } from '@gatehouse/routes';
import type { Approval } from '@gatehouse/store';
import { printable } from '../table.js';
import { askDecision, operatorName, operatorOf } from './ask-decision.js';
import { Lines } from './lines.js';

const { stdin, stdout } = process;

/** One thread, in the terminal. */
export class Conversation {
  private readonly lines: Lines;
  private readonly waiting: Waiting;
  private isMidLine = false;

  constructor(
    private readonly asker: Asker,
    private readonly desk: Desk,
    private readonly thread: string,
    gone: AbortController,
    private readonly log: Log,
  ) {
    this.lines = new Lines(() => gone.abort());
    const watcher = { delta: (delta: Delta) => this.show(delta), reset: () => this.note('The answer starts again.') };
    this.waiting = { gone: gone.signal, watcher };
  }

  async run(): Promise<void> {
    const { thread, waiting } = this;
    if (stdin.isTTY) console.log(`Talking to ${this.desk.bot.agent.name}. Ctrl-D leaves.`);
    const leftOpen = await this.desk.store.approvals.open({
      threadId: threadIdOf(TERMINAL, thread),
      holdsThread: true,
    });
    await this.seeThrough(async () => ({ text: '', pending: leftOpen }));
    for (let text; (text = await this.lines.next('> ', waiting.gone)) !== undefined;) {
      const ask = { ...waiting, connection: TERMINAL, thread, userId: operatorName(), text };
      if (text.trim()) await this.seeThrough(() => this.asker.ask(ask));
    }
    this.lines.close();
  }

  private async seeThrough(begin: () => Promise<Reply>): Promise<void> {
    try {
      let pending = this.pendingAfter(await begin());
      while (pending[0]) pending = await this.resolve(pending[0]);
      this.endLine();
    } catch (error) {
      this.endLine();
      if (this.waiting.gone.aborted) return;
      const cause = error instanceof Unanswered && error.cause ? ` (Cause: ${error.cause}.)` : '';
      console.error(refusalOf(error, this.log).message + cause);
      if (!stdin.isTTY) process.exitCode = 1;
    }
  }

  /** Gives the requests that are open afterwards, and that there is any point in asking about. */
  private async resolve(approval: Approval): Promise<Approval[]> {
    this.endLine();
    const choice = await askDecision(this.desk, this.lines, approval, this.waiting.gone);
    if (!choice && (this.lines.hasEnded || this.waiting.gone.aborted)) return [];
    const reply = await this.asker.resume(approval.turnId, this.waiting, async () => {
      const result =
        choice && (await decide(this.desk, { id: approval.id }, { ...choice, voter: operatorOf(this.desk.bot) }));
      if (result?.notice) console.log(result.notice.text);
    });
    return this.pendingAfter(reply);
  }

  private pendingAfter({ files = [], pending }: Reply): Approval[] {
    for (const { name, url } of files) this.note(`${name}: ${url}`);
    return pending;
  }

  private show(delta: Delta): void {
    if (delta.type === 'text') {
      stdout.write(printable(delta.text));
      this.isMidLine = !delta.text.endsWith('\n');
    } else if (delta.type === 'toolRun' && delta.state !== 'done' && stdin.isTTY) {
      this.note(`${delta.name}: ${delta.detail ?? delta.state}`);
    }
  }

  private note(text: string): void {
    this.endLine();
    console.log(printable(`[${text}]`));
  }

  private endLine(): void {
    if (this.isMidLine) stdout.write('\n');
    this.isMidLine = false;
  }
}
