import { pick } from 'es-toolkit';
import type { Rule } from '../../../shared/approval/rules';
import { isReadOnly, type Tool } from '../../../shared/mcp';
import { canonicalJson, type JsonObject } from '../../../shared/json';
import { definitionHash } from '../../config/sameness';
import { describeTarget } from '../../config/describe-target';
import type { ServerSpec } from '../../config/spec';
import { hashOf } from '../../hash';
import { Records } from '../../records';
import { READ_RESOURCE } from '../operations';
import type { CatalogTool, ChatLabel } from '../types';
import { rulesCovering, rulesToOffer } from './rules';

/** Holds for one definition of a server, and for the tool as it was then. */
export interface Grant {
  key: string;
  /** The server's name at the time. */
  server: string;
  serverId?: string;
  target: string;
  /** The tool on whose card it was given. */
  tool: string;
  /** The description and schema that the user agreed to. */
  terms: string;
  /** Absent when it covers every call of that one tool. */
  rule?: Rule;
  /** Of a rule for a server: the tools that it had then, each with a hash of its terms. */
  tools?: Record<string, string>;
  granted: number;
  /** Set when it holds for one chat only. */
  chat?: ChatLabel;
}

const hashes = new WeakMap<ServerSpec, string>();

function isForServer(rule: Rule | undefined): boolean {
  return rule?.kind === 'server' || rule?.kind === 'readOnly';
}

function nameOf({ tool, operation }: CatalogTool): string {
  return operation?.subject ? `${tool.name} ${operation.subject}` : tool.name;
}

/** Under its first name, so that a rename changes nothing. */
function keyOf(entry: CatalogTool, rule?: Rule): string {
  const { spec, firstName } = entry.server;
  const hash = hashes.get(spec) ?? definitionHash({ ...spec, name: firstName });
  hashes.set(spec, hash);
  return JSON.stringify([firstName, hash, isForServer(rule) ? null : nameOf(entry), ...(rule ? [hashOf(rule)] : [])]);
}

function termsOf({ description = '', inputSchema, annotations: all }: Tool): string {
  // Only those that we act on, so that no other takes a grant away.
  const annotations = all && pick(all, ['title', 'readOnlyHint', 'destructiveHint', 'openWorldHint']);
  return `${description}\n${canonicalJson({ inputSchema, annotations }, 2)}\n`;
}

function grantFor(entry: CatalogTool, rule?: Rule): Grant {
  const { spec, id: serverId, listing } = entry.server;
  const subject = { server: spec.name, serverId, target: describeTarget(spec), tool: nameOf(entry) };
  const grant = { key: keyOf(entry, rule), ...subject, terms: termsOf(entry.tool), rule, granted: Date.now() };
  if (!isForServer(rule)) return grant;
  // A tool of the same name comes later, and takes its place.
  const tools = listing.hasResources ? [READ_RESOURCE, ...listing.tools] : listing.tools;
  const covered = tools.filter((tool) => rule?.kind === 'server' || isReadOnly(tool));
  return { ...grant, tools: Object.fromEntries(covered.map((tool) => [tool.name, hashOf(termsOf(tool))])) };
}

function isUnchanged({ terms, tools }: Grant, tool: Tool): boolean {
  return tools ? tools[tool.name] === hashOf(termsOf(tool)) : terms === termsOf(tool);
}

export class Grants {
  private readonly stored: Records<Grant>;
  /** These last until the window closes. */
  private readonly inChats = new Map<string, Grant>();

  /** `folders` are the workspace's, from which a call's paths may start. */
  constructor(
    storageDir: string,
    private readonly folders: () => string[],
  ) {
    this.stored = new Records(storageDir, 'grants');
  }

  covers(entry: CatalogTool, chatId?: string, args?: JsonObject): boolean {
    for (const grant of this.matching(entry, chatId, args)) if (isUnchanged(grant, entry.tool)) return true;
    return false;
  }

  rulesToOffer(entry: CatalogTool, args: JsonObject): Rule[] {
    return entry.operation?.subject ? [] : rulesToOffer({ entry, args, folders: this.folders() });
  }

  allowInChat(entry: CatalogTool, chat: ChatLabel, rule?: Rule): void {
    this.inChats.set(`${chat.id}${keyOf(entry, rule)}`, { ...grantFor(entry, rule), chat });
  }

  allowAlways(entry: CatalogTool, rule?: Rule): Promise<void> {
    return this.stored.set(keyOf(entry, rule), grantFor(entry, rule));
  }

  /** The lines that differ from the tool that was allowed, if one was. */
  async changesSinceGrant(
    entry: CatalogTool,
    chatId: string | undefined,
    args: JsonObject,
  ): Promise<string | undefined> {
    const [grant] = this.matching(entry, chatId, args);
    if (!grant) return undefined;
    if (grant.tools)
      return `It is not among the tools that you allowed on ${entry.server.spec.name}, as they were then.`;
    const { structuredPatch } = await import('diff');
    const patch = structuredPatch('', '', grant.terms, termsOf(entry.tool), '', '', { context: 2, maxEditLength: 500 });
    return patch ? patch.hunks.flatMap(({ lines }) => lines).join('\n') : 'The tool was rewritten.';
  }

  list(): Grant[] {
    return [...this.stored.all(), ...this.inChats.values()].toSorted(
      (a, b) => a.server.localeCompare(b.server) || a.tool.localeCompare(b.tool),
    );
  }

  async revoke({ key, chat }: Grant): Promise<void> {
    if (chat) this.inChats.delete(`${chat.id}${key}`);
    else await this.stored.delete(key);
  }

  /** The grants that were given for such a call, whether or not the tool has changed since. */
  private *matching(entry: CatalogTool, chatId?: string, args?: JsonObject): Generator<Grant> {
    const under = (key: string) =>
      [this.inChats.get(`${chatId}${key}`), this.stored.get(key)].filter((grant) => grant !== undefined);
    yield* under(keyOf(entry));
    if (entry.operation?.subject) return;
    for (const rule of rulesCovering({ entry, args, folders: this.folders() })) yield* under(keyOf(entry, rule));
  }
}
