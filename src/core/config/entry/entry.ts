import { disturbsLine } from '../../../shared/hidden-characters';
import { findKey } from 'es-toolkit';
import { isObject, type JsonObject } from '../../../shared/json';
import { clip } from '../../../shared/text';
import type { Dialect } from './dialects';
import { translate } from './keys';
import { Mistake, nearest } from './mistake';
import { asList, isScalar, OPTIONS, text } from './options';
import { SCRIPT } from '../paths';
import { commandTarget, parseCommandLine, parseServerString, type Exists, type Parsed } from './server-string';
import type { ConfigProblem, Definition, Input } from '../spec';
import { unknownKey } from './unknown-keys';
import { parseUrl, SCHEME } from './url';
import { VARIABLE_KINDS, variablesIn, type Variable } from '../variables';
import { splitWords } from './words';

export type EntryProblem = Omit<ConfigProblem, 'source' | 'server'>;

export interface Entry {
  name?: string;
  /** Absent when one of the problems is an error. */
  definition?: Definition;
  problems: EntryProblem[];
}

export interface EntryContext {
  exists: Exists;
  /** Absent for our own settings. */
  dialect?: Dialect;
  inputs?: Map<string, Input>;
}

const MAX_NAME = 200;
const TARGET_KEYS = ['server', 'command', 'url'];
const TYPES = {
  stdio: /^(stdio|local)$/,
  streamable: /^(http|remote|streamable|streamablehttp)$/,
  sse: /^sse$/,
};

/** A string is short for `server`, and a list for `command`. */
export function asObject(entry: unknown): JsonObject {
  return isObject(entry) ? entry : { [Array.isArray(entry) ? 'command' : 'server']: entry };
}

/** Reads one entry, a string or an object in any client's shape. `key` is its name in a map. */
export function readEntry(raw: unknown, key: string | undefined, context: EntryContext): Entry {
  const isShort = typeof raw === 'string' || Array.isArray(raw);
  if (!isShort && !isObject(raw)) {
    const message = 'An entry must be a server string, or an object with "server", "command" or "url".';
    return { name: key, problems: [{ severity: 'error', message }] };
  }
  const { entry, written, unknown } = translate(asObject(raw), context.dialect);
  const problems = unknown.flatMap(({ key: ignored, at }) => unknownKey(ignored, at, context.dialect));
  const attempt = <T>(at: string, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      const path = isShort ? [] : (written.get(at) ?? []);
      problems.push({ severity: 'error', message: error.message, at: path, correction: error.correction });
      return undefined;
    }
  };

  const name = attempt('name', () => readName(key ?? entry.name));
  const targetKey = TARGET_KEYS.find((candidate) => candidate in entry);
  const misspelt = problems.some(({ correction }) => TARGET_KEYS.includes(correction?.to ?? ''));
  const args = attempt('args', () => readArgs(entry.args ?? [], context.exists)) ?? [];
  const parsed = targetKey || !misspelt ? attempt(targetKey ?? '', () => readTarget(entry, args, context)) : undefined;
  if (parsed && 'type' in entry) attempt('type', () => applyType(parsed, text(entry.type, 'type')));

  if (parsed?.target.kind === 'http' && 'listensAt' in entry) {
    const message = '"listensAt" is for a command that is started: remove it, or use "command".';
    problems.push({ severity: 'error', message, at: written.get('listensAt') });
  }

  const options: JsonObject = {};
  for (const [option, read] of Object.entries(OPTIONS)) {
    const value = option in entry ? attempt(option, () => read(entry[option], option)) : undefined;
    if (value !== undefined) options[option] = value;
  }
  const inputs = new Map<string, Input>();
  for (const [at, value] of Object.entries(entry)) {
    for (const variable of variablesIn(value)) {
      const input = attempt(at, () => checkVariable(variable, context));
      if (input) inputs.set(input.id, input);
    }
  }
  if (!parsed || problems.some(({ severity }) => severity === 'error')) return { name, problems };

  const defaults = { env: {}, headers: {}, disabled: false, blockedTools: [], approvalMode: 'auto' as const };
  const definition: Definition = { target: parsed.target, ...defaults, ...options };
  definition.env = { ...parsed.env, ...definition.env };
  if (inputs.size > 0) definition.inputs = [...inputs.values()];
  return { name, definition, problems };
}

