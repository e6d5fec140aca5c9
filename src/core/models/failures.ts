import { APIError } from 'openai';

import { Failure } from '../../shared/failure';
import { isObject } from '../../shared/json';
import { messageOf, oneLine, printable } from '../../shared/text';
import { mask } from '../config/mask';
import { isContextFull } from './context-window';
import type { Endpoint, ModelFailure } from './types';

/** What went wrong with one request, before it is put into words for the user. */
export interface Fault {
  /** Absent when no answer came, or when the error arrived inside a stream. */
  status?: number;
  code: string;
  /** The code and the endpoint's own message, to match against. They may hold a credential, so are never shown. */
  words: string;
  /** That message as it may be shown. */
  detail: string;
  /** No answer came. A proxy-aware fetch has already explained why. */
  network?: 'raw' | 'explained';
  retryAfterMs?: number;
}

/** An error that an endpoint reported inside a stream that began well. */
export class StreamError extends Error {
  constructor(readonly reported: unknown) {
    super('The stream reported an error.');
  }
}

/** Providers nest the words differently: in a list, under `error`, `detail` or OpenRouter's `metadata.raw`. */
function wordsOf(error: unknown): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return wordsOf(error[0]);
  if (!isObject(error)) return '';
  const inner = error.message ?? error.error ?? error.detail;
  if (inner === undefined) return JSON.stringify(error);
  return `${wordsOf(inner)} ${isObject(error.metadata) ? wordsOf(error.metadata.raw) : ''}`;
}

/** From the headers, or else from the message, where Gemini puts it. */
function retryAfterMs(headers: Headers | undefined, words: string): number | undefined {
  const after = headers?.get('retry-after') ?? /(?:retry|try again) in ([\d.]+)s/.exec(words)?.[1];
  const exact = headers?.get('retry-after-ms');
  const ms = exact ? Number(exact) : after ? Number(after) * 1000 : NaN;
  const wait = Number.isNaN(ms) ? Date.parse(after ?? '') - Date.now() : ms;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export function faultOf(error: unknown, { secrets }: Endpoint): Fault {
  const describe = (said: string, body: unknown) => {
    const codes = isObject(body) ? [body.code, body.type].filter((code) => typeof code !== 'object') : [];
    const code = codes.join(' ').trim();
    return { code, words: `${code} ${said.slice(0, 2000)}`, detail: printable(oneLine(mask(said, secrets), 400)) };
  };
  if (error instanceof StreamError) return describe(wordsOf(error.reported), error.reported);
  if (error instanceof APIError && error.status) {
    const { status, headers, error: body } = error as APIError<number>;
    const said = wordsOf(body) || error.message.replace(/^\d+ (status code \(no body\)|\s*<[^]*)?/, '');
    return { status, ...describe(said, body), retryAfterMs: retryAfterMs(headers, said) };
  }
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  return { network: cause instanceof Failure ? 'explained' : 'raw', ...describe(messageOf(cause), cause) };
}

const isOutOfCredit = (fault: Fault) => fault.status === 402 || fault.code.includes('insufficient_quota');
const isTooLong = (fault: Fault) => fault.status === 413 || isContextFull(fault.words);
const isRateLimit = (fault: Fault) => fault.status === 429 || /rate_limit|429/.test(fault.code);

/** Whether the same request may succeed a little later. */
export function isPassing(fault: Fault): boolean {
  if (isOutOfCredit(fault) || isTooLong(fault)) return false;
  if (fault.network) return ['ECONNRESET', 'EPIPE'].includes(fault.code);
  return isRateLimit(fault) || [408, 500, 502, 503, 504, 529].includes(fault.status ?? 0);
}

export function waitingText(fault: Fault, seconds: number): string {
  const cause = isRateLimit(fault) ? 'Rate limit reached' : `The endpoint failed (${fault.status ?? fault.code})`;
  return `${cause}; trying again in ${seconds} s.`;
}

function networkAdvice({ code, detail }: Fault): string {
  if (code === 'ECONNREFUSED') return 'the connection was refused; start the model server, or correct the base URL';
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN')
    return 'its host name was not found; check the base URL and your network';
  if (/CERT|SIGNATURE/.test(code))
    return `its certificate is not trusted (${detail}); add its CA with NODE_EXTRA_CA_CERTS`;
  if (code === 'EPROTO') return 'it does not speak TLS; check whether the base URL should start with http://';
  return `${detail || code}; check the base URL, your network and your proxy`;
}

export function explain(fault: Fault, endpoint: Endpoint, model?: string): ModelFailure {
  const { baseUrl, keyAdvice } = endpoint;
  const { status = 0, detail, words } = fault;
  const said = detail ? ` (${detail.replace(/\.$/, '')})` : '';
  const other = (message: string): ModelFailure => ({ kind: 'other', message });

  if (fault.network === 'explained') return other(`Could not reach the model at ${baseUrl}. ${detail}`);
  if (fault.network) return other(`Could not reach the model at ${baseUrl}: ${networkAdvice(fault)}.`);
  // The endpoint's own words are left out, as they often quote part of the key.
  if (status === 401 || (status === 400 && /api key/i.test(words))) {
    const hasKey = endpoint.headers.authorization ?? endpoint.headers['api-key'];
    return { kind: 'auth', message: `${baseUrl} ${hasKey ? 'rejected the' : 'needs an'} API key; ${keyAdvice}.` };
  }
  if (isOutOfCredit(fault))
    return other(`The account at ${baseUrl} is out of credit; add some, or select another model.`);
  if (isTooLong(fault)) {
    const message = `The conversation does not fit the context window of ${model}${said}; start a new chat, offer fewer tools or select a larger model.`;
    return { kind: 'contextFull', message };
  }
  if (isRateLimit(fault)) {
    const when = fault.retryAfterMs ? `in ${Math.ceil(fault.retryAfterMs / 1000)} s` : 'later';
    return { kind: 'rateLimit', message: `The rate limit at ${baseUrl} was reached${said}; retry ${when}.` };
  }
  if (status === 403) return { kind: 'auth', message: `${baseUrl} denied access${said}; ${keyAdvice}.` };
  if (/not support tool|support tool use|tool choice requires|--jinja/i.test(words)) {
    return other(
      `${model} cannot call tools at ${baseUrl}${said}; select a model that can, or switch tool calling on in the server.`,
    );
  }
  if (status === 404 && model && /model|deployment/i.test(words)) {
    return other(`${baseUrl} has no model "${model}"${said}; correct the name, or select another model.`);
  }
  if (status === 404 || status === 405) {
    return other(`No model API answers at ${baseUrl} (HTTP ${status}); check the base URL, which usually ends in /v1.`);
  }
  if (status >= 300 && status < 400)
    return other(`${baseUrl} redirects elsewhere; use the final address as the base URL.`);
  if (status >= 400 && status < 500)
    return other(`${baseUrl} refused the request${said}; change it, or select another model.`);
  return other(
    `The model at ${baseUrl} failed${status ? ` with HTTP ${status}` : ''}${said}; retry, or select another model.`,
  );
}
