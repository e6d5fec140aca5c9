import * as vscode from 'vscode';
import type { Host } from '../host';
import { showFailure } from './notify';

/** Registers each handler as `mcpAgent.<key>`. What it throws is shown to the user. */
export function registerCommands(host: Host, table: Record<string, (...args: never[]) => unknown>): void {
  for (const [name, handler] of Object.entries(table)) {
    const run = async (...args: never[]) => {
      try {
        return await handler(...args);
      } catch (error) {
        return showFailure(error);
      }
    };
    host.context.subscriptions.push(vscode.commands.registerCommand(`mcpAgent.${name}`, run));
  }
}
