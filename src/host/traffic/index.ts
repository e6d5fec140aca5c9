import * as vscode from 'vscode';
import { TRAFFIC_VIEW, type TrafficMemory } from '../../shared/traffic';
import type { Host } from '../host';
import type { Target } from '../servers/pick';
import { registerCommands } from '../ui/commands';

export function registerTraffic(host: Host): void {
  host.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(TRAFFIC_VIEW, {
      async deserializeWebviewPanel(panel, memory?: TrafficMemory) {
        const server = memory && host.registry.get(memory.server);
        if (server) (await import('./view')).TrafficView.show(host, server, panel);
        else panel.dispose();
      },
    }),
  );
  registerCommands(host, { showTraffic: async (target: Target) => (await import('./view')).showTraffic(host, target) });
}
