import { homedir } from 'node:os';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { describeTarget } from '../../core/config/describe-target';
import { describeDefinition } from '../../core/config/definition';
import { DIALECTS } from '../../core/config/entry/dialects';
import { accountOf, likenessesAmong } from '../../core/config/editing/likeness';
import type { NewServer } from '../../core/config/editing/new-entry';
import { findImports, type Found } from '../../core/config/sources/import';
import { reachesInto } from '../../core/config/targets';
import type { Host } from '../host';
import { inform, plain, runCommand } from '../ui/notify';
import { userFolder } from './add';
import { connectAndReport } from './connect';
import { pickPlace, saveServers } from './save';

type Item = vscode.QuickPickItem & { newServer?: NewServer };

export async function importServers(host: Host): Promise<void> {
  const { folders, trusted } = host.settings.workspace;
  const found = await findImports({
    home: homedir(),
    profile: dirname(dirname(host.context.globalStorageUri.fsPath)),
    folders: trusted ? folders : [],
    platform: process.platform,
    env: host.ports.env,
  });
  if (found.length === 0) {
    const clients = DIALECTS.map(({ client }) => client).join(', ');
    const message = `There are no servers to import from ${clients}. A workspace's mcp.json files need no import.`;
    return inform(message, { title: 'Add server', run: () => runCommand('addServer') });
  }

  const notes = await notesOn(host, found);
  const items = found.flatMap((file) => itemsOf(file, notes));
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Import MCP servers',
    placeHolder: 'Choose the servers to copy',
    canPickMany: true,
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
  const newServers = chosen?.flatMap(({ newServer }) => newServer ?? []) ?? [];
  if (newServers.length === 0) return;
  const isLocal = newServers.every(({ definition }) => reachesInto(definition, []));
  const place = await pickPlace(host, isLocal);
  if (place) await connectAndReport(host, await saveServers(host, newServers, place));
}

/** Why an entry is not ticked. One program with other values is another account, and so another server. */
async function notesOn(host: Host, found: Found[]): Promise<Map<NewServer, string>> {
  const specs = host.registry.servers.map(({ spec }) => spec);
  const likenessesOf = await likenessesAmong(specs, host.ports);
  const notes = new Map<NewServer, string>();
  const seen = new Set<string>();
  for (const entry of found.flatMap(({ entries }) => entries)) {
    if ('problem' in entry) continue;
    const account = await accountOf(entry.definition, userFolder(host), host.ports);
    const key = JSON.stringify(account);
    if (likenessesOf(account)[0]?.changes.length === 0) notes.set(entry, 'already added');
    else if (seen.has(key)) notes.set(entry, 'same as one above');
    else if (entry.definition.disabled) notes.set(entry, 'disabled');
    else seen.add(key);
  }
  return notes;
}

function itemsOf({ client, file, inWorkspace, entries }: Found, notes: Map<NewServer, string>): Item[] {
  const where = inWorkspace ? vscode.workspace.asRelativePath(file) : file.replace(homedir(), '~');
  const items = entries.map((entry): Item => {
    if ('problem' in entry) {
      const label = `$(warning) ${plain(entry.name ?? client)}`;
      return { label, description: 'cannot be imported', detail: plain(entry.problem) };
    }
    const { name, definition, warnings = [] } = entry;
    const note = notes.get(entry);
    const facts = describeDefinition(definition).split('\n').slice(1);
    return {
      label: `${warnings.length > 0 ? '$(warning) ' : ''}${plain(name)}`,
      description: plain(note ? `(${note}) ${describeTarget(definition)}` : describeTarget(definition)),
      detail: plain([...warnings, ...facts].join(' · ')) || undefined,
      // What came with a repository is chosen by hand.
      picked: !note && !inWorkspace,
      newServer: entry,
    };
  });
  return [{ label: plain(`${client} · ${where}`), kind: vscode.QuickPickItemKind.Separator }, ...items];
}
