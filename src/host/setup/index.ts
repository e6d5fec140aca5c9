import { once } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Target } from '../servers/pick';
import { registerCommands } from '../ui/commands';
import type { Host } from '../host';
import { kindOf } from './documents';
import { registerWalkthrough } from './walkthrough';

export function registerSetup(host: Host): void {
  registerCommands(host, {
    addServer: async (text?: unknown) => (await import('./add')).addServer(host, text),
    browseServers: async () => (await import('../browse/browse')).browseServers(host),
    addScript: async (uri?: vscode.Uri) => (await import('./add')).addScript(host, uri),
    trySample: async () => (await import('./add')).trySample(host),
    importServers: async () => (await import('./import')).importServers(host),
    removeServer: async (target: Target) => (await import('./entries')).removeServer(host, target),
    disableServer: async (target: Target) => (await import('./change')).disableServer(host, target),
    enableServer: async (target: Target) => (await import('./change')).enableServer(host, target),
    renameServer: async (target: Target) => (await import('./change')).renameServer(host, target),
    openSetting: async (target: Target) => (await import('./entries')).openSetting(host, target),
    chooseInterpreter: async (target: Target) => (await import('./interpreter')).chooseInterpreter(host, target),
    setSecret: async (target: Target) => (await import('./secrets')).setSecret(host, target),
    clearSecret: async (target: Target) => (await import('./secrets')).clearSecret(host, target),
    selectModel: async () => (await import('../model/select')).selectModel(host),
  });

  registerWalkthrough(host);
  host.context.subscriptions.push(
    host.context.secrets.onDidChange(async ({ key }) => (await import('./secrets')).followDeletion(host, key)),
  );

  // code-server misses a change to the user's settings unless its own settings editor made it.
  if (vscode.env.uiKind === vscode.UIKind.Web) {
    const profile = vscode.Uri.joinPath(host.context.globalStorageUri, '..', '..');
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(profile, 'settings.json'));
    const reread = async () => (await import('./settings-file')).rereadUserSettings();
    host.context.subscriptions.push(watcher, watcher.onDidChange(reread), watcher.onDidCreate(reread));
  }

  // Diagnostics and lenses load when the first file that can hold servers is opened.
  const annotate = once(async () => {
    const { registerDiagnostics } = await import('./diagnostics');
    const { registerLenses } = await import('./lenses');
    host.context.subscriptions.push(...registerDiagnostics(host), ...registerLenses(host));
  });
  const annotateIfOurs = (document: vscode.TextDocument) => {
    if (kindOf(document)) void annotate();
  };
  host.context.subscriptions.push(vscode.workspace.onDidOpenTextDocument(annotateIfOurs));
  vscode.workspace.textDocuments.forEach(annotateIfOurs);
}
