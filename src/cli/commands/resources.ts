// The commands that show what servers offer besides tools.
import { listsWith } from '../../core/resources';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import type { Prompt, Resource } from '../../shared/mcp';
import { contentText } from '../../shared/results';
import { count, messageOf, oneLine } from '../../shared/text';
import type { Invocation } from '../invocation';
import { chosenServers, exitCode, listServers, noteFailures } from '../servers';
import { note, print, printJson, UsageError } from '../terminal';

interface Offer<Item> {
  noun: 'resource' | 'prompt';
  isOffered(server: Server): boolean;
  fetch(server: Server): Promise<Item[]>;
  label(item: Item): string;
}

const RESOURCES: Offer<Resource> = {
  noun: 'resource',
  isOffered: ({ listing }) => listing.hasResources,
  fetch: (server) => server.content.listResources(),
  label: ({ uri }) => uri,
};

const PROMPTS: Offer<Prompt> = {
  noun: 'prompt',
  isOffered: ({ listing }) => listing.hasPrompts,
  fetch: (server) => server.content.listPrompts(),
  label: ({ name, arguments: args = [] }) =>
    `${name}(${args.map((argument) => argument.name + (argument.required ? '' : '?')).join(', ')})`,
};

async function serversWith(invocation: Invocation, offer: Pick<Offer<unknown>, 'isOffered'>): Promise<Server[]> {
  await listServers(invocation);
  noteFailures(invocation);
  return chosenServers(invocation).filter((server) => offer.isOffered(server) && !server.refusal);
}

/** One server's failure does not cost the lists of the others. */
function fetchAll<Item>(servers: Server[], offer: Offer<Item>) {
  return Promise.all(
    servers.map(async (server) => {
      const items = await offer
        .fetch(server)
        .catch((error: unknown) => note(`${server.spec.name}: ${messageOf(error)}`));
      return { server, items: items ?? [], hasFailed: !items };
    }),
  );
}

async function list<Item extends Resource | Prompt>(invocation: Invocation, offer: Offer<Item>): Promise<number> {
  const lists = await fetchAll(await serversWith(invocation, offer), offer);
  const code = exitCode(invocation) || Number(lists.some(({ hasFailed }) => hasFailed));
  const all = lists.flatMap(({ server, items }) => items.map((item) => ({ ...item, server: server.spec.name })));
  const line = (item: Item) => `  ${offer.label(item)}  ${oneLine(item.description ?? '', 100)}`.trimEnd();
  if (invocation.options.json) printJson({ [`${offer.noun}s`]: all });
  else if (all.length === 0) note(`No ${offer.noun}s were found.`);
  else
    for (const { server, items } of lists)
      if (items.length > 0)
        print([`${server.spec.name}: ${count(items.length, offer.noun)}`, ...items.map(line)].join('\n'));
  return code;
}

export const resources = (invocation: Invocation) => list(invocation, RESOURCES);
export const prompts = (invocation: Invocation) => list(invocation, PROMPTS);

/** The URI is sent to one server only, since it may be private and reading may have effects. */
async function findOwner(servers: Server[], wanted: string): Promise<Server> {
  if (servers.length === 1 && servers[0]) return servers[0];
  const lists = await fetchAll(servers, RESOURCES);
  const owners = listsWith(lists, wanted).map(({ server }) => server);
  if (owners.length === 1 && owners[0]) return owners[0];
  const names = (owners.length > 0 ? owners : servers).map(({ spec }) => spec.name).join(', ');
  const cause = owners.length > 0 ? 'Several servers have' : 'No server lists';
  throw new UsageError(`${cause} ${wanted}. Name the one to ask after the URI: ${names}.`);
}

export async function read(invocation: Invocation, [uri = '']: string[]): Promise<number> {
  const servers = await serversWith(invocation, RESOURCES);
  if (servers.length === 0) {
    note('No usable server offers resources.');
    return exitCode(invocation) || 2;
  }
  const contents = await (await findOwner(servers, uri)).content.readResource(uri);
  if (invocation.options.json) printJson({ contents });
  else if (contents.length === 0) throw new Failure(`The server sent no contents for ${uri}.`);
  else
    for (const resource of contents) {
      if (resource.text !== undefined) print(resource.text);
      else if (process.stdout.isTTY || contents.length > 1) print(contentText({ type: 'resource', resource }));
      else process.stdout.write(Buffer.from(resource.blob ?? '', 'base64'));
    }
  return 0;
}
