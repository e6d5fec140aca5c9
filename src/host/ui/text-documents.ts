// Texts that are in no file, as read-only documents.
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

const SCHEME = 'mcp-agent-result';

/** By the query of their address. */
const texts = new Map<string, string>();

export function registerTextDocuments({ subscriptions }: vscode.ExtensionContext): void {
  subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query) ?? 'This text is no longer kept.',
    }),
    // A change of language is also told as a close.
    vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => isClosed && texts.delete(uri.query)),
  );
}

/** An address that serves the text until its document is closed. The file's name picks the language. */
export function addressOf(fileName: string, text: string): vscode.Uri {
  const query = randomUUID();
  texts.set(query, text);
  return vscode.Uri.from({ scheme: SCHEME, path: `/${fileName}`, query });
}

export async function openText(title: string, text: string): Promise<void> {
  const { fileNameOf } = await import('../../core/calls/file-names');
  const address = addressOf(fileNameOf({ uri: title, text }), text);
  await vscode.commands.executeCommand('vscode.open', address, { preview: false });
}
