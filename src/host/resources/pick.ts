// Lists the servers' resources and prompts, and has the user pick one and fill it in.
import * as vscode from 'vscode';
import { expandTemplate, templateVariables } from '../../core/mcp/uri-template';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import { dotted, titleOf } from '../../shared/looks';
import type { Prompt, Resource } from '../../shared/mcp';
import { clip, messageOf } from '../../shared/text';
import type { Host, TreeNode } from '../host';
import { pickerIcon } from '../icons';
import { pickServer } from '../servers/pick';
import { plain } from '../ui/notify';
import { askValues } from './ask-values';
import { inState } from '../servers/states';

export type ServerResource = { server: Server; resource: Resource };
export type ServerPrompt = { server: Server; prompt: Prompt };

async function resourcesOf(server: Server): Promise<ServerResource[]> {
  return (await server.content.listResources()).map((resource) => ({ server, resource }));
}

async function promptsOf(server: Server): Promise<ServerPrompt[]> {
  return (await server.content.listPrompts()).map((prompt) => ({ server, prompt }));
}

/** One list for each server that offers such things. A server that fails gives an empty list. */
function listsOf<T>(
  host: Host,
  has: 'hasResources' | 'hasPrompts',
  list: (server: Server) => Promise<T[]>,
): Promise<T[]>[] {
  return host.registry.servers
    .filter(inState('idle', 'starting', 'running'))
    .filter(({ listing }) => listing[has])
    .map((server) =>
      list(server).catch((error) => {
        host.ports.log.write('warn', `Listing for the chat failed: ${messageOf(error)}`, server.spec.name);
        return [];
      }),
    );
}

export const resourceLists = (host: Host) => listsOf(host, 'hasResources', resourcesOf);
export const promptLists = (host: Host) => listsOf(host, 'hasPrompts', promptsOf);

function rowOf(host: Host, choice: ServerResource | ServerPrompt): vscode.QuickPickItem {
  const item = 'prompt' in choice ? choice.prompt : choice.resource;
  const resource = 'resource' in choice ? choice.resource : undefined;
  const resourceIcon = resource?.isTemplate ? 'symbol-variable' : 'file';
  return {
    label: plain(clip(item.name, 200)),
    description: plain(dotted(choice.server.spec.name, titleOf(item), resource && clip(resource.uri, 300))),
    detail: plain(clip(item.description ?? '', 200)),
    iconPath: pickerIcon(host, item.iconFiles, resource ? resourceIcon : 'comment'),
  };
}

/** Opens at once, and fills in when the lists have arrived. */
async function pickFrom<T extends ServerResource | ServerPrompt>(
  host: Host,
  lists: Promise<T[]>[],
  noun: string,
): Promise<T | undefined> {
  const rows = Promise.all(lists).then((all) => {
    const choices = all.flat();
    if (choices.length === 0)
      throw new Failure(`None of your servers offers a ${noun}. Check them in the Servers view.`);
    return choices.map((choice) => ({ ...rowOf(host, choice), choice }));
  });
  const picked = await vscode.window.showQuickPick(rows, { placeHolder: `Select a ${noun}`, matchOnDescription: true });
  return picked?.choice;
}

export const pickResource = (host: Host) => pickFrom(host, resourceLists(host), 'resource');
export const pickPrompt = (host: Host) => pickFrom(host, promptLists(host), 'prompt');

/** Asks for the server first, so that no other is started. */
async function pickResourceToOpen(host: Host, target?: TreeNode): Promise<ServerResource | undefined> {
  const server = await pickServer(host, target, ({ listing }) => listing.hasResources);
  if (!server) return undefined;
  // Before the picker opens, since a server that starts may ask for a value, which would close it.
  const resources = await resourcesOf(server);
  if (resources.length === 0) throw new Failure(`The server "${server.spec.name}" lists no resources.`);
  return pickFrom(host, [Promise.resolve(resources)], 'resource');
}

/** For a template it asks for each variable. Undefined when the user gives up. */
export async function uriOf({ server, resource: { uri, isTemplate } }: ServerResource): Promise<string | undefined> {
  if (!isTemplate) return uri;
  const values = await askValues(server, { template: uri }, templateVariables(uri));
  return values && expandTemplate(uri, values);
}

export async function openResource(host: Host, target?: TreeNode | { server: string; uri: string }): Promise<void> {
  if (target && 'uri' in target) return host.openResource(target.server, target.uri);
  const chosen = target?.kind === 'resource' ? target : await pickResourceToOpen(host, target);
  const uri = chosen && (await uriOf(chosen));
  if (uri) await host.openResource(chosen.server.spec.name, uri);
}
