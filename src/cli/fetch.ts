import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';
import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit as UndiciInit } from 'undici';
import type { Fetcher } from '../core/ports';
import { proxyFor } from '../core/network/proxy';

/** Node's own fetch takes neither a proxy nor an authority that is named after it has started. */
export async function undiciFetch(env: NodeJS.ProcessEnv): Promise<Fetcher> {
  const caFile = env.NODE_EXTRA_CA_CERTS || env.SSL_CERT_FILE;
  // Node itself only warns about a missing file, and the certificate error that may follow names the variable.
  const extra = caFile && (await readFile(caFile, 'utf8').catch(() => ''));
  const tls = extra ? { ca: [...rootCertificates, extra] } : {};
  // A call's own timeout applies instead, and a notification stream may be silent for hours.
  const options = { headersTimeout: 0, bodyTimeout: 0, connect: tls };
  const agents = new Map<string | undefined, Dispatcher>();
  return {
    async fetch(url: string | URL, init?: RequestInit): Promise<Response> {
      const uri = proxyFor(new URL(url), env);
      const dispatcher =
        agents.get(uri) ??
        (uri ? new ProxyAgent({ ...options, uri, requestTls: tls, proxyTls: tls }) : new Agent(options));
      agents.set(uri, dispatcher);
      const request = { ...init, headers: [...new Headers(init?.headers)], dispatcher };
      return (await fetch(url, request as UndiciInit)) as unknown as Response;
    },
    close: () => Promise.all([...agents.values()].map((agent) => agent.destroy())),
  };
}
