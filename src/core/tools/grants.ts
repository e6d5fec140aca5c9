import { definitionHash, describeTarget } from '../config/definition';
import { canonicalJson } from '../hash';
import { Records } from '../records';
import type { CatalogTool } from './types';

/** An "Always allow". It holds for one definition of a server, and for the tool as it was then. */
export interface Grant {
  key: string;
  server: string;
  target: string;
  tool: string;
  /** The description and schema that the user agreed to. */
  terms: string;
  granted: number;
}

function keyOf({ server: { spec }, tool }: CatalogTool): string {
  return JSON.stringify([spec.name, definitionHash(spec), tool.name]);
}

function termsOf({ tool: { description = '', inputSchema, annotations } }: CatalogTool): string {
  return `${description}\n${canonicalJson({ inputSchema, annotations }, 2)}\n`;
}

export class Grants {
  private readonly stored: Records<Grant>;
  /** "Allow for this chat" lasts until the window closes. */
  private readonly inChats = new Map<string, string>();

  constructor(storageDir: string) {
    this.stored = new Records(storageDir, 'grants');
  }

  covers(entry: CatalogTool, chatId?: string): boolean {
    const [key, terms] = [keyOf(entry), termsOf(entry)];
    return this.inChats.get(`${chatId}${key}`) === terms || this.stored.get(key)?.terms === terms;
  }

  allowInChat(entry: CatalogTool, chatId: string): void {
    this.inChats.set(`${chatId}${keyOf(entry)}`, termsOf(entry));
  }

  allowAlways(entry: CatalogTool): Promise<void> {
    const { spec } = entry.server;
    const key = keyOf(entry);
    const grant = { key, server: spec.name, target: describeTarget(spec), tool: entry.tool.name };
    return this.stored.set(key, { ...grant, terms: termsOf(entry), granted: Date.now() });
  }

  /** The lines that differ from the tool that was allowed, if one was. */
  async changesSinceGrant(entry: CatalogTool): Promise<string | undefined> {
    const grant = this.stored.get(keyOf(entry));
    if (!grant) return undefined;
    const { structuredPatch } = await import('diff');
    const patch = structuredPatch('', '', grant.terms, termsOf(entry), '', '', { context: 2, maxEditLength: 500 });
    return patch ? patch.hunks.flatMap(({ lines }) => lines).join('\n') : 'The tool was rewritten.';
  }

  list(): Grant[] {
    return this.stored.all().toSorted((a, b) => a.server.localeCompare(b.server) || a.tool.localeCompare(b.tool));
  }

  revoke(grant: Grant): Promise<void> {
    return this.stored.delete(grant.key);
  }
}
