import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from '@ai-sdk/provider';
import type { ModelReply } from '@gatehouse/core';
import { filteredAnswer, incompleteAnswer, reportedFailure } from '../failures.js';
import type { Output } from '../output.js';
import type { Block, SdkVendorData } from './prompt.js';
import { failureOf } from './transport.js';

type PartOf<Type> = Extract<LanguageModelV4StreamPart, { type: Type }>;

/** Builds a reply from a provider's stream parts. */
export class Generation {
  /** By kind and id, in the order in which they began. */
  private readonly blocks = new Map<string, Block>();
  private readonly callIndexes = new Map<string, number>();
  private finish?: PartOf<'finish'>;

  constructor(
    private readonly output: Output,
    private readonly author: string,
  ) {}

  add(part: LanguageModelV4StreamPart): void {
    switch (part.type) {
      case 'text-delta':
        this.output.write('text', part.delta);
        this.block(part.id, { type: 'text', length: 0 }, part.providerMetadata).length += part.delta.length;
        break;
      case 'reasoning-start':
        this.block(part.id, { type: 'reasoning', text: '' }, part.providerMetadata);
        break;
      case 'reasoning-delta':
        this.output.write('reasoning', part.delta);
        this.block(part.id, { type: 'reasoning', text: '' }, part.providerMetadata).text += part.delta;
        break;
      case 'tool-input-start':
        this.callIndexes.set(part.id, this.output.startCall(part.toolName, part.id));
        break;
      case 'tool-input-delta':
        this.output.continueCall(this.callIndexes.get(part.id) ?? -1, part.delta);
        break;
      case 'tool-call':
        this.endCall(part);
        break;
      case 'finish':
        this.finish = part;
        break;
      case 'error':
        throw failureOf(part.error);
      default:
    }
  }

  reply(): ModelReply {
    // A stream that was cut also finishes, but with no reason from the vendor.
    if (!this.finish?.finishReason.raw) throw incompleteAnswer();
    const { finishReason, usage } = this.finish;
    if (finishReason.unified === 'content-filter') throw filteredAnswer(finishReason.raw);
    if (finishReason.unified === 'error') throw reportedFailure(finishReason.raw);

    const blocks = [...this.blocks.values()].filter((block) => block.type !== 'reasoning' || block.metadata);
    const vendor: SdkVendorData = { author: this.author, blocks };
    return this.output.reply(
      finishReason.unified === 'length',
      { inputTokens: usage.inputTokens.total ?? 0, outputTokens: usage.outputTokens.total ?? 0 },
      blocks.some((block) => block.metadata) ? vendor : undefined,
    );
  }

  private endCall({ toolCallId, input, providerMetadata }: PartOf<'tool-call'>): void {
    const index = this.callIndexes.get(toolCallId);
    if (index === undefined) return;
    // The SDK writes {} for a call that had no arguments, and also for one that was cut before them.
    if (!this.output.calls[index]?.arguments && input !== '{}') this.output.continueCall(index, input);
    this.block(String(index), { type: 'call' }, providerMetadata);
  }

  private block<Kind extends Block>(id: string, empty: Kind, metadata?: SharedV4ProviderMetadata) {
    const key = `${empty.type} ${id}`;
    const block = this.blocks.get(key) ?? empty;
    this.blocks.set(key, block);
    for (const [vendor, fields] of Object.entries(metadata ?? {})) {
      block.metadata = { ...block.metadata, [vendor]: { ...block.metadata?.[vendor], ...fields } } as Block['metadata'];
    }
    return block as Extract<Block, { type: Kind['type'] }>;
  }
}
