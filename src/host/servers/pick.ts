import * as vscode from 'vscode';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import { dotted } from '../../shared/looks';
import type { Host, TreeNode } from '../host';
import { pickerIcon, serverTitle } from '../icons';
import { plain } from '../ui/notify';

/** What a command is given: a row of the tree, a server's name, or nothing from the palette. */
export type Target = TreeNode | string | undefined;

export function unknownServer(name: string): string {
  return `No server is named "${name}". Check mcpAgent.servers in your settings.`;
}

/** The server that a command is about. Without a target, the user picks one that `fits`. */
export async function pickServer(
  host: Host,
  target: Target,
  fits: (server: Server) => boolean = () => true,
): Promise<Server | undefined> {
  const { registry } = host;
  if (typeof target === 'string') {
    const server = registry.get(target);
    if (!server) throw new Failure(unknownServer(target));
    return server;
  }
  if (target && 'server' in target) return target.server;
  const items = registry.servers.filter(fits).map((server) => ({
    label: plain(server.spec.name),
    description: plain(dotted(server.spec.source.label, serverTitle(server))),
    iconPath: pickerIcon(host, server.listing.looks?.icon, 'server'),
    server,
  }));
  if (items.length === 0) throw new Failure('This command applies to none of your servers.');
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Select a server' }))?.server;
}
