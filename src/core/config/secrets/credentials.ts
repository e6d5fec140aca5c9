import type { Definition, Target } from '../spec';
import { percentDecode, splitUrl } from '../entry/url';
import { blotVariables, constantName, mapValues } from '../variables';

const SECRET_WORD =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?|AUTHORIZATION|COOKIE|SIGNATURE)(_|$)|(^|_)(PWD|PASS|(API|ACCESS|PRIVATE|LICEN[CS]E|AUTH|MASTER|ENCRYPTION|SIGNING|SUBSCRIPTION)_KEYS?)(_|$)/;
/** These also name things that are no secret, as in `S3_KEY`, so the value has a say. */
const AMBIGUOUS_WORD = /(^|_)(KEYS?|PAT|AUTH|BEARER|SIG|JWT)(_|$)/;
const NOT_THE_SECRET =
  /^(PWD$|NO_|USE_|MAX_)|(^|_)(SORT|PARTITION|PROJECT|CACHE|ISSUE|TICKET|SPACE|OBJECT|ROUTING|FOREIGN|PUBLIC|IDEMPOTENCY)_KEYS?$|^PRIMARY_KEY$|_(FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|PORT|ID|NAME|USER|USERNAME|TYPE|MODE|METHOD|SOCK|LIMIT|TTL|TIMEOUT|ENABLED|SCOPES?|VAR|STDIN|PREFIX|DOMAIN|REGION|ISSUER|AUDIENCE|PROVIDER|TENANT|REALM|EMAIL|SERVER|ALGORITHM|SCHEME|STRATEGY|VERSION|FORMAT|FIELD|COLUMN|LENGTH|EXPIRY|EXPIRES_IN|REQUIRED|DISABLED)$/;
/** A host, address or file name, a path of words, or a ticket's number. */
const ORDINARY =
  /^([\w@./-]{1,200}\.[a-z][a-z\d]{1,6}|[a-z\d_.-]{1,24}(\/[a-z\d_.-]{0,24})+|[A-Z][A-Z\d]{1,9}-\d{1,7})$/;
const KNOWN_TOKEN =
  /^(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|AIza|hf_|npm_|ntn_|sbp_|tvly-|pplx-|lin_api_|eyJ)[\w.-]{12,}$/;
const PATH_LIKE = /^(\.{1,2}[\\/]|~[\\/]|[A-Za-z]:[\\/]|\/[\w.-]+\/[\w./ -]*$|\$\{(workspaceFolder|userHome)\})/;
const TRIVIAL = /^(true|false|yes|no|on|off|none|null|auto|oauth2?|basic|bearer|\d{0,3})$/i;

/** What a README writes where the reader's own credential goes. */
const PLACEHOLDERS = [
  /<[^<>]+>|\[[\w -]+\]|\{\{?[\w -]+\}\}?/,
  /([a-z]{2,10}[-_]){0,2}(your[-_ ][\w -]*|x{3,}|\.{3}|…|\*{3,})/,
  /(insert|replace|paste|enter|add)[-_ ][\w -]*|[\w -]*[-_ ]here/,
  // Also as a variable of sh, PowerShell or cmd.
  /(api[-_]?)?(key|token)|(\$(env:)?|%)(\w+_)?(key|token|secret|password|pat)%?/,
];
const PLACEHOLDER = new RegExp(`^(${PLACEHOLDERS.map(({ source }) => source).join('|')})$`, 'i');
const AUTH_SCHEME = /^(Bearer|Basic|Token|Api-?Key) +/i;

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value);
}

/** A credential holds no space, but what stands in for one may. */
function isOneToken(value: string): boolean {
  const token = value.replace(AUTH_SCHEME, '');
  return /^\S+$/.test(token) || isPlaceholder(token);
}

export function isCredentialName(name: string): boolean {
  const constant = constantName(name);
  return (SECRET_WORD.test(constant) || AMBIGUOUS_WORD.test(constant)) && !NOT_THE_SECRET.test(constant);
}

/** Whether the name makes this value a credential. */
export function isCredential(name: string, value: string): boolean {
  if (!isCredentialName(name) || TRIVIAL.test(value) || PATH_LIKE.test(value)) return false;
  const isOrdinary = ORDINARY.test(value) && !/[^\W_]{20}/.test(value);
  return !isOrdinary || SECRET_WORD.test(constantName(name));
}

/** A well-known kind of token, or a long run of mixed letters and digits. */
export function looksLikeCredential(value: string): boolean {
  if (KNOWN_TOKEN.test(value) && /[\dA-Z]/.test(value)) return true;
  if (!/^[\w+=-]{24,}$/.test(value)) return false;
  return value
    .split(/[-_]/)
    .some((run) => run.length >= 20 && /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d.*\d/.test(run));
}

/** Gets a credential, decoded, and a name for it; returns what to write in its place, or undefined to leave it. */
export type Replace = (credential: string, name: string, written?: string) => string | undefined;

type Holder = Pick<Definition, 'target' | 'env' | 'headers' | 'oauth'>;

