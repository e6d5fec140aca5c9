import type { JSONPath } from 'jsonc-parser';
import { intersection, mapKeys, partition, pick } from 'es-toolkit';
import { isObject, type JsonObject } from '../../../shared/json';
import { mapStrings, mapValues } from '../variables';
import type { Dialect } from './dialects';
import { asFlag, asList, DEBUGGERS, isScalar, OAUTH_KEYS, OPTIONS } from './options';

export const KEYS = ['name', 'server', 'command', 'args', 'url', 'type', ...Object.keys(OPTIONS)];

const fromEnv = (name: unknown) => `\${env:${isScalar(name) ? name : ''}}`;
const isNumeric = (value: unknown) => typeof value !== 'boolean' && isScalar(value) && Number(value) > 0;
const inSeconds = (ms: unknown) => (isNumeric(ms) ? Number(ms) / 1000 : ms);
const loose = (key: string) => key.toLowerCase().replace(/[\s_-]/g, '');

/** Of a table of settings, the one that we have too. The others come out as `table.key`, to be reported. */
function onlyOne(table: string, kept: string) {
  return (value: unknown) =>
    isObject(value) ? mapKeys(value, (_, key) => (key === kept ? key : `${table}.${key}`)) : {};
}

/** VS Code's `dev`. A kind of debugger that we lack is reported, as its other keys are. */
function fromDev(dev: unknown): JsonObject {
  const meant = onlyOne('dev', 'watch')(dev);
  const { 'dev.debug': debug, ...others } = meant;
  return isObject(debug) && DEBUGGERS.some((type) => type === debug.type) ? { ...others, debugger: debug } : meant;
}

/** What the other clients' keys mean in ours. They are understood everywhere, since people paste them everywhere. */
const FOREIGN_KEYS: Record<string, (value: unknown) => JsonObject> = {
  serverUrl: (url) => ({ url }),
  httpUrl: (url) => ({ url, type: 'http' }),
  transport: (type) => ({ type }),
  transportType: (type) => ({ type }),
  environment: (env) => ({ env }),
  enabled: (on) => ({ disabled: asFlag(on) === undefined ? on : !asFlag(on) }),
  disable: (disabled) => ({ disabled }),
  includeTools: (allowedTools) => ({ allowedTools }),
  enabledTools: (allowedTools) => ({ allowedTools }),
  excludeTools: (blockedTools) => ({ blockedTools }),
  disabledTools: (blockedTools) => ({ blockedTools }),
  httpHeaders: (headers) => ({ headers }),
  requestOptions: onlyOne('requestOptions', 'headers'),
  envHttpHeaders: (names) => ({ headers: isObject(names) ? mapValues(names, fromEnv) : names }),
  bearerTokenEnvVar: (name) => ({ headers: { Authorization: `Bearer ${fromEnv(name)}` } }),
  envVars: (names) => ({
    env: Object.fromEntries(asList(names).flatMap((name) => (typeof name === 'string' ? [[name, fromEnv(name)]] : []))),
  }),
  timeoutMs: (ms) => ({ timeout: inSeconds(ms) }),
  toolTimeoutSec: (timeout) => ({ timeout }),
  startupTimeoutSec: (startTimeout) => ({ startTimeout }),
  startupTimeoutMs: (ms) => ({ startTimeout: inSeconds(ms) }),
  connectionTimeout: (ms) => ({ startTimeout: inSeconds(ms) }),
  dev: fromDev,
  watchPaths: (watch) => ({ watch }),
  // Cursor's is a table. Elsewhere it is a word, and signing in needs no asking for.
  auth: (auth) => (isObject(auth) ? { oauth: auth } : auth === 'oauth' ? {} : { auth }),
  oauthClientId: (clientId) => ({ oauth: { clientId } }),
  oauthClientSecret: (clientSecret) => ({ oauth: { clientSecret } }),
  scopes: (scopes) => ({ oauth: { scopes } }),
  description: () => ({}),
  gallery: () => ({}),
  version: () => ({}),
};

