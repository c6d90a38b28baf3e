import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { resultText } from '../result-text.js';

const leftOut = (what: string, mimeType: string | undefined, base64: string) =>
  `[${what}, ${mimeType ?? 'of unknown type'}, ${Buffer.byteLength(base64, 'base64')} bytes: not shown]`;

function blockText(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return leftOut(block.type, block.mimeType, block.data);
    case 'resource_link':
      return `[${block.name}: ${block.uri}]${block.description ? ` ${block.description}` : ''}`;
    case 'resource': {
      const { resource } = block;
      return 'text' in resource
        ? `[${resource.uri}]\n${resource.text}`
        : leftOut(resource.uri, resource.mimeType, resource.blob);
    }
  }
}

/** What the model reads of a server's result. Bytes are named and not sent: as text they would mean nothing. */
export function contentText({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(blockText);
  // A server that sends both repeats the structured result in its text.
  const hasText = content.some(({ type }) => type === 'text');
  if (!hasText && structuredContent !== undefined) parts.push(resultText(structuredContent));
  return parts.join('\n');
}
