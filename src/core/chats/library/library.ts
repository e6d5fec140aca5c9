import type { JsonObject } from '../../../shared/json';
import type { Tool } from '../../../shared/mcp';
import type { CallResult } from '../../agent/entries';
import type { ServerTool, ToolAnswer, ToolContext } from '../../agent/types';
import type { Server } from '../../servers/types';
import { labelSkills } from '../../skills/labels';
import type { Skill, WorkspaceSkill } from '../../skills/types';
import { findWorkspaceSkills } from '../../skills/workspace';
import { LOAD_SKILL, modelToolsOf, whyBarred } from '../../tools/operations';
import type { CatalogTool, Operation } from '../../tools/types';
import type { ChatStore } from '../store';
import type { ChatServices } from '../types';

interface ChatTools {
  excludes(entry: CatalogTool): boolean;
  call(entry: CatalogTool, args: JsonObject, context: ToolContext): Promise<ToolAnswer>;
}

/** A built-in tool that is offered only while there is something for it to read. */
export interface Reader {
  tool: Tool;
  isOffered(library: ChatLibrary): boolean;
  run(library: ChatLibrary, args: JsonObject, context: ToolContext): Promise<ToolAnswer>;
}

const BUILT_IN: ServerTool['server'] = { spec: { name: 'built-in' }, listing: {} };

export const NOT_RUN: ToolAnswer = { outcome: { status: 'cancelled', message: 'Stopped before it ran.' } };

export function invalid(message: string): ToolAnswer {
  return { outcome: { status: 'invalid', message } };
}

/** Models fill an argument that they do not need with null or nothing. Undefined if one is not text. */
export function textArguments(args: JsonObject, names: string[]): Partial<Record<string, string>> | undefined {
  const given = Object.entries(args).filter(([, value]) => value !== null && value !== '');
  const areText = given.every(([name, value]) => names.includes(name) && typeof value === 'string');
  return areText ? (Object.fromEntries(given) as Record<string, string>) : undefined;
}

/** The resources and skills that one chat's agent can read. */
export class ChatLibrary {
  private own: WorkspaceSkill[] = [];
  private labelled?: { inputs: unknown[]; skills: Skill[] };

  constructor(
    readonly services: ChatServices,
    readonly store: ChatStore,
    private readonly tools: ChatTools,
  ) {}

  /** Reads the workspace's skills again, and returns what is wrong with them. */
  async refresh(): Promise<string[]> {
    const { skills, problems } = await findWorkspaceSkills(this.services.workspace());
    this.own = skills;
    return problems;
  }

  /** Also those that this chat may not load, so that a switch changes no label. */
  get skills(): Skill[] {
    const { servers } = this.services.registry;
    const inputs = [this.own, ...servers.flatMap(({ spec, listing }) => [spec, listing.library])];
    const known = this.labelled;
    if (known?.inputs.length === inputs.length && known.inputs.every((one, at) => one === inputs[at]))
      return known.skills;
    this.labelled = { inputs, skills: labelSkills(this.own, servers) };
    return this.labelled.skills;
  }

  get usableSkills(): Skill[] {
    const usable = new Set(this.skillServers);
    return this.skills.filter((skill) => 'root' in skill || usable.has(skill.server));
  }

  get skillServers(): Server[] {
    return this.services.registry.servers.filter((one) => one.listing.library?.skills && !this.whyNot(one, LOAD_SKILL));
  }

  /** Also those that this chat may not read. */
  get withResources(): Server[] {
    return this.services.registry.servers.filter(({ listing }) => listing.hasResources);
  }

  /** Why this chat may not ask that of the server. The gate checks again before it sends. */
  whyNot(server: Server, tool: Tool): string | undefined {
    const { catalog } = this.services;
    const entry = { alias: tool.name, server, tool };
    // A chat can also have lost a server's tools one by one.
    const tools = modelToolsOf(catalog, server);
    const isUsed = (one: CatalogTool) => catalog.isOn(server, one.tool) && !this.tools.excludes(one);
    const isLeftOut = this.tools.excludes(entry) || (tools.length > 0 && !tools.some(isUsed));
    const leftOut = isLeftOut ? `"${server.spec.name}" is switched off for this chat.` : undefined;
    return whyBarred(catalog, entry) ?? leftOut;
  }

  /** The results of this chat's calls, oldest first. */
  get results(): CallResult[] {
    const { history } = this.store;
    const calls = history.entries.flatMap((entry) => (entry.type === 'reply' ? history.callsOf(entry) : []));
    return calls.map((call) => history.resultOf(call));
  }

  /** The servers' skills that the chat has loaded. They count from then on, even once they are summarised. */
  get loaded(): NonNullable<CallResult['skill']>[] {
    return this.results.flatMap(({ skill }) => skill ?? []);
  }

  /** Sends the operation through the gate, on a card that names its server. */
  async call(
    { server, tool, operation }: { server: Server; tool: Tool; operation: Operation },
    args: JsonObject,
    context: ToolContext,
  ): Promise<ToolAnswer> {
    const caution = [this.crossing(server), operation.caution].filter(Boolean).join(' ') || undefined;
    const entry = { alias: context.call.alias, server, tool, operation: { ...operation, caution } };
    return { ...(await this.tools.call(entry, args, context)), reached: server.spec.name };
  }

  /** The reader as the agent gets it. It steps aside for a server's tool of the same name. */
  toolFor(reader: Reader): ServerTool {
    return {
      alias: this.aliasOf(reader.tool),
      tool: reader.tool,
      server: BUILT_IN,
      readsAnyServer: true,
      run: (args, context) => reader.run(this, args, context),
    };
  }

  aliasOf({ name }: Tool): string {
    let alias = name;
    while (this.services.catalog.find(alias)) alias += '_';
    return alias;
  }

  /** The extension forbids that one server's skill has another server read, unless the user allows that very call. */
  private crossing(server: Server): string | undefined {
    const other = this.loaded.find((skill) => skill.server !== server.id);
    if (!other) return undefined;
    const name = this.services.registry.servers.find(({ id }) => id === other.server)?.spec.name ?? 'another server';
    return `This chat follows a skill of ${name}, which may be why the model reads from ${server.spec.name}.`;
  }
}
