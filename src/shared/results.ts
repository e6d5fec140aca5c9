import { isEqual } from 'es-toolkit';
import type { CallOutcome } from './calls';
import { isObject } from './json';
import type { Content, ToolResult } from './mcp';
import { fileSize } from './text';
import type { Printed } from './traffic';

function size(base64: string): string {
  return fileSize(base64.length * 0.75);
}

export function binaryOf(block: Content): { mimeType: string; data: string } | undefined {
  if (block.type === 'image' || block.type === 'audio') return { mimeType: block.mimeType, data: block.data };
  if (block.type !== 'resource' || block.resource.text !== undefined || !block.resource.blob) return undefined;
  return { mimeType: block.resource.mimeType ?? '', data: block.resource.blob };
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

/** The stretch of the text that could be the value's JSON. */
function jsonPart(text: string, value: unknown): string {
  const between = (open: string, close: string) => text.slice(text.indexOf(open), text.lastIndexOf(close) + 1);
  if (Array.isArray(value)) return between('[', ']');
  return isObject(value) ? between('{', '}') : text;
}

/** Whether the text is the value, or holds its JSON, perhaps after a sentence or in a fence. */
function spellsOut(text: string, value: unknown): boolean {
  if (typeof value === 'string' && (text === value || (value.length >= 20 && text.includes(value)))) return true;
  try {
    return isEqual(JSON.parse(jsonPart(text, value)), value);
  } catch {
    return false;
  }
}

/** Whether the content already holds all of the structured content. */
export function repeatsData({ content, structuredContent: data }: ToolResult): boolean {
  const texts = content.flatMap((block) => (block.type === 'text' && block.text ? block.text : []));
  // SDKs wrap what is no object as `{ "result": … }`, and send a list's items as one block each.
  const inside = isObject(data) ? Object.values(data) : [];
  const readings = inside.length === 1 ? [data, inside[0]] : [data];
  const isItemised = (list: unknown) =>
    Array.isArray(list) &&
    list.length > 0 &&
    (isEqual(list, content) ||
      (list.length === texts.length && texts.every((text, index) => spellsOut(text, list[index]))));
  return readings.some((value) => isItemised(value) || texts.some((text) => spellsOut(text, value)));
}

/** A result as text, with its structured content unless the text holds that already. */
export function resultText(result: ToolResult): string {
  const { content, structuredContent } = result;
  const parts = content.map(contentText);
  if (structuredContent !== undefined && !repeatsData(result)) parts.push(JSON.stringify(structuredContent));
  return parts.join('\n');
}

export function errorDataText(data: unknown): string {
  return typeof data === 'string' ? data : JSON.stringify(data, null, 2);
}

/** The message of a crash quotes the end of stderr, which need not be shown twice. */
export function withoutQuotedStderr({ message, stderr }: { message: string; stderr?: Printed }): string {
  const isNew = (line: string, at: number) => at === 0 || !stderr?.text.includes(line.trim());
  return message.split('\n').filter(isNew).join('\n');
}

/** A terminal cannot follow a path that is folded, or that starts from the server's folder. */
function withWholePaths({ text, links }: Printed): string {
  const unclear = links.filter(({ start, file }) => ![file, 'file:'].some((path) => text.startsWith(path, start)));
  const places = new Set(unclear.map(({ file, line }) => `  ${file}:${line}`));
  return places.size > 0 ? [text, 'Files named above:', ...places].join('\n') : text;
}

/** What is known of a failed call beside its result or message, each part under its heading. */
export function failureDetails(outcome: CallOutcome): string[] {
  const data = 'data' in outcome && `The error's data:\n${errorDataText(outcome.data)}`;
  const stderr = outcome.stderr && `The server's stderr during this call:\n${withWholePaths(outcome.stderr)}`;
  return [data, stderr].filter((part) => typeof part === 'string');
}
