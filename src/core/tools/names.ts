import type { ServerSpec } from '../config/spec';
import { hashOf } from '../hash';

const MAX_LENGTH = 64;
const VALID = /^[\w-]{1,64}$/;

export function prefixedName({ toolNamePrefix }: Pick<ServerSpec, 'toolNamePrefix'>, tool: string): string {
  if (!toolNamePrefix) return tool;
  return /[_-]$/.test(toolNamePrefix) ? toolNamePrefix + tool : `${toolNamePrefix}_${tool}`;
}

/** Settings may name a tool with or without its prefix. */
export function isListed(list: string[], spec: ServerSpec, tool: string): boolean {
  return list.includes(tool) || list.includes(prefixedName(spec, tool));
}

function repeated(names: string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(names.filter((name) => seen.has(name) || !seen.add(name)));
}

/** The model-facing name of each tool. It depends on the set of tools, not on their order. */
export function assignAliases(tools: { server: string; name: string }[]): string[] {
  const shared = repeated(tools.map(({ name }) => name));
  const candidates = tools.map(({ server, name }) => {
    const isOwn = VALID.test(name) && !shared.has(name);
    // Gemini refuses a name that starts with a digit or a dash.
    const qualified = `${server}_${name}`.replaceAll(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_');
    return { server, name, isOwn, alias: isOwn ? name : qualified };
  });
  const contested = repeated(candidates.map(({ alias }) => alias));
  return candidates.map(({ server, name, isOwn, alias }) =>
    isOwn || (alias.length <= MAX_LENGTH && !contested.has(alias))
      ? alias
      : `${alias.slice(0, MAX_LENGTH - 9)}_${hashOf([server, name]).slice(0, 8)}`,
  );
}
