import type { FetchLike } from '@modelcontextprotocol/client';
import { Failure } from '../../shared/failure';
import { isObject } from '../../shared/json';
import { messageOf } from '../../shared/text';
import type { Ports } from '../ports';
import { Unreachable } from './errors';
import { LIMITS } from './limits';

interface Network {
  fetch: FetchLike;
  close(): Promise<unknown>;
}

/** A fetch that follows the proxy and CA settings, names the cause of a failure and bounds each message. */
export async function openNetwork(
  ports: Ports,
  onTooLarge?: (requestId: string | number, failure: Failure) => void,
): Promise<Network> {
  // The editor patches fetch to apply its own proxy settings and the system's certificates.
  const network = ports.editor
    ? { fetch, close: async () => {} }
    : await (await import('./undici-fetch')).undiciFetch(ports.env, (url) => proxyFor(url, ports.env));
  return {
    close: () => network.close(),
    async fetch(url, init) {
      const response = await network.fetch(url, init).catch((error: unknown) => {
        throw init?.signal?.aborted ? error : explainNetwork(error, new URL(url), ports.env);
      });
      const isEventStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
      const limit = sizeLimit(isEventStream, (failure) => {
        const id = typeof init?.body === 'string' && (JSON.parse(init.body) as { id?: string | number }).id;
        if (id !== false && id !== undefined) onTooLarge?.(id, failure);
      });
      const { status, statusText } = response;
      return new Response(response.body?.pipeThrough(limit), { status, statusText, headers: [...response.headers] });
    },
  };
}

/** Whether a server may have this opened in the user's browser. */
export function isSafePage(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === 'https:' || (protocol === 'http:' && /^((.+\.)?localhost|127\.0\.0\.1|\[::1\])$/.test(hostname));
}

function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string) => env[name] || env[name.toUpperCase()];
  const proxy = (url.protocol === 'https:' && read('https_proxy')) || read('http_proxy');
  const hosts = [url.hostname, url.hostname.replace(/^\[|\]$/g, '')];
  hosts.push(`${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`);
  const isExcluded = (read('no_proxy') ?? 'localhost,127.0.0.1,::1')
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || hosts.some((host) => host === entry || host.endsWith(`.${entry}`)));
  if (!proxy || isExcluded) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function sizeLimit(isEventStream: boolean, onExceeded: (failure: Failure) => void) {
  let size = 0;
  return new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      const endsEvent = isEventStream && (bytes.includes('\n\n') || bytes.includes('\n\r\n'));
      size = endsEvent ? 0 : size + chunk.length;
      if (size <= LIMITS.httpMessageBytes) return controller.enqueue(chunk);
      const failure = new Failure(`The answer is larger than the limit of ${LIMITS.httpMessageBytes / 2 ** 20} MB.`);
      onExceeded(failure);
      controller.error(failure);
    },
  });
}

function explainNetwork(error: unknown, url: URL, env: NodeJS.ProcessEnv): Failure {
  let cause = error;
  while (cause instanceof Error && (cause.cause || cause instanceof AggregateError)) {
    cause = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
  }
  const code = isObject(cause) && typeof cause.code === 'string' ? cause.code : '';
  const proxy = proxyFor(url, env);
  if (proxy && !URL.canParse(proxy)) return new Failure('HTTPS_PROXY or HTTP_PROXY is not a valid URL. Correct it.');
  const peer = proxy ? `the proxy ${new URL(proxy).host}` : url.host;
  const fix = proxy ? `Check the proxy variables, or add ${url.hostname} to NO_PROXY.` : undefined;
  const fixes = proxy ? [] : [{ kind: 'openSetting' as const }];
  const fail = (what: string, advice: string) => new Failure(`${what}. ${fix ?? advice}`, fixes);

  if (code === 'ECONNREFUSED') {
    return new Unreachable(`Nothing is listening at ${peer}. ${fix ?? 'Start the server, or correct the URL.'}`, fixes);
  }
  if (/ENOTFOUND|EAI_AGAIN/.test(code))
    return fail(`The name of ${peer} was not found`, 'Check the URL and your network.');
  if (/TIMEOUT|TIMEDOUT|UNREACH/.test(code))
    return fail(`No answer came from ${peer}`, 'Check the URL and your network.');
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code)) {
    return new Failure(
      `The certificate of ${url.host} comes from an authority that is not trusted (${code}). Set NODE_EXTRA_CA_CERTS to that authority's PEM file.`,
    );
  }
  if (/CERT/.test(code)) return new Failure(`The certificate of ${url.host} is not valid: ${messageOf(cause)}.`);
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH/.test(code)) return fail(`${url.host} does not speak HTTPS`, 'Try http://.');
  if (/ECONNRESET|EPIPE|UND_ERR_SOCKET/.test(code))
    return new Failure(`The connection to ${peer} was cut before it answered.`);
  if (messageOf(cause) === 'bad port') return fail(`Port ${url.port} is reserved for another protocol`, 'Use another.');
  return fail(`The request to ${peer} failed: ${messageOf(cause)}`, 'Check the URL and your network.');
}
