import type { Tool } from '../../shared/mcp';
import type { ServerSpec } from '../config/spec';
import { hashOf } from '../hash';

const MAX_LENGTH = 64;
const VALID = /^[\w-]{1,64}$/;

export function prefixedName({ toolNamePrefix }: Pick<ServerSpec, 'toolNamePrefix'>, tool: string): string {
  if (!toolNamePrefix) return tool;
  return /[_-]$/.test(toolNamePrefix) ? toolNamePrefix + tool : `${toolNamePrefix}_${tool}`;
}

/** `*` stands for any run of characters. */
function matches(pattern: string, name: string): boolean {
  if (!pattern.includes('*')) return pattern === name;
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  let end = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && end <= name.length - last.length;
}

/** Settings may name a tool with or without its prefix. */
export function isListed(list: string[], spec: ServerSpec, tool: string): boolean {
  return list.some((pattern) => matches(pattern, tool) || matches(pattern, prefixedName(spec, tool)));
}

export function isAllowed(spec: ServerSpec, { name }: Tool): boolean {
  return (!spec.allowedTools || isListed(spec.allowedTools, spec, name)) && !isListed(spec.blockedTools, spec, name);
}

/** The names that a tool can get: its own, then with its server's, then with a hash. */
export function possibleAliases(server: string, name: string): [string, string, string] {
  return [name, qualify(server, name), hashed(server, name)];
}

function qualify(server: string, name: string): string {
  // Gemini refuses a name that starts with a digit or a dash.
  return `${server}_${name}`.replaceAll(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_');
}

function hashed(server: string, name: string): string {
  return `${qualify(server, name).slice(0, MAX_LENGTH - 9)}_${hashOf([server, name]).slice(0, 8)}`;
}

function repeated(names: string[]): Set<string> {
  const seen = new Set<string>();
  const twice = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) twice.add(name);
    seen.add(name);
  }
  return twice;
}

/** The model-facing name of each tool. It depends on the set of tools, not on their order. */
export function assignAliases(tools: { server: string; name: string }[]): string[] {
  const shared = repeated(tools.map(({ name }) => name));
  const candidates = tools.map(({ server, name }) => {
    const isOwn = VALID.test(name) && !shared.has(name);
    return { server, name, isOwn, alias: isOwn ? name : qualify(server, name) };
  });
  const contested = repeated(candidates.map(({ alias }) => alias));
  return candidates.map(({ server, name, isOwn, alias }) =>
    isOwn || (alias.length <= MAX_LENGTH && !contested.has(alias)) ? alias : hashed(server, name),
  );
}
