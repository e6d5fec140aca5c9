import * as vscode from 'vscode';
import type { Host } from '../host';
import { registerCommands } from '../ui/commands';
import type { ActionName } from './actions';
import type { Target } from './pick';
import { registerStatusBar } from './status-bar';
import { registerTree } from './tree';

export function registerServers(host: Host): void {
  const { context, registry, catalog } = host;
  registerTree(host);
  registerStatusBar(host);

  const action = (name: ActionName) => async (target: Target) => (await import('./actions')).act(host, name, target);
  registerCommands(host, {
    startServer: action('start'),
    stopServer: action('stop'),
    restartServer: action('restart'),
    refreshServer: action('refresh'),
    signIn: action('signIn'),
    signOut: action('signOut'),
    diagnoseServer: action('diagnose'),
    debugServer: action('debug'),
    checkServer: action('check'),
    showLog: action('showLog'),
    refreshAll: async () => (await import('./actions')).refreshAll(host),
    acceptServers: async (target: Target) => (await import('./accept')).acceptServers(host, target),
  });

  // The user may have decided something in another window.
  context.subscriptions.push(
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (!focused) return;
      registry.catchUp();
      for (const server of registry.servers) catalog.rereadSwitches(server);
    }),
  );
}
