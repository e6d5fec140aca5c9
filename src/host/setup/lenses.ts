import * as vscode from 'vscode';
import { memberOf } from '../../core/config/editing/jsonc';
import { entriesInText } from '../../core/config/editing/entries';
import { stateLabel } from '../../core/servers/status';
import type { Server } from '../../core/servers/types';
import { clip, count } from '../../shared/text';
import type { Host } from '../host';
import { plain } from '../ui/notify';
import { inState, isRemote, isWorking } from '../servers/states';
import { kindOf, rangeOf, SELECTOR } from './documents';
import { isAt, serversByPosition } from './positions';

type Lens = [title: string, command: string];

const RESTART: Lens = ['Restart', 'restartServer'];
const START: Lens = ['Start', 'startServer'];
const STOP: Lens = ['Stop', 'stopServer'];
const DEBUG: Lens = ['Debug', 'debugServer'];
const ACTIONS: Record<Server['state']['kind'], Lens[]> = {
  disabled: [['Enable', 'enableServer']],
  untrusted: [],
  unaccepted: [['Review', 'acceptServers']],
  needsSignIn: [['Sign in', 'signIn']],
  idle: [RESTART],
  starting: [STOP],
  running: [RESTART, STOP],
  stopped: [START],
  failed: [RESTART, ['Diagnose', 'diagnoseServer']],
};

const isDebuggable = inState('idle', 'running', 'stopped', 'failed');

export function registerLenses(host: Host): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  return [
    changed,
    host.registry.onChange(() => changed.fire()),
    vscode.workspace.onDidSaveTextDocument((document) => kindOf(document) && changed.fire()),
    vscode.languages.registerCodeLensProvider(SELECTOR, {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses: (document) => lensesOf(host, document),
    }),
  ];
}

function lensesOf(host: Host, document: vscode.TextDocument): vscode.CodeLens[] {
  const kind = kindOf(document);
  if (!kind) return [];
  const serverAt = serversByPosition(host);
  return entriesInText(document.getText(), kind.shape).entries.flatMap(({ path, key, node }) => {
    // Until a list is saved, a position in it says nothing about which server runs.
    if (document.isDirty && key === undefined) return [];
    const position = { ...kind, path };
    const server = serverAt(position);
    if (!server) return [];
    const { spec, state, listing } = server;
    const { name, source } = spec;
    const range = rangeOf(document, { offset: memberOf(node).offset, length: 0 });
    const lens = ([title, command]: Lens, tooltip?: string) =>
      new vscode.CodeLens(range, { title: plain(title), tooltip, command: `mcpAgent.${command}`, arguments: [name] });
    if (!isAt(source, position)) return [lens([`Not used: ${name} comes from ${source.label}`, 'openSetting'])];
    if (state.kind === 'idle' && host.settings.beingTyped.has(name))
      return [lens([`${name}: starts when you save or leave this file`, 'showLog']), lens(START)];

    const tools = isWorking(server) ? `, ${count(listing.tools.length, 'tool')}` : '';
    const reason = state.kind === 'failed' ? clip(state.message, 500) : 'Show the log';
    const mayDebug = !isRemote(server) && !server.isDebugging && isDebuggable(server);
    return [
      lens([`${name}: ${stateLabel(server)}${tools}`, 'showLog'], reason),
      ...ACTIONS[state.kind].map((action) => lens(action)),
      ...(mayDebug ? [lens(DEBUG, 'Debug server')] : []),
    ];
  });
}
