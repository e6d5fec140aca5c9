import { maxBy } from 'es-toolkit';
import * as v from 'valibot';
import { Failure, NetworkFailure } from '../../shared/failure';
import { parseObject } from '../../shared/json';
import { fileSize } from '../../shared/text';
import { bodyUpTo } from '../network/body';
import { explainNetwork } from '../network/failure';
import type { Ports } from '../ports';
import { proxyFor } from '../network/proxy';
import { Publication } from './server-json';

const OFFICIAL_URL = 'https://registry.modelcontextprotocol.io';
const PAGE_SIZE = 30;
const MAX_BYTES = 16 * 2 ** 20;
const TIMEOUT_SECONDS = 20;
/** The official directory refuses a shorter search. */
export const MIN_SEARCH = 3;

const ServerList = v.object({
  servers: v.nullable(v.pipe(v.array(v.unknown()), v.maxLength(5000)), []),
  metadata: v.nullish(v.object({ nextCursor: v.nullish(v.string()) })),
});

export interface Page {
  publications: Publication[];
  /** How many of its records are no server.json that we can read. */
  unreadable: number;
  /** The cursor of the following page, if there is one. */
  next?: string;
}

/** Where servers are listed, for a setting that is empty, a base address, or the list's own. */
export function listUrl(setting: unknown): URL {
  const base = (typeof setting === 'string' ? setting.trim() : setting) || OFFICIAL_URL;
  const url = typeof base === 'string' && URL.canParse(base) ? new URL(base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Failure('mcpAgent.registryUrl must be an http(s) address without a password. Correct it, or empty it.');
  }
  url.pathname = url.pathname.replace(/(\/v0(\.1)?(\/servers)?)?\/?$/, '/v0.1/servers');
  return url;
}

/** The directory looks for one piece of text in names, so it gets the longest word. Empty lists everything. */
export function searchTerm(typed: string): string {
  const longest = maxBy(typed.split(/\s+/), (word) => Array.from(word).length) ?? '';
  return Array.from(longest).length < MIN_SEARCH ? '' : longest;
}

/** Whether it also has the words that the directory was not asked for. */
export function hasOtherWords({ name, title, description }: Publication, typed: string): boolean {
  const text = [name, title, description].join(' ').toLowerCase();
  const term = searchTerm(typed);
  return typed.split(/\s+/).every((word) => word === term || text.includes(word.toLowerCase()));
}

/** The latest version of each server whose name holds `term`. */
export async function fetchPage(
  ports: Ports,
  list: URL,
  { term, cursor }: { term: string; cursor?: string },
  signal: AbortSignal,
): Promise<Page> {
  const url = new URL(list);
  const query = { version: 'latest', limit: String(PAGE_SIZE), search: term, cursor };
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  const parsed = v.safeParse(ServerList, parseObject(await download(ports, url, signal)));
  if (!parsed.success) throw new Failure(`${url.host} did not answer with a list of servers. Check its address.`);

  const { servers, metadata } = parsed.output;
  const readable = servers.flatMap((record) => {
    const { success, output } = v.safeParse(Publication, record);
    return success ? [output] : [];
  });
  return {
    publications: readable.filter(({ status }) => status !== 'deleted'),
    unreadable: servers.length - readable.length,
    next: metadata?.nextCursor || undefined,
  };
}

async function download(ports: Ports, url: URL, signal: AbortSignal): Promise<string> {
  const network = await ports.openFetch();
  const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const init = { headers: { accept: 'application/json' }, signal: AbortSignal.any([signal, deadline]) };
    return await textOf(await network.fetch(url, init), url);
  } catch (error) {
    if (error instanceof Failure || signal.aborted) throw error;
    if (deadline.aborted) throw new NetworkFailure(`${url.host} did not answer within ${TIMEOUT_SECONDS} s.`);
    throw explainNetwork(error, url, proxyFor(url, ports.env));
  } finally {
    await network.close();
  }
}

async function textOf(response: Response, { host }: URL): Promise<string> {
  if (!response.ok) {
    await response.body?.cancel();
    throw new Failure(`${host} answered with status ${response.status}. ${adviceFor(response.status)}`);
  }
  const bytes = await bodyUpTo(MAX_BYTES, response);
  if (!bytes) throw new Failure(`${host} sent a page of over ${fileSize(MAX_BYTES)}. Narrow the search.`);
  return new TextDecoder().decode(bytes);
}

function adviceFor(status: number): string {
  if (status === 401 || status === 403) return 'A registry that needs sign-in is not supported.';
  if (status === 400 || status === 422) return 'Try another search.';
  return status === 429 || status >= 500 ? 'Try again later.' : 'Check its address.';
}
