import { isObject } from '../../shared/json';

export interface Variable {
  /** `env`, `secret`, `input`, `workspaceFolder` and so on; `bare` is the `${NAME}` of other clients. */
  kind: string;
  name: string;
  /** As it is written: it may hold variables of its own. */
  fallback?: string;
}

const PLAIN = ['workspaceFolder', 'workspaceFolderBasename', 'userHome', 'pathSeparator', 'extensionFolder'];
const NAMED = ['env', 'secret', 'input'];
export const VARIABLE_KINDS = [...PLAIN, ...NAMED];
const SPELLINGS = new Map([
  ...VARIABLE_KINDS.map((kind) => [kind.toLowerCase(), kind] as const),
  ['workspaceroot', 'workspaceFolder'],
  ['/', 'pathSeparator'],
]);

/** Text whose braces are balanced, up to `depth` deep. */
function balanced(depth: number): string {
  return depth === 0 ? '[^{}]*' : `[^{}]*(?:\\{${balanced(depth - 1)}\\}[^{}]*)*`;
}

/**
 * Wider than any name that we know, so that `${user_config.key}` or `${{ vars.KEY }}` is not taken for text. With any
 * other head, as in a shell's `${file%.txt}`, it is text. Windows has `ProgramFiles(x86)`.
 */
const NAME = /^([\w. -]+(\(x86\))?|\/|\{.*\})$/;
/** Wider still, so that `$${...}` makes text of anything. */
const HEAD = /[A-Za-z_][^${}:]{0,200}|\/ *|\{[^${}]{1,200}\}/;

/** `${head:name:-fallback}`. `$${...}` is the way to write a literal `${...}`. */
export const VARIABLE = new RegExp(
  String.raw`\$?\$\{ *(${HEAD.source})(?::(?!-)([^$\{}]{0,200}?))?(?::-(${balanced(4)}))?\}`,
  'g',
);

/** Replaces each variable for which `value` gives text. The others stay, and their fallbacks are looked into. */
export function replaceVariables(
  text: string,
  value: (variable: Variable, offset: number) => string | undefined,
  { unescape = false } = {},
): string {
  const replace = (all: string, start: string, name: string | undefined, fallback: string | undefined, at: number) => {
    if (all.startsWith('$$')) return unescape ? all.slice(1) : all;
    const head = start.trim();
    const kind = SPELLINGS.get(head.toLowerCase());
    const bare = name === undefined && (!kind || NAMED.includes(kind));
    const variable = bare ? { kind: 'bare', name: head } : { kind: kind ?? head, name: name?.trim() ?? '' };
    const filled = NAME.test(head) ? value({ ...variable, fallback }, at) : undefined;
    if (filled !== undefined || !fallback) return filled ?? all;
    return `${all.slice(0, -fallback.length - 1)}${replaceVariables(fallback, value)}}`;
  };
  return text.replace(VARIABLE, replace);
}

/** Makes plain text of what reads as a variable, apart from the kinds to keep. */
export function escapeVariables(text: string, kept: string[] = []): string {
  return text.replace(VARIABLE, (all) => (kept.includes(variablesIn(all)[0]?.kind ?? '') ? all : `$${all}`));
}

/** The text with an x for each character of a variable, so that a search for punctuation passes over them. */
export function blotVariables(text: string): string {
  return text.replace(VARIABLE, (all) => 'x'.repeat(all.length));
}

/** A copy of any JSON value with each string in it changed. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change)) as T;
  return isObject(value) ? (mapValues(value, (item) => mapStrings(item, change)) as T) : value;
}

export function mapValues<A, B>(record: Record<string, A>, change: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

/** The variables in every string of a JSON value. */
export function variablesIn(value: unknown): Variable[] {
  const found: Variable[] = [];
  const note = (variable: Variable): undefined => {
    found.push(variable);
  };
  mapStrings(value, (text) => replaceVariables(text, note));
  return found;
}

export function hasVariable(text: string): boolean {
  return variablesIn(text).length > 0;
}

/** `api-key` as an environment variable or a secret is `API_KEY`. */
export function constantName(text: string): string {
  return text
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^_|_$/g, '')
    .toUpperCase();
}
