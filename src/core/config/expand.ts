import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { findKey } from 'es-toolkit';
import type { Ports } from '../ports';
import { answerFor, wantedBy } from './secrets/answers';
import { credentialsIn, isCredential, isCredentialName, splitUserInfo } from './secrets/credentials';
import { lookUp } from './environment';
import { parseDotEnv, readText } from './sources/files';
import { Mistake, unsetVariable } from './entry/mistake';
import { wordsOf } from './entry/server-string';
import { absolutePath, expandHome, hasSlash, placeVariable } from './paths';
import { quoteIn } from './shell-line';
import type { Expansion, FilledSpec, ServerSpec, Target } from './spec';
import { parseUrl, percentDecode, SCHEME, splitUrl } from './entry/url';
import { mapStrings, mapValues, replaceVariables, type Variable } from './variables';

type Expand = (text: string, encode?: (value: string, offset: number) => string) => string;

/** Fills in variables and reads `envFile`. Without `ask`, a value that only the user has is a `NeedsValue` failure. */
export async function expandSpec(spec: ServerSpec, ports: Ports, { ask }: { ask: boolean }): Promise<Expansion> {
  const secrets = new Set<string>();
  const answers = new Map<string, string>();
  for (const wanted of wantedBy(spec)) {
    const answer = await answerFor(wanted, ports, ask);
    answers.set(wanted.variable, answer);
    if (wanted.question.password || isCredentialName(wanted.name)) secrets.add(answer);
  }

  // What `${NAME}` can mean besides the environment; it grows as the entry's own variables become known.
  let own: ServerSpec['env'] = {};
  const valueOf = (variable: Variable): string => {
    const { kind, name } = variable;
    const known = placeVariable(variable, spec.folder) ?? answers.get(`${kind}:${name}`);
    if (known !== undefined) return known;
    const value = lookUp(variable, own, ports.env, expand);
    if (value === undefined) throw unsetVariable(variable);
    if (isCredential(name, value)) secrets.add(value);
    return value;
  };
  const expand: Expand = (text, encode = (value) => value) =>
    replaceVariables(text, (variable, offset) => encode(valueOf(variable), offset), { unescape: true });
  const path = (text: string) => absolutePath(expand(text), spec.folder);
  const program = (text: string) => (hasSlash(expand(text)) ? path(text) : expand(text));

  const envFile = spec.envFile && path(spec.envFile);
  const inFile = envFile ? readEnvFile(envFile) : {};
  own = inFile;
  const env = { ...setByClient(spec), ...inFile, ...mapStrings(spec.env, expand) };
  own = env;
  const cwd = spec.cwd && path(spec.cwd);
  const headers = mapValues(spec.headers, (value) => expand(value).trim());
  const target =
    spec.target.kind === 'http'
      ? { ...spec.target, url: expandUrl(spec.target.url, expand, headers, secrets) }
      : expandProgram(spec.target, expand, spec.folder, cwd);
  for (const [name, value] of Object.entries(headers)) {
    // fetch would refuse it too, quoting the value.
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) {
      throw new Mistake(`The header ${name} holds a line break or a character outside Latin-1: enter its value again.`);
    }
  }
  if (JSON.stringify([target, env, cwd]).replaceAll('\\\\', '').includes('\\u0000')) {
    throw new Mistake('An argument or a variable holds a NUL character: remove it.');
  }

  const expanded = { ...spec, target, env, headers } as FilledSpec;
  if (envFile) expanded.envFile = envFile;
  if (cwd) expanded.cwd = cwd;
  if (spec.interpreter) expanded.interpreter = program(spec.interpreter);
  if (spec.pythonPath) expanded.pythonPath = program(spec.pythonPath);
  if (spec.oauth) expanded.oauth = mapStrings(spec.oauth, expand);
  if (spec.listensAt) expanded.listensAt = expand(spec.listensAt);
  const { build } = spec;
  if (build) expanded.build = expand(build, (value, offset) => quoteIn(build, offset, value));
  if (spec.debugger?.debugpyPath)
    expanded.debugger = { ...spec.debugger, debugpyPath: program(spec.debugger.debugpyPath) };
  if (spec.watch) expanded.watch = spec.watch.map((glob) => expandHome(expand(glob)).replaceAll('\\', '/'));
  if (spec.roots) expanded.roots = spec.roots.map(path);
  if (spec.sandbox?.filesystem)
    expanded.sandbox = { ...spec.sandbox, filesystem: mapStrings(spec.sandbox.filesystem, path) };
  return { spec: expanded, secrets: [...new Set([...secrets, ...credentialsIn(expanded)])], inFile };
}

/** Claude Code tells each server that it starts where the project is, and servers written for it count on that. */
function setByClient({ source, target, folder }: ServerSpec): Record<string, string> {
  return target.kind !== 'http' && basename(source.file ?? '') === '.mcp.json' ? { CLAUDE_PROJECT_DIR: folder } : {};
}

function readEnvFile(file: string): Record<string, string> {
  const text = readText(file);
  if (text === undefined) throw new Mistake(`The envFile ${file} does not exist: create it, or correct the path.`);
  const values = parseDotEnv(text);
  const garbled = findKey(values, (value) => value.includes('\ufffd'));
  if (garbled) throw new Mistake(`${garbled} in ${file} is not UTF-8 text: save the file as UTF-8.`);
  return values;
}

function expandProgram(target: Target, expand: Expand, folder: string, cwd = folder): Target {
  const [program = '', ...writtenArgs] = wordsOf(target);
  const args = writtenArgs.map((written) => {
    const arg = expandHome(expand(written));
    const slashed = arg.replaceAll('\\', '/');
    const isWindowsPath =
      process.platform !== 'win32' && /\w\\\w|^\.\\/.test(arg) && existsSync(absolutePath(slashed, cwd));
    return isWindowsPath ? slashed : arg;
  });
  const name = expand(program);
  if (SCHEME.test(name)) throw new Mistake('A variable makes this entry a URL: put it under "url" in an object entry.');
  if (target.kind === 'command' && !hasSlash(name)) return { kind: 'command', command: name, args };
  const file = [folder, cwd].map((base) => absolutePath(name, base)).find(existsSync) ?? absolutePath(name, folder);
  return target.kind === 'script' ? { kind: 'script', path: file, args } : { kind: 'command', command: file, args };
}

/** Returns the URL without its credentials, which go into `headers`. */
function expandUrl(written: string, expand: Expand, headers: Record<string, string>, secrets: Set<string>): string {
  const { scheme, userInfo, rest } = splitUrl(written);
  const query = rest.indexOf('?');
  const encode = (value: string) => encodeURIComponent(value.toWellFormed());
  const address = expand(rest, (value, offset) => (query >= 0 && offset > query ? encode(value) : value)).trim();
  const whole = scheme + (userInfo === undefined ? '' : `${expand(userInfo, encode)}@`) + address;
  const parts = splitUrl(parseUrl(whole).url);
  if (!URL.canParse(parts.scheme + parts.rest))
    throw new Mistake('The URL is not valid with its variables filled in: check their values.');
  if (parts.userInfo) {
    if (Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')) {
      throw new Mistake('Both the URL and the Authorization header hold a credential: keep one.');
    }
    const [user = '', password] = splitUserInfo(parts.userInfo).map((part = '') => percentDecode(part));
    const pair = `${user}:${password}`;
    headers.Authorization = password === undefined ? `Bearer ${user}` : `Basic ${Buffer.from(pair).toString('base64')}`;
    for (const secret of [parts.userInfo, password || user, password ? pair : user]) secrets.add(secret);
  }
  return new URL(parts.scheme + parts.rest).href;
}
