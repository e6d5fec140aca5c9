import type { Content, ToolResult } from './mcp';

function size(base64: string): string {
  return `${Math.ceil((base64.length * 0.75) / 1024)} KB`;
}

/** A block as text. Binary data is described, never spelt out. */
export function contentText(block: Content): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return `[${block.type}: ${block.mimeType}, ${size(block.data)}]`;
    case 'resource_link':
      return `[link: ${block.name}, ${block.uri}]`;
    case 'resource': {
      const { uri, text, blob = '', mimeType = 'binary' } = block.resource;
      return text === undefined ? `[resource: ${uri}, ${mimeType}, ${size(blob)}]` : `[resource: ${uri}]\n${text}`;
    }
  }
}

/** A result as text. Structured content normally repeats the text, so it counts only when there is none. */
export function resultText({ content, structuredContent }: ToolResult): string {
  const parts = content.map(contentText);
  if (structuredContent !== undefined && !content.some((block) => block.type === 'text' && block.text))
    parts.push(JSON.stringify(structuredContent));
  return parts.join('\n');
}
