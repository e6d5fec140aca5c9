import { sumBy } from 'es-toolkit';
import { isObject } from '../../../shared/json';
import { printable } from '../../../shared/hidden-characters';
import { oneLine } from '../../../shared/text';
import { mask } from '../../config/secrets/mask';
import type { NetworkFailure } from '../../../shared/failure';
import { explainNetwork } from '../../network/failure';
import { proxyFor } from '../../network/proxy';
import type { Endpoint } from '../types';
import { EndpointError } from './answer';
import { isContextFull } from './context-window';

/** What went wrong with one request, before it is put into words for the user. */
export interface Diagnosis {
  /** The answer's, or the one that an error inside a stream stands for. */
  status?: number;
  /** The code and the endpoint's own message, to match against. They may hold a credential, so are never shown. */
  words: string;
  /** That message as it may be shown. */
  detail: string;
  /** No answer came. */
  network?: NetworkFailure;
  retryAfterMs?: number;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Providers nest the words differently: in a list, under `error`, `detail` or OpenRouter's `metadata.raw`. */
function wordsOf(error: unknown): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return wordsOf(error[0]);
  if (!isObject(error)) return '';
  const inner = error.message ?? error.error ?? error.detail;
  if (inner === undefined) return JSON.stringify(error);
  return `${wordsOf(inner)} ${isObject(error.metadata) ? wordsOf(error.metadata.raw) : ''}`;
}

const codeOf = (error: unknown): string =>
  isObject(error) ? [error.code, error.type, error.param].filter((code) => typeof code !== 'object').join(' ') : '';

/** OpenRouter gives the status as the code. OpenAI, Azure and Anthropic give a name. */
function statusInStream(code: string): number | undefined {
  if (/rate_limit|too_many_requests/.test(code)) return 429;
  if (code.includes('overloaded')) return 503;
  const status = Number(/^[45]\d\d\b/.exec(code)?.[0]);
  return status || (/server_error|\bapi_error|internal_error|timeout_error/.test(code) ? 500 : undefined);
}

function waitInHeaders(headers: Headers | undefined): number | undefined {
  const exactMs = parseFloat(headers?.get('retry-after-ms') ?? '');
  const after = headers?.get('retry-after') ?? '';
  const secondsAsMs = after ? Number(after) * 1000 : NaN;
  const wait = [exactMs, secondsAsMs, Date.parse(after) - Date.now()].find((ms) => !Number.isNaN(ms));
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** Gemini, and any error inside a stream, tell it only in words: `28ms`, `1m12.5s`, `20 seconds`. */
function waitInWords(words: string): number | undefined {
  const wait = /(?:retry|try again) (?:in|after) ((?:\d+(?:\.\d+)? ?(?:ms|[smh]))+)/i.exec(words)?.[1];
  if (!wait) return undefined;
  const parts = [...wait.toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g)];
  return sumBy(parts, ([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? 0));
}

export function diagnose(error: unknown, { secrets, baseUrl }: Endpoint, env: NodeJS.ProcessEnv): Diagnosis {
  const shown = (text: string) => printable(oneLine(mask(text, secrets), 400));
  if (!(error instanceof EndpointError)) {
    const url = new URL(baseUrl);
    const network = explainNetwork(error, url, proxyFor(url, env));
    return { network, words: '', detail: shown(network.message) };
  }
  const code = codeOf(error.reported);
  const said = wordsOf(error.reported);
  const words = `${code} ${said.slice(0, 2000)}`;
  const retryAfterMs = waitInHeaders(error.headers) ?? waitInWords(words);
  return { status: error.status ?? statusInStream(code), words, detail: shown(said), retryAfterMs };
}

/** OpenRouter answers 402 with a time to wait when too much is being spent at once. */
export function isRateLimit({ status, words, retryAfterMs }: Diagnosis): boolean {
  return status === 429 || /^\s*\w*rate_limit/.test(words) || (status === 402 && retryAfterMs !== undefined);
}

export function isOutOfCredit(diagnosis: Diagnosis): boolean {
  const saysSo = /insufficient_quota|credit balance is too low/.test(diagnosis.words);
  return saysSo || (diagnosis.status === 402 && !isRateLimit(diagnosis));
}

/** A rate limit may speak of a token limit too. It calls for less history only if no wait would let the request in. */
export function isTooLong(diagnosis: Diagnosis): boolean {
  if (diagnosis.status === 413) return true;
  return isRateLimit(diagnosis) ? /request too large/i.test(diagnosis.words) : isContextFull(diagnosis.words);
}

/** Whether the same request may succeed a little later. */
export function isTemporary(diagnosis: Diagnosis): boolean {
  if (diagnosis.network) return diagnosis.network.how === 'cut';
  if (isOutOfCredit(diagnosis) || isTooLong(diagnosis)) return false;
  // Groq refuses the model's own call if it is malformed, and the next one may not be.
  if (diagnosis.words.includes('tool_use_failed')) return true;
  return isRateLimit(diagnosis) || [408, 500, 502, 503, 504, 529].includes(diagnosis.status ?? 0);
}