export function readName(value: unknown): string | undefined {
  const name = text(value ?? '', 'name').normalize();
  if (name.length > MAX_NAME || disturbsLine(name)) {
    throw new Mistake(
      `A server's name must have up to ${MAX_NAME} characters, and no line break, tab or control character.`,
    );
  }
  return name || undefined;
}

function readArgs(value: unknown, exists: Exists): string[] {
  if (typeof value === 'string') return exists(value.trim()) ? [value.trim()] : splitWords(value);
  const items = asList(value);
  if (!items.every(isScalar)) throw new Mistake('"args" must be a list of strings, such as ["--port", "80"].');
  // A space around an option or a script is a slip; around any other value it may be meant.
  return items.map(String).map((arg) => (/^--?[\w-]+$/.test(arg.trim()) || SCRIPT.test(arg.trim()) ? arg.trim() : arg));
}

function readTarget(entry: JsonObject, args: string[], { exists }: EntryContext): Parsed {
  const [key, second] = TARGET_KEYS.filter((candidate) => candidate in entry);
  if (!key) throw new Mistake('The entry does not say what to run: add "server", "command" or "url".');
  if (second) throw new Mistake(`The entry has both "${key}" and "${second}": keep one.`);
  const value = entry[key];
  let parsed: Parsed;
  if (key === 'command' && Array.isArray(value)) parsed = { target: commandTarget(readArgs(value, exists)) };
  else if (key === 'url') parsed = { target: parseUrl(text(value, key)) };
  else if (key === 'server' || SCHEME.test(text(value, key))) parsed = parseServerString(text(value, key), exists);
  else parsed = readCommand(text(value, key), 'args' in entry, exists);

  const { target } = parsed;
  if (target.kind !== 'http') target.args = target.args.concat(args);
  else if (args.length > 0) throw new Mistake('A URL takes no "args": remove them, or use "command".');
  return parsed;
}

/** `command` is meant to be one program, whose path may hold spaces, but people also write a whole line there. */
function readCommand(command: string, hasArgs: boolean, exists: Exists): Parsed {
  const [first = ''] = command.split(/\s/, 1);
  const isPath = hasArgs && /^[^"'=]*[\\/]/.test(first) && !/\s-/.test(command) && !exists(first);
  const isWord = first === command && !/^["'$]/.test(command);
  return isPath || isWord ? { target: commandTarget([command]) } : parseCommandLine(command, exists);
}

function applyType({ target }: Parsed, written: string): void {
  const letters = written.toLowerCase().replace(/[^a-z]/g, '');
  const type = findKey(TYPES, (spellings) => spellings.test(letters));
  if (!type) throw new Mistake('"type" must be "stdio", "http" or "sse".');
  const needed = type === 'stdio' ? 'command' : 'url';
  const given = target.kind === 'http' ? 'url' : 'command';
  if (needed !== given) throw new Mistake(`"type" is "${written}", which needs a "${needed}": change or remove it.`);
  if (target.kind !== 'http' || type === 'stdio') return;
  if (target.transport !== 'auto' && target.transport !== type) {
    throw new Mistake('"type" and the scheme of the URL name different transports: remove "type".');
  }
  target.transport = type;
}

function checkVariable({ kind, name }: Variable, { inputs }: EntryContext): Input | undefined {
  if (kind === 'input') {
    const input = inputs?.get(name);
    if (input) return input;
    if (inputs) throw new Mistake(`\${input:${name}} is not defined: add it to this file's "inputs".`);
    const correction = { in: 'value', from: `\${input:${name}}`, to: `\${secret:${name}}` } as const;
    throw new Mistake(`Settings have no inputs: write ${correction.to}, which is asked for once.`, correction);
  }
  if ((kind === 'env' || kind === 'secret') && !name) throw new Mistake(`\${${kind}:} needs a name after the colon.`);
  if (kind === 'bare' || VARIABLE_KINDS.includes(kind)) return undefined;
  const meant = nearest(kind, VARIABLE_KINDS);
  throw new Mistake(
    `\${${clip(kind, 40)}:...} is not a supported variable: use \${env:NAME}, \${secret:NAME}, \${workspaceFolder} or \${userHome}.`,
    meant === undefined ? undefined : { in: 'value', from: `{${kind}:`, to: `{${meant}:` },
  );
}
