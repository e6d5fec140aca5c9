import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { SAVED_CALLS_FILE } from '../../core/calls/location';
import type { PanelMemory } from '../../shared/pages/panel';
import type { Host } from '../host';
import { registerCommands } from '../ui/commands';
import { watchFiles } from '../ui/watch';

export function registerWorkbench(host: Host): void {
  // A test controller puts Testing into the activity bar, so there is none until a folder has saved calls.
  let hasHadSavedCalls = false;
  const findSavedCalls = async () => {
    const folders = vscode.workspace.workspaceFolders ?? [];
    hasHadSavedCalls ||= folders.some(({ uri }) => existsSync(join(uri.fsPath, SAVED_CALLS_FILE)));
    if (hasHadSavedCalls) await (await host.workbench()).tests.refresh();
  };
  host.context.subscriptions.push(
    watchFiles(`**/{${SAVED_CALLS_FILE},.vscode}`, () => void findSavedCalls()),
    vscode.workspace.onDidChangeWorkspaceFolders(findSavedCalls),
    vscode.window.registerWebviewPanelSerializer('mcpAgent.tool', {
      deserializeWebviewPanel: async (view, memory?: PanelMemory) => (await host.workbench()).restore(view, memory),
    }),
  );
  void findSavedCalls();

  const callTool = async (target?: unknown) => (await import('./call-tool')).callTool(host, target);
  registerCommands(host, {
    callTool,
    // The editor hands a button in a view's title the focused row, which would run that tool unasked.
    pickTool: () => callTool(),
    openTool: async (target) => (await host.workbench()).openTarget(target),
    recentCalls: async () => (await import('./saved/pick-call')).pickCall(await host.workbench()),
    openResource: async (target) => (await import('../resources/pick')).openResource(host, target),
  });
}
