import type { ToolContext } from '@gatehouse/core';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { resultText } from '../result-text.js';

type Attaching = Pick<ToolContext, 'attach'>;

function blockText(block: ContentBlock, context: Attaching): string {
  const asFile = (base64: string, type = '', uri?: string) => {
    // A server says by its audience when something is for the model alone.
    const send = block.annotations?.audience?.includes('user') ?? true;
    context.attach(new File([Buffer.from(base64, 'base64')], uri?.split(/[?#]/)[0] ?? '', { type }), { send });
    return `[${uri ?? block.type}]`;
  };
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return asFile(block.data, block.mimeType);
    case 'resource_link':
      return `[${block.name}: ${block.uri}]${block.description ? ` ${block.description}` : ''}`;
    case 'resource': {
      const { resource } = block;
      return 'text' in resource
        ? `[${resource.uri}]\n${resource.text}`
        : asFile(resource.blob, resource.mimeType, resource.uri);
    }
  }
}

/** What the model reads of a server's result. Its bytes become files. */
export function contentText({ content, structuredContent }: CallToolResult, context: Attaching): string {
  const parts = content.map((block) => blockText(block, context));
  // A server that sends both repeats the structured result in its text.
  const hasText = content.some(({ type }) => type === 'text');
  if (!hasText && structuredContent !== undefined) parts.push(resultText(structuredContent));
  return parts.join('\n');
}