const MEANINGS = new Map(Object.entries(FOREIGN_KEYS).map(([key, meaning]) => [loose(key), meaning]));
for (const key of KEYS) MEANINGS.set(loose(key), (value) => ({ [key]: value }));

export function isEntryKey(key: string): boolean {
  return MEANINGS.has(loose(key));
}

/** What one key of an entry, in any client's spelling, means in ours. */
export function meaningOf(key: string, value: unknown): JsonObject {
  // Copilot's `tools` is a list of those to use, mostly `["*"]`, which restricts nothing. Codex's is a table of settings.
  if (key === 'tools' && Array.isArray(value)) return value.includes('*') ? {} : { allowedTools: value };
  const meaning = MEANINGS.get(loose(key));
  if (!meaning) return { [key]: value };
  const isUnset = value === null || (value === '' && /url|command/i.test(key));
  return isUnset ? {} : meaning(value);
}

/** Of two spellings of one key, neither may lift what the other restricts. */
function combine(key: string, before: unknown, after: unknown): unknown {
  if (key === 'blockedTools' || key === 'sandbox') return [...asList(before), ...asList(after)];
  if (key === 'allowedTools') return intersection(asList(before), asList(after));
  if (key === 'disabled' && asFlag(before)) return before;
  return isObject(before) && isObject(after) ? { ...before, ...after } : after;
}

/** What a client keeps in `oauth` about its own sign-in, which is no setting. */
const STORED_SIGN_IN = /^(enabled|tokens|codeVerifier|clientInformation|discoveryState|last[A-Z]\w*)$/;

/** Puts an entry of any client into our keys. Another client's approvals and stored tokens are left behind. */
export function translate(raw: JsonObject, dialect?: Dialect) {
  const entry: JsonObject = {};
  /** Where each key of `entry` was written. */
  const written = new Map<string, JSONPath>();
  /** The keys that are left out, and where they were written. */
  const unknown: { key: string; at: JSONPath }[] = [];
  const take = (key: string, value: unknown, at: JSONPath) => {
    for (const [ours, meant] of Object.entries(meaningOf(key, value))) {
      if (!KEYS.includes(ours)) unknown.push({ key: ours, at });
      else entry[ours] = ours in entry ? combine(ours, entry[ours], meant) : meant;
      written.set(ours, at);
    }
  };
  // First, since some keys turn into variables of ours.
  for (const [key, value] of Object.entries(dialect?.variables ? mapStrings(raw, dialect.variables) : raw)) {
    if (key !== 'transport' || !isObject(value)) take(key, value, [key]);
    else for (const [inner, item] of Object.entries(value)) take(inner, item, [key, inner]);
  }
  // Rules for a sandbox ask for one, unless it is switched off.
  if ('sandbox' in entry) entry.sandboxEnabled ??= entry.sandbox !== false;
  if (asFlag(entry.sandboxEnabled) === false) delete entry.sandbox;
  if (!dialect) return { entry, written, unknown };

  // Only what asks more often is kept.
  if (isObject(entry.approvalMode)) entry.approvalMode = pick(entry.approvalMode, ['always_require']);
  else if (entry.approvalMode !== 'always_require') delete entry.approvalMode;
  if (isObject(entry.oauth)) {
    const isOurs = (key: string) => OAUTH_KEYS.some((ours) => loose(ours) === loose(key));
    const [kept, others] = partition(Object.keys(entry.oauth), isOurs);
    const lost = others.filter((key) => !STORED_SIGN_IN.test(key));
    unknown.push(...lost.map((key) => ({ key: `oauth.${key}`, at: written.get('oauth') ?? [] })));
    // Claude Code, whose key this is, has its users register a redirect to `localhost`.
    const host = 'callbackPort' in entry.oauth && { callbackHost: 'localhost' };
    entry.oauth = { ...host, ...pick(entry.oauth, kept) };
  }
  if (dialect.timeoutInMs && 'timeout' in entry) entry.timeout = inSeconds(entry.timeout);
  if (dialect.untypedUrl && 'url' in entry) entry.type ??= dialect.untypedUrl;
  return { entry, written, unknown };
}
