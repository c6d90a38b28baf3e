interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface BatcherOptions<Item> {
  /** The most that one batch weighs. A heavier item goes alone. */
  limit: number;
  /** 1 unless given. */
  weigh?(item: Item): number;
  /** Whether one item may have caused this error. If so each is tried alone, so that it fails no other. */
  blamesItem?(error: unknown): boolean;
}

/** Group commit: whatever is waiting goes in the next batch, in order, one batch at a time and with no timer. */
export class Batcher<Item, Result = void> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private running = false;

  /** @param flush gives one result for each item, in order, or nothing */
  constructor(
    private readonly flush: (items: Item[]) => Promise<Result[] | void>,
    private readonly options: BatcherOptions<Item>,
  ) {}

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, resolve, reject });
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.running || this.waiting.length === 0) return;
    this.running = true;
    // Everything that this round of the event loop brings joins the batch.
    setImmediate(() => {
      void this.run(this.take()).then(() => {
        this.running = false;
        this.schedule();
      });
    });
  }

  private take(): Waiting<Item, Result>[] {
    let weight = 0;
    const excess = this.waiting.findIndex(
      ({ item }) => (weight += this.options.weigh?.(item) ?? 1) > this.options.limit,
    );
    return this.waiting.splice(0, excess < 0 ? this.waiting.length : Math.max(1, excess));
  }

  private async run(batch: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await this.flush(batch.map(({ item }) => item));
      batch.forEach((waiting, index) => waiting.resolve(results?.[index] as Result));
    } catch (error) {
      const isolate = batch.length > 1 && this.options.blamesItem?.(error);
      for (const waiting of batch) {
        if (isolate) await this.run([waiting]);
        else waiting.reject(error);
      }
    }
  }
}