/** The one place that knows where credentials sit in an entry: hiding, masking and storing them all go through it. */
export function mapCredentials<T extends Holder>(holder: T, replace: Replace): T {
  const { target, env, headers, oauth } = holder;
  const copy = {
    ...holder,
    target: inTarget(target, replace),
    env: mapValues(env, (value, name) => value && inValue(value, name, replace)),
    headers: mapValues(headers, (value, name) => inValue(value, name, replace)),
  };
  if (!oauth) return copy;
  const hidden = { ...oauth };
  for (const key of ['clientSecret', 'privateKey'] as const) {
    const value = oauth[key];
    if (value && !PATH_LIKE.test(value)) hidden[key] = replace(value, key) ?? value;
  }
  return { ...copy, oauth: hidden };
}

/** Each credential in an entry: decoded, a name for it, and as it is written. */
export function findCredentials(holder: Holder): { value: string; name: string; written: string }[] {
  const found: ReturnType<typeof findCredentials> = [];
  mapCredentials(holder, (value, name, written = value): undefined => {
    found.push({ value, name, written });
  });
  return found;
}

export function credentialsIn(holder: Holder): string[] {
  return findCredentials(holder).flatMap(({ value }) => [value, percentDecode(value)]);
}

function inTarget(target: Target, replace: Replace): Target {
  if (target.kind === 'http') return { ...target, url: inUrl(target.url, replace) };
  const args = target.args.map((arg, index) => {
    const before = target.args[index - 1] ?? '';
    const named = /^--?[\w-]+$/.test(before) && !arg.startsWith('-') && isOneToken(arg);
    return named && isCredentialName(before) ? inValue(arg, before, replace) : inArgument(arg, replace);
  });
  return { ...target, args };
}

/** `--name=value`, `NAME=value` and `Header: value` carry their own name. */
function inArgument(arg: string, replace: Replace): string {
  const [, prefix, name, value] = /^(([\w.-]+)(?:=|:(?!\/\/) ?))(.+)$/.exec(arg) ?? [];
  if (!prefix || !name || !value || !isOneToken(value)) return inValue(arg, '', replace);
  return prefix + inValue(value, name, replace);
}

function inValue(value: string, name: string, replace: Replace): string {
  const scheme = (isOneToken(value) && AUTH_SCHEME.exec(value)?.[0]) || '';
  const token = value.slice(scheme.length);
  if (isCredential(name, token) || /^Bearer/i.test(scheme) || looksLikeCredential(token)) {
    return scheme + (replace(token, /^(authorization)?$/i.test(name) ? 'token' : name) ?? token);
  }
  return inText(value, replace);
}

/** Credentials inside longer text: URLs, connection strings, JSON, a script for a shell. */
function inText(text: string, replace: Replace): string {
  const pattern =
    /\$\{[^${}]*\}|(?<![\w+.-])[a-z][a-z0-9+.-]{1,30}:\/\/[^\s"']+|(?<![\w-])([\w-]{1,60})("?[=:] ?"?(?:Bearer |Basic )?|(?<=--[\w-]+) (?!-))(?!\w+:\/\/)((?:\$\{[^${}]*\}|[^\s"';,&])+)/gi;
  return text.replace(pattern, (all, name?: string, between?: string, value?: string) => {
    if (all.startsWith('$')) return all;
    // A password that is stored decoded would go back into someone else's URL unencoded.
    if (!name || !value) return inUrl(all, replace, (part) => part);
    const secret = isCredential(name, value) || looksLikeCredential(value);
    return secret ? `${name}${between}${replace(value, name) ?? value}` : all;
  });
}

/** Splits `user:password` at its first colon outside a variable. */
export function splitUserInfo(userInfo: string): [user: string, password?: string] {
  const colon = blotVariables(userInfo).indexOf(':');
  return colon < 0 ? [userInfo] : [userInfo.slice(0, colon), userInfo.slice(colon + 1)];
}

function inUrl(url: string, replace: Replace, decode = percentDecode): string {
  const { scheme, userInfo, rest } = splitUrl(url);
  const swap = (part: string, name: string) => (part ? (replace(decode(part), name, part) ?? part) : part);
  const tail = rest
    .replace(/(?<=\/)[^/?#]+/g, (part) => (looksLikeCredential(part) ? swap(part, 'token') : part))
    .replace(/([?&])([^?=&#]+)=([^&#]*)/g, (all, mark: string, name: string, value: string) =>
      isCredential(name, value) || looksLikeCredential(value) ? `${mark}${name}=${swap(value, name)}` : all,
    );
  if (userInfo === undefined) return scheme + tail;
  const [user, password] = splitUserInfo(userInfo);
  if (password)
    return `${scheme}${looksLikeCredential(user) ? swap(user, 'token') : user}:${swap(password, 'password')}@${tail}`;
  // Alone before the @, a name is a token for HTTP, and a user for a database or ssh.
  const token = /^(\w+\+)?http/i.test(scheme) ? swap(user, 'token') : user;
  return `${scheme}${token}${password === undefined ? '' : ':'}@${tail}`;
}
