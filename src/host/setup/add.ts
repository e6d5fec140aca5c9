import { basename } from 'node:path';
import * as vscode from 'vscode';
import { fillBlanks } from '../../core/config/editing/blanks';
import { describeTarget } from '../../core/config/describe-target';
import { accountOf, likenessesAmong, type Likeness } from '../../core/config/editing/likeness';
import type { NewServer } from '../../core/config/editing/new-entry';
import { targetKey } from '../../core/config/targets';
import { readPaste } from '../../core/config/editing/paste';
import { isInside, portablePath } from '../../core/config/paths';
import { folderOf } from '../../core/config/sources/read';
import { existsIn } from '../../core/config/entry/server-string';
import { canOfferSandbox } from '../../core/sandbox/support';
import { awaitsReview } from '../../core/servers/status';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import { clip, count, messageOf } from '../../shared/text';
import type { Host } from '../host';
import { plain, runCommand, showError } from '../ui/notify';
import { connectAndReport } from './connect';
import { type Destination, pickDestination, saveServers } from './save';
import { replaceSecret, usersOf } from './secrets';
import { USER, workspacePlaces } from './settings-file';

const SAMPLE = { sample: '${extensionFolder}/dist/sample-server.js' };

export const userFolder = (host: Host) => folderOf(USER, host.settings.workspace);
const read = (host: Host, text: string) => readPaste(text, existsIn(userFolder(host)), host.ports.env);

/** `text` only fills the box: a link or another extension cannot add a server without the user's Enter. */
export async function addServer(host: Host, text?: unknown): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: 'Add MCP server',
    prompt: "Paste what the server's README shows: a command, a URL, a JSON snippet or a claude mcp add line.",
    placeHolder: 'npx -y @modelcontextprotocol/server-everything',
    value: typeof text === 'string' ? text : undefined,
    ignoreFocusOut: true,
    validateInput: (value) => preview(host, value),
  });
  if (!typed?.trim()) return;
  const newServers = await fillBlanks(await read(host, await withLineBreaks(typed)), askForBlank);
  if (!newServers) return;
  const definitions = newServers.map(({ definition }) => definition);
  try {
    await add(host, newServers, () => pickDestination(host, definitions));
  } catch (error) {
    showError(messageOf(error), { title: 'Try again', run: () => runCommand('addServer', typed) });
  }
}

async function preview(host: Host, typed: string): Promise<vscode.InputBoxValidationMessage | string | undefined> {
  if (!typed.trim()) return undefined;
  try {
    const newServers = await read(host, await withLineBreaks(typed));
    const lines = newServers.map(({ name, definition }) => `${name} (${clip(describeTarget(definition), 300)})`);
    const message = `Enter adds ${newServers.length > 1 ? `${count(newServers.length, 'server')}: ` : ''}${lines.join(', ')}`;
    const warnings = newServers.flatMap((newServer) => newServer.warnings ?? []);
    const { Info, Warning } = vscode.InputBoxValidationSeverity;
    return {
      message: plain(warnings.length > 0 ? `${message}. ${warnings.join(' ')}` : message),
      severity: warnings.length > 0 ? Warning : Info,
    };
  } catch (error) {
    return plain(messageOf(error));
  }
}

