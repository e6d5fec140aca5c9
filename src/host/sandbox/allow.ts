// Tells of what a sandbox refused, and allows it.
import { isDeepStrictEqual } from 'node:util';
import { applyEdits } from 'jsonc-parser';
import * as vscode from 'vscode';
import { append, nodeAt, setValue, treeOf } from '../../core/config/editing/jsonc';
import type { Allowance } from '../../core/sandbox/types';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { plain, runCommand, showStatus } from '../ui/notify';
import { editSandbox, isEditable } from './edit';

/** For each start of a server. The tree lists the rest. */
const MAX_ANNOUNCED = 3;
const announced = new WeakMap<object, Set<string>>();

const titleOf = ({ list, value }: Allowance) => plain(`Allow ${list === 'allowWrite' ? 'writing to ' : ''}${value}`);

/** A start that fails says why by itself. */
export function announceDenials({ registry }: Host): void {
  for (const { sandbox, state, spec } of registry.servers) {
    if (!sandbox || state.kind !== 'running') continue;
    const told = announced.get(sandbox) ?? new Set();
    announced.set(sandbox, told);
    for (const { message, allowance } of sandbox.denials) {
      if (told.has(message) || told.size >= MAX_ANNOUNCED) continue;
      told.add(message);
      void vscode.window
        .showWarningMessage(plain(`${spec.name}: ${message}`), ...(allowance ? [titleOf(allowance)] : []))
        .then((chosen) => chosen && runCommand('allowInSandbox', spec.name, allowance));
    }
  }
}

function offersOf({ sandbox }: Server) {
  return (sandbox?.denials ?? []).flatMap(({ message, allowance }) =>
    allowance ? { label: titleOf(allowance), detail: plain(message), allowance } : [],
  );
}

/** `only` is what a button has named. It counts only if the sandbox did refuse that. */
export async function allow(host: Host, target: Target, only?: Allowance): Promise<void> {
  const server = await pickServer(host, target, (one) => offersOf(one).length > 0);
  if (!server) return;
  const { name } = server.spec;
  const offers = offersOf(server);
  if (offers.length === 0)
    throw new Failure(`Since ${name} started, nothing was refused that you can allow. Try the call again.`);
  const placeHolder = plain(`${name} restarts with what you allow`);
  const chosen =
    offers.find(({ allowance }) => isDeepStrictEqual(allowance, only)) ??
    (await vscode.window.showQuickPick(offers, { placeHolder }));
  if (!chosen) return;
  const { list, value } = chosen.allowance;
  const { spec } = server;
  if (spec.sandboxEnabled && isEditable(spec)) await addToEntry(host, server, chosen.allowance);
  else
    await host.registry.setSandbox(server, { ...spec.ownSandbox, [list]: [...(spec.ownSandbox?.[list] ?? []), value] });
  showStatus(`Allowed ${value} for ${name}`);
}

async function addToEntry(host: Host, server: Server, { list, value }: Allowance): Promise<void> {
  const { sandbox = {}, source, folder } = server.spec;
  const group = list === 'allowWrite' ? 'filesystem' : 'network';
  const lists: Partial<Record<string, string[]>> = { ...sandbox[group] };
  // A list of its own replaces the default, which is the workspace.
  const { folders, trusted } = host.settings.workspace;
  const byDefault = list === 'allowWrite' && trusted ? folders.map((one) => (one === folder ? '.' : one)) : [];
  const items = [...(lists[list] ?? byDefault), value];
  const rules = { ...sandbox, [group]: { ...lists, [list]: items } };
  await editSandbox(host, server, { sandboxEnabled: true, sandbox: rules }, (text) => {
    const path = [...source.path, 'sandbox', group, list];
    const node = nodeAt(treeOf(text), path);
    return applyEdits(text, node?.type === 'array' ? append(text, node, value) : setValue(text, path, items));
  });
}
