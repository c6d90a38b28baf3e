import { createInterface, type Interface } from 'node:readline';

/** Standard input, a line at a time. Lines that were piped in wait their turn. */
export class Lines {
  private readonly reader: Interface;
  private readonly waiting: string[] = [];
  private wake?: () => void;
  private isOpen = true;

  /** @param onInterrupt hears Ctrl-C, which line editing keeps from the process */
  constructor(onInterrupt: () => void) {
    const { stdin, stdout } = process;
    this.reader = createInterface({ input: stdin, output: stdin.isTTY ? stdout : undefined });
    this.reader.on('SIGINT', onInterrupt);
    this.reader.on('line', (line) => {
      this.waiting.push(line);
      this.wake?.();
    });
    this.reader.on('close', () => {
      this.isOpen = false;
      this.wake?.();
    });
  }

  get hasEnded(): boolean {
    return !this.isOpen && this.waiting.length === 0;
  }

  /** What a person typed before they saw a question is no answer to it. */
  forgetTypedAhead(): void {
    if (process.stdin.isTTY) this.waiting.length = 0;
  }

  /** Nothing once the input has ended, or the signal has aborted. */
  async next(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.isOpen && this.waiting.length === 0 && !signal.aborted) {
      this.reader.setPrompt(prompt);
      this.reader.prompt();
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (this.wake = () => resolve());
      signal.addEventListener('abort', wake);
      await promise;
      signal.removeEventListener('abort', wake);
    }
    return signal.aborted ? undefined : this.waiting.shift();
  }

  close(): void {
    this.reader.close();
  }
}