/** Signs that a text had line breaks which matter. A browser asks before it lets the clipboard be read. */
const HAD_LINES = [
  /(^|[\s,{])(\/\/|# )/,
  /^\s*(\[mcp_servers|(```\w*\s*)?mcpServers:|```toml)/,
  // A second command.
  /^[^{"]*\S\s+(npx|npm|node|uvx?|python3?|docker|java|dotnet|go|\w+ mcp add|\.\/\S+)(\s|$)/,
];

/** The box has one line. Where the line breaks matter, they are still on the clipboard. */
async function withLineBreaks(typed: string): Promise<string> {
  if (!HAD_LINES.some((sign) => sign.test(typed))) return typed;
  const copied = await vscode.env.clipboard.readText();
  return copied.replace(/\s/g, '') === typed.replace(/\s/g, '') ? copied : typed;
}

function askForBlank(blank: string, server: string): Thenable<string | undefined> {
  const prompt = plain(`What should stand for ${blank} in ${server}?`);
  return vscode.window.showInputBox({ title: 'Add MCP server', prompt, value: blank, ignoreFocusOut: true });
}

export async function addScript(host: Host, uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
  if (uri?.scheme !== 'file') throw new Failure("Open the server's script, or right-click it in the Explorer.");
  const file = uri.fsPath;
  const { folders, trusted } = host.settings.workspace;
  if (!trusted && folders.some((folder) => isInside(file, folder))) {
    throw new Failure(`Trust this workspace before running ${basename(file)} as a server.`);
  }
  const place = workspacePlaces(host).findLast(({ folder }) => folder && isInside(file, folder));
  const path = place?.folder ? `./${portablePath(file, place.folder)}`.replace(/^\.\/(?=\w)/, '') : file;
  const newServers = await readPaste(JSON.stringify({ command: [path] }), () => true);
  await add(host, newServers, async () => ({ place: place ?? USER }), place?.folder);
}

export async function trySample(host: Host): Promise<void> {
  await add(host, await read(host, JSON.stringify(SAMPLE)), async () => ({ place: USER }));
}

/** The server that already runs this program or URL, for an entry that brings no values of its own. */
function withSameTarget(host: Host, { definition }: NewServer, folder: string): Server | undefined {
  if (Object.keys({ ...definition.env, ...definition.headers, ...definition.oauth }).length > 0) return undefined;
  const key = targetKey(definition, folder);
  return host.registry.servers.find(({ spec }) => targetKey(spec, spec.folder) === key);
}

/** Other credentials for a known server are a correction or a second account. Undefined when the user gives up. */
async function pickToUpdate(host: Host, likenesses: Likeness[]): Promise<Likeness | 'add' | undefined> {
  const updates = likenesses.flatMap((likeness) => {
    const { spec, changes } = likeness;
    const server = host.registry.get(spec.name);
    const names = changes.flatMap(({ secret }) => secret ?? []);
    if (!server || awaitsReview(server) || names.length < changes.length) return [];
    const others = usersOf(host, names).flatMap((user) => (user === server ? [] : user.spec.name));
    const description = `Replaces ${names.join(', ')}${others.length > 0 ? `, also for ${others.join(', ')}` : ''}`;
    return { label: plain(`Update ${spec.name}`), description: plain(description), choice: likeness };
  });
  if (updates.length === 0) return 'add';
  const another = { label: 'Add as another server', description: 'For a second account', choice: 'add' as const };
  const options = { placeHolder: 'You already have this server, with another credential', ignoreFocusOut: true };
  return (await vscode.window.showQuickPick([...updates, another], options))?.choice;
}

export async function add(
  host: Host,
  newServers: NewServer[],
  where: () => Promise<Destination | undefined>,
  folder = userFolder(host),
): Promise<void> {
  const fresh: NewServer[] = [];
  const servers: Server[] = [];
  const specs = host.registry.servers.map(({ spec }) => spec);
  const likenessesOf = await likenessesAmong(specs, host.ports);
  for (const newServer of newServers) {
    const likenesses = likenessesOf(await accountOf(newServer.definition, folder, host.ports));
    const chosen = likenesses.find(({ changes }) => changes.length === 0) ?? (await pickToUpdate(host, likenesses));
    if (!chosen) return;
    for (const { secret, value } of chosen === 'add' ? [] : chosen.changes)
      if (secret && value) await replaceSecret(host, secret, value);
    const known = chosen === 'add' ? withSameTarget(host, newServer, folder) : host.registry.get(chosen.spec.name);
    if (known) servers.push(known);
    else fresh.push(newServer);
  }
  if (fresh.length > 0) {
    const destination = await where();
    if (!destination) return;
    for (const { definition } of destination.inSandbox ? fresh : [])
      if (canOfferSandbox(definition)) definition.sandboxEnabled = true;
    servers.push(...(await saveServers(host, fresh, destination.place)));
  }
  await connectAndReport(host, servers);
}
