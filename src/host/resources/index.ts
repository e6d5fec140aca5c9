import { once } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Registry } from '../../core/servers/types';
import type { Settings } from '../servers/settings';

// The editor's own MCP client has taken `mcp-resource`.
export const SCHEME = 'mcp-agent-resource';

function readOnly(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** The file system behind resources' documents, which loads with the first. Returns the function that opens one. */
export function registerResourceFiles(
  { subscriptions }: vscode.ExtensionContext,
  registry: Registry,
  settings: Settings,
) {
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const documents = once(async () => {
    const { ResourceDocuments } = await import('./documents');
    return new ResourceDocuments(registry, settings, changed);
  });
  const files: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch(uri) {
      const watching = documents().then((loaded) => loaded.watch(uri));
      return new vscode.Disposable(async () => void (await watching).dispose());
    },
    stat: async (uri) => (await documents()).stat(uri),
    readFile: async (uri) => (await documents()).readFile(uri),
    readDirectory: () => [],
    createDirectory: readOnly,
    writeFile: readOnly,
    delete: readOnly,
    rename: readOnly,
  };
  subscriptions.push(
    changed,
    vscode.workspace.registerFileSystemProvider(SCHEME, files, { isCaseSensitive: true, isReadonly: true }),
  );
  return async (server: string, uri: string) => (await documents()).open(server, uri);
}
