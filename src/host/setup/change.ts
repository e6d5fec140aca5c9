// Disable, Enable and Rename, which edit a server's entry in the settings.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { attempt, pick, pickBy } from 'es-toolkit';
import { applyEdits } from 'jsonc-parser';
import * as vscode from 'vscode';
import { SAVED_CALLS_FILE } from '../../core/calls/location';
import { readSavedCalls } from '../../core/calls/saved';
import { entriesInText, withName, withOptions } from '../../core/config/editing/entries';
import { nodeAt, treeOf } from '../../core/config/editing/jsonc';
import { readEntry, readName } from '../../core/config/entry/entry';
import { definitionHash } from '../../core/config/sameness';
import type { Written } from '../../core/config/sources/document';
import { serversPath } from '../../core/config/sources/read';
import type { EntrySource, ServerSpec } from '../../core/config/spec';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import { count, messageOf } from '../../shared/text';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { isBlocked } from '../servers/states';
import { inform, plain, runCommand, showFailure, showStatus } from '../ui/notify';
import { editEntry, mayEdit, subjectOf } from './entries';
import { isAt, serversByPosition } from './positions';
import { editPlace, eventually } from './settings-file';

/** The server that the entry at `source` defines, once the settings have been read again and `isDone` holds for it. */
export async function serverAfter(
  host: Host,
  source: EntrySource,
  isDone: (spec: ServerSpec) => boolean,
): Promise<Server> {
  const read = () => {
    const server = serversByPosition(host)(source);
    return server && isDone(server.spec) ? server : undefined;
  };
  const server = await eventually(read, host.settings.onChange);
  if (!server)
    throw new Failure(`${source.label} were saved, but the change is not in effect: look for an error there.`);
  return server;
}

/** An entry that the changed one stood in for may now be a server of its own. */
function reportUncovered({ registry }: Host, { name, replaces = [] }: ServerSpec): void {
  for (const { spec } of registry.servers) {
    if (spec.disabled || !replaces.some((source) => isAt(source, spec.source))) continue;
    const disable = { title: 'Disable it', run: () => runCommand('disableServer', spec.name) };
    inform(`${name} stood in for an entry in ${spec.source.label}, which is now listed as ${spec.name}.`, disable);
  }
}

async function setDisabled(host: Host, server: Server, disabled: boolean): Promise<Server> {
  const { spec } = server;
  const { name, source } = spec;
  await editEntry(host, { server, spec }, (text) =>
    withOptions(text, source.path, { disabled: disabled || undefined }),
  );
  const changed = await serverAfter(host, source, (now) => now.disabled === disabled);
  reportUncovered(host, spec);
  showStatus(`${disabled ? 'Disabled' : 'Enabled'} ${name}`);
  return changed;
}

export async function disableServer(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target, ({ spec }) => !spec.disabled);
  if (!server) return;
  const stop = isBlocked(server) ? undefined : { title: 'Stop it here', run: () => server.stop() };
  const instead = stop ? 'A stopped server stays off until you start it.' : 'It does not run until you accept it.';
  if (await mayEdit(subjectOf(server), instead, stop)) await setDisabled(host, server, true);
}

export async function enableServer(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target, ({ spec }) => spec.disabled);
  if (!server || !(await mayEdit(subjectOf(server), 'Enable the entry there.'))) return;
  const { state, spec } = await setDisabled(host, server, false);
  // A workspace's entry that came disabled was never reviewed.
  if (state.kind === 'unaccepted') await runCommand('acceptServers', spec.name);
}

export async function renameServer(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target);
  if (!server || !(await mayEdit(subjectOf(server), 'Rename the entry there.'))) return;
  const { spec } = server;
  const name = await askName(host, server);
  if (!name || name === spec.name) return;

  const source = { ...spec.source };
  const wasAllowed = await editEntry(host, { server, spec }, (text) => {
    const entriesOf = (content: string) => entriesInText(content, serversPath(source.file)).entries;
    const entries = entriesOf(text);
    const entry = entries.find(({ path }) => isDeepStrictEqual(path, source.path));
    if (!entry) throw new Failure(`${source.label} changed in the meantime: try again.`);
    const renamed = withName(withOptions(text, entry.path, borrowedRestrictions(spec, entry)), entry, name);
    if (
      entries.some((other) => other !== entry && other.key === name) ||
      entriesOf(renamed.text).length !== entries.length
    )
      throw new Failure(`"${name}" already has a meaning in ${source.label}: choose another name.`);
    source.path = renamed.path;
    return renamed.text;
  });
  const { spec: now } = await serverAfter(host, source, (changed) => changed.name !== spec.name);
  // Its acceptance covered taking the name of one of the user's own servers, which it now gives back.
  const isSame = definitionHash({ ...now, name: spec.name }) === definitionHash(spec);
  if (wasAllowed && isSame && spec.overrides) await host.registry.accept([now]);
  reportUncovered(host, spec);
  showStatus(`Renamed ${spec.name} to ${now.name}`);
  await offerToUpdateCalls(host, spec.name, now.name);
}

async function askName({ registry, settings }: Host, server: Server): Promise<string | undefined> {
  const problemWith = (typed: string) => {
    const [error, name] = attempt(() => readName(typed));
    if (error) return messageOf(error);
    if (!name) return 'Type a name.';
    const isTaken = (registry.get(name) ?? server) !== server || settings.problems.some((one) => one.server === name);
    return isTaken ? 'Another server has this name.' : undefined;
  };
  const { name } = server.spec;
  const options = { title: plain(`Rename ${name}`), value: name, ignoreFocusOut: true, validateInput: problemWith };
  return readName(await vscode.window.showInputBox(options));
}

/** What the server is held to by its namesakes in other clients' files, and would shed with its name. */
function borrowedRestrictions(spec: ServerSpec, { raw, key }: Written) {
  const own = readEntry(raw, key, { exists: () => false }).definition;
  const inEffect = pick(spec, ['blockedTools', 'allowedTools', 'sandboxEnabled', 'sandbox']);
  return pickBy(inEffect, (value, option) => own !== undefined && !isDeepStrictEqual(value, own[option]));
}

/** Saved calls go by the server's name. Their file is often shared with a team, so it is not changed unasked. */
async function offerToUpdateCalls({ settings }: Host, from: string, to: string): Promise<void> {
  for (const folder of settings.workspace.folders) {
    const file = join(folder, SAVED_CALLS_FILE);
    const affected = (await readSavedCalls(file)).calls.filter(({ server }) => server === from);
    if (affected.length === 0) continue;
    const place = { scope: 'workspace', label: 'The saved calls', file } as const;
    const run = () => editPlace(place, (text) => withServerRenamed(text, from, to)).catch(showFailure);
    const where = vscode.workspace.asRelativePath(file);
    inform(`${from} is still named by ${count(affected.length, 'saved call')} in ${where}.`, { title: 'Update', run });
  }
}

function withServerRenamed(text: string, from: string, to: string): string {
  const servers = nodeAt(treeOf(text), ['calls'])?.children?.flatMap((call) => nodeAt(call, ['server']) ?? []) ?? [];
  const named = servers.filter(({ value }) => value === from);
  return applyEdits(
    text,
    named.map(({ offset, length }) => ({ offset, length, content: JSON.stringify(to) })),
  );
}
