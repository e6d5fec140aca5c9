import type * as vscode from 'vscode';
import { IconFolder } from '../../core/icons/folder';
import { type LookAnswer, type LookRequest, titleOf, type ToolLook } from '../../shared/looks';
import type { Host } from '../host';
import { serverTitle, toolIcon } from '.';

function lookOf({ registry, catalog }: Host, name: string, tool: string): ToolLook {
  const server = registry.get(registry.nameNow(name));
  if (!server) return {};
  const entry = catalog.toolOf(server, tool);
  return { title: entry && titleOf(entry.tool), serverTitle: serverTitle(server), icon: toolIcon(server, tool) };
}

/** Answers a page's questions, and keeps the answers current. So no chat has to store a title or an icon. */
export function showLooks(host: Host, frame: vscode.WebviewView | vscode.WebviewPanel): void {
  const { webview } = frame;
  const folder = new IconFolder(host.ports.storageDir);
  const told = new Map<string, { server: string; tool: string; json: string }>();
  const post = (answer: LookAnswer) => void webview.postMessage(answer);

  function tell(server: string, tool: string, known?: string): void {
    const look = lookOf(host, server, tool);
    const json = JSON.stringify(look);
    told.set(JSON.stringify([server, tool]), { server, tool, json });
    if (json !== known) post({ type: 'look', server, tool, look });
  }

  const listener = host.catalog.onChange(() => told.forEach(({ server, tool, json }) => tell(server, tool, json)));
  frame.onDidDispose(() => listener.dispose());
  webview.onDidReceiveMessage(async (request: LookRequest) => {
    if (request.type === 'look') tell(request.server, request.tool);
    if (request.type !== 'image') return;
    const dataUri = await folder.dataUriOf(request.file);
    if (dataUri) post({ ...request, dataUri });
  });
}
