import { memoize } from 'es-toolkit';
import type { JsonObject } from '../../../shared/json';
import type { Content, Resource, ToolResult } from '../../../shared/mcp';
import { listsWith, withText } from '../../resources';
import { clip } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { CallResult } from '../../agent/entries';
import { quotedName } from '../../agent/prompt/servers';
import type { Turn } from '../../agent/types';
import type { CallOptions, Server } from '../../servers/types';
import { folderOf } from '../../skills/server';
import { LOAD_SKILL, READ_RESOURCE } from '../../tools/operations';
import { invalid, NOT_RUN, textArguments, type ChatLibrary, type Reader } from './library';

/** A script can read many resources, and each server is asked for its list once. */
const listsInTurn = new WeakMap<Turn, (server: Server) => Promise<Resource[]>>();

function linksIn({ outcome }: CallResult): string[] {
  const content = 'result' in outcome ? outcome.result.content : [];
  return content.flatMap((block) => (block.type === 'resource_link' ? block.uri : []));
}

/** The ids of the servers whose results in this chat hold such a link. */
function linking(library: ChatLibrary, matches: (uri: string) => boolean): Set<string | undefined> {
  const results = library.results.filter((result) => linksIn(result).some(matches));
  return new Set(results.map(({ session }) => session?.server));
}

/** Those worth telling the model of. One that lists nothing counts from its first link. */
export function serversToRead(library: ChatLibrary): Server[] {
  const servers = library.withResources.filter((server) => !library.whyNot(server, READ_RESOURCE));
  const lists = ({ listing }: Server) => listing.library?.listsResources !== false;
  const linked = servers.every(lists) ? undefined : linking(library, () => true);
  return servers.filter((server) => lists(server) || linked?.has(server.id));
}

/** The servers that the URI may belong to. It is never tried on them, since it may be private to one. */
async function ownersOf(library: ChatLibrary, uri: string | undefined, turn: Turn): Promise<Server[]> {
  const all = library.withResources;
  if (all.length < 2) return all;
  const linked = linking(library, (link) => link === uri);
  const sources = all.filter(({ id }) => linked.has(id));
  if (sources.length > 0) return sources;
  const servers = serversToRead(library);
  if (uri === undefined || servers.length < 2) return servers;
  const listOf = listsInTurn.get(turn) ?? memoize((server: Server) => server.content.listResources().catch(() => []));
  listsInTurn.set(turn, listOf);
  const lists = Promise.all(servers.map(async (server) => ({ server, items: await listOf(server) })));
  const found = listsWith(await unlessAborted(lists, turn.signal).catch(() => []), uri);
  return found.length > 0 ? found.map(({ server }) => server) : servers;
}

async function list(server: Server, { signal }: CallOptions): Promise<Content[]> {
  const resources = await unlessAborted(server.content.listResources(), signal);
  const rows = resources.map(({ uri, name, description, mimeType, isTemplate }) => ({
    [isTemplate ? 'uriTemplate' : 'uri']: uri,
    name,
    description: description && clip(description, 500),
    mimeType,
  }));
  return [{ type: 'text', text: JSON.stringify(rows) }];
}

async function send(server: Server, { uri }: JsonObject, options: CallOptions): Promise<ToolResult> {
  if (typeof uri !== 'string') return { content: await list(server, options) };
  const contents = (await server.content.readUnmasked(uri, options)).map(withText);
  // Plain text, so that a script gets it parsed if it is JSON.
  const text = contents.length === 1 ? contents[0]?.text : undefined;
  if (text !== undefined) return { content: [{ type: 'text', text }] };
  return { content: contents.map((resource) => ({ type: 'resource', resource })) };
}

export const RESOURCE_READER: Reader = {
  tool: {
    name: READ_RESOURCE.name,
    description: "Reads a server's resource or link. Without uri, lists that server's resources.",
    inputSchema: { type: 'object', properties: { uri: { type: 'string' }, server: { type: 'string' } } },
    annotations: { readOnlyHint: true },
  },
  isOffered: (library) => serversToRead(library).length > 0,
  async run(library, args, context) {
    const given = textArguments(args, ['uri', 'server']);
    if (!given) return invalid('Give only "uri" and "server", as text.');
    const { uri, server: name } = given;
    const owners = name
      ? library.withResources.filter(({ spec }) => spec.name === name)
      : await ownersOf(library, uri, context.turn);
    if (context.turn.signal.aborted) return NOT_RUN;
    const [server] = owners;
    if (!server || owners.length > 1) {
      const choices = (server ? owners : serversToRead(library)).map(quotedName);
      return invalid(`Give "server" as one of ${choices.join(', ')}.`);
    }
    const whyNot = library.whyNot(server, READ_RESOURCE);
    if (whyNot) return { outcome: { status: 'failed', message: whyNot }, reached: server.spec.name };
    // Only there is it checked against what the user agreed to.
    if (library.loaded.some((skill) => skill.server === server.id && uri?.startsWith(folderOf(skill.uri))))
      return invalid(`That is a file of a loaded skill. Read it with ${library.aliasOf(LOAD_SKILL)}.`);
    const operation = { send: (sent: JsonObject, options: CallOptions) => send(server, sent, options) };
    return library.call({ server, tool: READ_RESOURCE, operation }, uri ? { uri } : {}, context);
  },
};
