import type { JsonObject } from '../../../shared/json';
import type { Tool } from '../../../shared/mcp';
import { clip, oneLine } from '../../../shared/text';
import { definitionOf } from '../context/definitions';
import { signatureOf } from '../prompt/signature';
import type { ServerTool, ToolContext } from '../types';
import { builtIn, type TextAnswer } from './built-in';

const LOADED_PER_QUERY = 5;
const LISTED_PER_QUERY = 20;
const MAX_NAMES = 20;
const SUMMARY_CHARS = 70;

const DEFINITION: Tool = {
  name: 'search_tools',
  description: 'Loads definitions of tools, by exact names or by a few words on what they do.',
  inputSchema: {
    type: 'object',
    properties: { names: { type: 'array', items: { type: 'string' } }, query: { type: 'string' } },
  },
};

function named({ alias, server }: ServerTool): string {
  return `- ${alias} (${server.spec.name})`;
}

function summarised(found: ServerTool): string {
  const [sentence] = oneLine(definitionOf(found).description, SUMMARY_CHARS).split(/(?<=\w{3})\. /);
  return sentence ? `${named(found)}: ${sentence}` : named(found);
}

export async function matchesFor(tools: readonly ServerTool[], words: string, limit: number): Promise<ServerTool[]> {
  return words ? (await import('../../tools/search/search')).searchTools(tools, words, limit) : [];
}

async function findTools(args: JsonObject, { toolset }: ToolContext): Promise<TextAnswer> {
  const { serverTools } = toolset;
  const query = typeof args.query === 'string' ? clip(args.query.trim(), 1000) : '';
  const asked = [args.names].flat().filter((name) => typeof name === 'string');
  if (!query && asked.length === 0) return { problem: 'Give "query" as text, or "names" as a list of tool names.' };

  const byAlias = new Map(serverTools.map((tool) => [tool.alias, tool]));
  const names = asked.slice(0, MAX_NAMES);
  const unknown = names.filter((name) => !byAlias.has(name));
  const ranked = await matchesFor(serverTools, query || unknown.join(' '), LISTED_PER_QUERY);
  const exact = [...names, query].flatMap((name) => byAlias.get(name) ?? []);
  const best = query && !byAlias.has(query) ? ranked.slice(0, LOADED_PER_QUERY) : [];
  const wanted = [...new Set([...exact, ...best])];
  let room = toolset.resultLimit;
  const loaded = wanted.filter((tool, rank) => (room -= signatureOf(definitionOf(tool)).length) >= 0 || rank === 0);
  const others = [...new Set([...wanted, ...ranked])].filter((tool) => !loaded.includes(tool));
  const lines = [
    ...(loaded.length > 0 ? ['Loaded, and ready to call:', ...loaded.map(named)] : ['No tool was loaded.']),
    ...(unknown.length > 0 ? [`There is no tool named ${clip(unknown.join(', '), 500)}.`] : []),
    ...(asked.length > names.length ? [`Only the first ${MAX_NAMES} names count; ask for the rest next.`] : []),
    ...(others.length > 0 ? ['Other matches, which you can load by name:', ...others.map(summarised)] : []),
  ];
  return { text: lines.join('\n'), definitions: loaded.map(definitionOf) };
}

// Where tools are deferred, it is the only way to one that comes later.
export const SEARCH_TOOLS = builtIn(DEFINITION, ({ isIndexed, defersTools }) => isIndexed || defersTools, findTools);
