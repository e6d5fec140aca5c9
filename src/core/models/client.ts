import { OpenAI } from 'openai';
import type { Ports } from '../ports';
import type { Endpoint } from './types';

export function createClient(endpoint: Endpoint, send: Ports['fetch'] = fetch): OpenAI {
  const headers = { 'content-type': 'application/json', 'user-agent': 'mcp-agent', ...endpoint.headers };
  return new OpenAI({
    baseURL: endpoint.baseUrl,
    defaultQuery: endpoint.query,
    apiKey: 'replaced below',
    // The library's own retries wait in silence.
    maxRetries: 0,
    logLevel: 'off',
    // The library fills headers from OPENAI_* variables whatever the URL, and a redirect would carry
    // Azure's key header to another origin. So only our headers are sent, and only to this address.
    fetch: (url, init) => send(url as string, { ...init, headers, redirect: 'manual' }),
  });
}
