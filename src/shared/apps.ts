// What a tool's `_meta` says about MCP Apps.
import { isObject, type JsonObject } from './json';
import type { Tool } from './mcp';

export const APP_MIME_TYPE = 'text/html;profile=mcp-app';

export function isAppPage({ mimeType }: { mimeType?: string }): boolean {
  return mimeType?.replaceAll(/[\s"]/g, '').toLowerCase() === APP_MIME_TYPE;
}

/** Ties a result to the app that shows it. */
export interface AppLink {
  uri: string;
  /** The server's id, which outlives a rename. */
  server: string;
  /** When a chat holds only a part of the result: the file with all of it, from the folder of chats. */
  stored?: string;
}

/** The `_meta.ui` of a tool or a resource. */
export function uiMetaOf(item: object): JsonObject | undefined {
  return '_meta' in item && isObject(item._meta) && isObject(item._meta.ui) ? item._meta.ui : undefined;
}

export function appUriOf(tool: Tool): string | undefined {
  // The flat key is deprecated, but part of the specification.
  const flat = '_meta' in tool && isObject(tool._meta) ? tool._meta['ui/resourceUri'] : undefined;
  const uri = uiMetaOf(tool)?.resourceUri ?? flat;
  return typeof uri === 'string' && uri.startsWith('ui://') ? uri : undefined;
}

export function isVisibleTo(caller: 'model' | 'app', tool: Tool): boolean {
  return [uiMetaOf(tool)?.visibility ?? caller].flat().includes(caller);
}
