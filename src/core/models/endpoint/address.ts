import { unescape } from 'node:querystring';
import { Failure } from '../../../shared/failure';
import { isLoopback } from '../../network/loopback';
import { AZURE, providerAt } from '../providers';
import type { Endpoint, ModelSettings, SignIn } from '../types';

export const AZURE_HOST = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;
/** Older versions can drop tool calls without an error. */
const OLDEST_AZURE_VERSION = '2024-10-21';

/** A failure that choosing a model can fix. */
export function setupFailure(message: string): Failure {
  return new Failure(message, [{ kind: 'selectModel' }]);
}

/** The message leaves the text out, since a mistyped URL may hold a credential. */
export function parseBaseUrl(text: string, source: string): URL {
  const typed = text.trim();
  const full = isLoopback(`http://${typed}`) ? `http://${typed}` : typed;
  if (/^https?:\/\//i.test(full) && URL.canParse(full)) return new URL(full);
  throw setupFailure(`${source} is not an http or https URL; write it like https://api.openai.com/v1.`);
}

export interface Access {
  url: URL;
  key?: string;
  keyAdvice: string;
  azure?: boolean;
  azureApiVersion?: string;
  /** It is asked over Anthropic's API. */
  anthropic?: boolean;
  /** The key is a bearer token, whatever the API's own header. */
  bearer?: boolean;
  signIn?: SignIn;
  /** Headers that were given together with the key. */
  headers?: Record<string, string>;
}

function azureQuery(version: string | undefined): Record<string, string> {
  if (!version || ['v1', 'preview', 'latest'].includes(version)) return {};
  if (/^\d{4}-\d\d-\d\d/.test(version) && version >= OLDEST_AZURE_VERSION) return { 'api-version': version };
  throw setupFailure(
    `Azure API version "${version}" cannot call tools reliably; use ${OLDEST_AZURE_VERSION} or newer, or leave the version empty.`,
  );
}

export function usesAnthropicApi(url: URL, api: ModelSettings['api'] = 'auto'): boolean {
  if (api !== 'auto') return api === 'anthropic';
  return providerAt(url)?.id === 'anthropic' || /(\/v1\/messages|\/anthropic)\/*$/.test(url.pathname);
}

export function hasKey({ headers }: Endpoint): boolean {
  return ['authorization', 'api-key', 'x-api-key'].some((name) => name in headers);
}

function keyHeader({ url, anthropic, bearer }: Access, azure: boolean, key: string): Record<string, string> {
  if (azure) return { 'api-key': key };
  const isBearer = !anthropic || bearer || providerAt(url)?.id === 'openrouter';
  return isBearer ? { authorization: `Bearer ${key}` } : { 'x-api-key': key };
}

function credentials(access: Access, azure: boolean): Pick<Endpoint, 'headers' | 'secrets'> {
  const { url, key, keyAdvice } = access;
  const user = unescape(url.username);
  const password = unescape(url.password);
  if (password) {
    const basic = Buffer.from(`${user}:${password}`).toString('base64');
    return { headers: { authorization: `Basic ${basic}` }, secrets: [password, basic] };
  }
  const token = (user || key)?.trim();
  if (!token) return { headers: {}, secrets: [] };
  // fetch would refuse it with an error that quotes the header.
  if (/[^ -~]/.test(token)) throw setupFailure(`The API key holds a line break or an unusual character; ${keyAdvice}.`);
  return { headers: keyHeader(access, azure, token), secrets: [token] };
}

function guessProvider({ url: { hostname, port }, anthropic }: Access): string {
  if (hostname.endsWith('.api.openai.com')) return 'openai';
  // Ollama's port on any host, and the next one, which `npm run model:local` takes.
  if (port === '11434' || port === '11435') return 'ollama';
  return anthropic ? 'anthropic_compatible' : 'openai_compatible';
}

/** Takes a URL as people paste it: a bare host, a base URL, or the full address of a request. */
export function endpointOf(access: Access): Endpoint {
  const { url, keyAdvice, anthropic, signIn } = access;
  const known = providerAt(url);
  const { 'api-version': versionInUrl, ...rest } = Object.fromEntries(url.searchParams);
  const version = access.azureApiVersion || versionInUrl;
  const azure = !anthropic && Boolean(access.azure || AZURE_HOST.test(url.hostname) || (version && !known));
  const query = { ...rest, ...(azure && azureQuery(version)) };

  let path = url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, '');
  // Anthropic's own tools write a base URL without its /v1.
  if (anthropic) path = `${path.replace(/(\/v1(\/messages)?)?$/, '')}/v1`;
  else if (azure)
    path = `${path.replace(/\/openai(\/v1|\/deployments\/.*)?$/, '')}/openai${query['api-version'] ? '' : '/v1'}`;
  else if (!path && known) path = new URL(known.baseUrl).pathname;

  const { headers, secrets } = credentials(access, azure);
  return {
    baseUrl: url.origin + path,
    query,
    provider: azure ? AZURE : (known?.id ?? guessProvider(access)),
    ...(anthropic && { anthropic }),
    ...(signIn && { signIn }),
    headers: { ...access.headers, ...headers },
    // Some gateways take their key in the query.
    secrets: [...secrets, ...Object.values(rest).filter((value) => value.length >= 8)],
    keyAdvice,
  };
}
