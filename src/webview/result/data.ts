import { isObject, type JsonObject } from '../../shared/json';
import type { ToolResult } from '../../shared/mcp';

const MAX_PARSED = 2_000_000;

export interface Table {
  rows: JsonObject[];
  /** The property that holds the rows, when the result has other things beside it. */
  partOf?: string;
}

/** The object or array that a text holds, unless it is huge or parsing would round one of its numbers. */
export function jsonIn(text: string): unknown {
  if (text.length > MAX_PARSED || !/^\s*[[{]/.test(text) || /[:,[]\s*-?\d{16}/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function pretty(value: unknown, indent = 2): string {
  try {
    return JSON.stringify(value, null, indent) ?? '';
  } catch {
    return '(nested too deeply to show)';
  }
}

/** A list of records in the result: as its structured content, its one text, or one text per record. */
export function tableIn({ content, structuredContent }: ToolResult): Table | undefined {
  const texts = () => content.map((block) => (block.type === 'text' ? jsonIn(block.text) : undefined));
  const data = structuredContent ?? (content.length === 1 ? texts()[0] : texts());
  if (isRecords(data)) return { rows: data };
  const entries = isObject(data) ? Object.entries(data) : [];
  const lists = entries.flatMap(([name, rows]) => (isRecords(rows) ? [{ name, rows }] : []));
  const [longest] = lists.toSorted((a, b) => b.rows.length - a.rows.length);
  return longest && { rows: longest.rows, partOf: entries.length > 1 ? longest.name : undefined };
}

function isRecords(value: unknown): value is JsonObject[] {
  return Array.isArray(value) && value.length > 0 && value.every(isObject) && Object.keys(value[0] ?? {}).length > 0;
}

/** The response as JSON, with long strings cut: base64 says nothing to a reader, and megabytes of it are slow. */
export function rawText(result: ToolResult): string {
  const shorten = (key: string, value: unknown) => {
    const limit = key === 'data' || key === 'blob' ? 200 : 20_000;
    return typeof value === 'string' && value.length > limit
      ? `${value.slice(0, limit)}… (${value.length.toLocaleString('en-US')} characters)`
      : value;
  };
  try {
    return JSON.stringify(result, shorten, 2);
  } catch {
    return pretty(result);
  }
}
