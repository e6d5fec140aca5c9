import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Edit } from 'jsonc-parser';
import * as vscode from 'vscode';
import { nodeAt, treeOf } from '../../core/config/edit';
import { parseJsonc } from '../../core/config/files';
import { SERVERS_KEY } from '../../core/config/read';
import type { Source } from '../../core/config/spec';
import { Failure } from '../../shared/failure';
import type { Host } from '../host';
import { kindOf, rangeOf } from './documents';

/** A settings file, or another client's file, that holds servers. */
export type Place = Pick<Source, 'scope' | 'label' | 'file'>;

export const USER: Place = { scope: 'user', label: 'User settings' };

/** The open workspace's settings files, widest first. An untrusted workspace is not written to. */
export function workspacePlaces({ settings }: Host): (Place & { folder?: string })[] {
  const { folders, trusted } = settings.workspace;
  const { workspaceFile } = vscode.workspace;
  if (!trusted) return [];
  const ofFolders = folders.map((folder) => ({
    scope: workspaceFile ? ('folder' as const) : ('workspace' as const),
    label: workspaceFile ? `${basename(folder)} folder settings` : 'Workspace settings',
    file: join(folder, '.vscode', 'settings.json'),
    folder,
  }));
  if (workspaceFile?.scheme !== 'file') return ofFolders;
  return [{ scope: 'workspace', label: 'Workspace settings', file: workspaceFile.fsPath }, ...ofFolders];
}

/** Opens the file of a place. The editor gives out the user's own settings only by showing them. */
export async function documentOf({ scope, file, label }: Place): Promise<vscode.TextDocument> {
  if (scope !== 'user' && file) {
    const uri = vscode.Uri.file(file);
    if (!existsSync(file)) await vscode.workspace.fs.writeFile(uri, Buffer.from('{}\n'));
    return vscode.workspace.openTextDocument(uri);
  }
  if (scope === 'runtime') throw new Failure('Another extension added this server, so it has no setting.');
  if (scope !== 'user') return shownBy('workbench.action.openWorkspaceSettingsFile', label);
  const local = await shownBy('workbench.action.openSettingsJson', label);
  const isSet = vscode.workspace.getConfiguration().inspect(SERVERS_KEY)?.globalValue !== undefined;
  const isRemote = vscode.env.remoteName && isSet && !nodeAt(treeOf(local.getText()), [SERVERS_KEY]);
  return isRemote ? shownBy('workbench.action.openRemoteSettingsFile', label, /\/Machine\//) : local;
}

async function shownBy(command: string, label: string, path = /\/User\/|workspace/): Promise<vscode.TextDocument> {
  await vscode.commands.executeCommand(command);
  const shown = () => {
    const document = vscode.window.activeTextEditor?.document;
    return document && path.test(document.uri.path) && !kindOf(document)?.folder ? document : undefined;
  };
  const document = await eventually(shown, vscode.window.onDidChangeActiveTextEditor);
  if (!document) throw new Failure(`${label} did not open: open them as JSON and try again.`);
  return document;
}

const PATIENCE_MS = 15_000;

/** What `read` gives, now or after one of the next events; undefined if it never does. */
export function eventually<T>(
  read: () => T | undefined,
  onEvent: (listener: () => void) => vscode.Disposable,
): Promise<T | undefined> {
  return new Promise((resolve) => {
    const finish = (value?: T) => {
      clearTimeout(timer);
      listening.dispose();
      resolve(value);
    };
    const check = () => {
      const value = read();
      if (value !== undefined) finish(value);
    };
    const timer = setTimeout(finish, PATIENCE_MS);
    const listening = onEvent(check);
    check();
  });
}

export function workspaceEdit(document: vscode.TextDocument, edits: Edit[]): vscode.WorkspaceEdit {
  const change = new vscode.WorkspaceEdit();
  for (const edit of edits) change.replace(document.uri, rangeOf(document, edit), edit.content);
  return change;
}

/** Changes a settings file's text and saves it, so that everything else in it stays as it was typed. */
export async function editPlace(place: Place, edit: (text: string) => Edit[] | Promise<Edit[]>): Promise<void> {
  const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const pathOf = ({ input }: vscode.Tab) => (input instanceof vscode.TabInputText ? input.uri.path : undefined);
  const before = new Set(tabs().map(pathOf));
  const document = await documentOf(place);
  const refuse = async (message: string) => {
    await vscode.window.showTextDocument(document);
    return new Failure(message);
  };
  if (document.isDirty) throw await refuse(`${place.label} have unsaved changes: save or undo them, then try again.`);
  const broken = parseJsonc(document.getText(), place.label).problems.find(({ severity }) => severity === 'error');
  if (broken) throw await refuse(`${broken.message} Correct that, then try again.`);

  const applied = await vscode.workspace.applyEdit(workspaceEdit(document, await edit(document.getText())));
  if (!applied || (document.isDirty && !(await document.save()))) {
    throw await refuse(`${place.label} could not be saved: check that the file is writable.`);
  }
  if (place.scope === 'user') await rereadUserSettings();
  await vscode.window.tabGroups.close(
    tabs().filter((tab) => !before.has(pathOf(tab)) && pathOf(tab)?.endsWith(document.uri.path)),
  );
}

/** code-server does not watch the user's settings file, but reads it after any update, even one that removes nothing. */
export async function rereadUserSettings(): Promise<void> {
  if (vscode.env.uiKind !== vscode.UIKind.Web) return;
  const update = vscode.workspace
    .getConfiguration('mcpAgent')
    .update('absent', undefined, vscode.ConfigurationTarget.Global);
  // It refuses a file with a syntax error, which the editor already underlines.
  await update.then(undefined, () => undefined);
}
