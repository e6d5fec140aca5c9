import { once } from 'es-toolkit';
import * as vscode from 'vscode';
import type { McpAgentApi } from './api';
import { createCore } from './core/create';
import { createApi } from './host/api';
import { registerApprovals } from './host/approvals';
import { registerChat } from './host/chat';
import type { Host } from './host/host';
import { registerResourceFiles } from './host/resources';
import { registerSandbox } from './host/sandbox';
import { registerServers } from './host/servers';
import { Settings } from './host/servers/settings';
import { registerSetup } from './host/setup';
import { registerTraffic } from './host/traffic';
import { createLogs } from './host/ui/logs';
import { registerManual } from './host/ui/manual';
import { createPorts } from './host/ui/ports';
import { registerTextDocuments } from './host/ui/text-documents';
import { registerWorkbench } from './host/workbench';

/** The editor waits for `deactivate`, but not for its subscriptions. */
let running: { dispose(): Promise<void> }[] = [];

export function activate(context: vscode.ExtensionContext): McpAgentApi {
  const logs = createLogs(context);
  const ports = createPorts(context, logs, () => host);
  const core = createCore({
    ports,
    workspace: () => settings.workspace,
    instructions: () => vscode.workspace.getConfiguration('mcpAgent').get('instructions', ''),
    maxRounds: () => vscode.workspace.getConfiguration('mcpAgent').get('maxRounds'),
    chosenModel: async () => (await import('./host/model/settings')).chosenModel(),
    sampling: true,
    watch: true,
    icons: true,
  });
  const settings: Settings = new Settings(context, core.registry);
  const host: Host = {
    ...core,
    context,
    settings,
    logs,
    openResource: registerResourceFiles(context, core.registry, settings),
    workbench: once(async () => {
      const { Workbench } = await import('./host/workbench/workbench');
      return new Workbench(host);
    }),
  };

  running = [registerChat(host), core];
  registerTextDocuments(context);
  registerServers(host);
  registerApprovals(host);
  registerSetup(host);
  registerSandbox(host);
  registerManual(host);
  registerWorkbench(host);
  registerTraffic(host);
  settings.reload();
  return createApi(host);
}

export async function deactivate(): Promise<void> {
  await Promise.all(running.map((part) => part.dispose()));
}
