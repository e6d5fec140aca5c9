// Servers' titles and icons.
import * as vscode from 'vscode';
import { IconFolder } from '../../core/icons/folder';
import type { Server } from '../../core/servers/types';
import { type IconFiles, titleOf } from '../../shared/looks';
import type { Host } from '../host';

export function serverTitle({ spec, listing }: Server): string | undefined {
  return titleOf({ name: spec.name, title: listing.looks?.title });
}

export function ownIcon({ listing }: Server, tool: string): IconFiles | undefined {
  const icons = listing.looks?.toolIcons ?? {};
  return Object.hasOwn(icons, tool) ? icons[tool] : undefined;
}

/** For a tool that is shown away from its server's row. */
export function toolIcon(server: Server, tool: string): IconFiles | undefined {
  return ownIcon(server, tool) ?? server.listing.looks?.icon;
}

export function iconPath({ ports }: Host, icon: IconFiles | undefined): vscode.IconPath | undefined {
  if (!icon) return undefined;
  const folder = new IconFolder(ports.storageDir);
  const [light, dark] = [folder.pathOf(icon.light), folder.pathOf(icon.dark)];
  return light && dark ? { light: vscode.Uri.file(light), dark: vscode.Uri.file(dark) } : undefined;
}

/** A picker's row always has an icon, so that the names line up. */
export function pickerIcon(host: Host, icon: IconFiles | undefined, codicon: string): vscode.IconPath {
  return iconPath(host, icon) ?? new vscode.ThemeIcon(codicon);
}
