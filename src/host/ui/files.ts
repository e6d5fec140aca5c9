import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { Failure } from '../../shared/failure';
import { endsWithCause, type FilePosition, type Printed } from '../../shared/traffic';

function placeOf({ line, column = 1 }: FilePosition): vscode.Position {
  return new vscode.Position(Math.max(line - 1, 0), column - 1);
}

/** The positions in a server's output as the frames of a failed test, innermost first. */
export function framesOf(printed: Printed): vscode.TestMessageStackFrame[] {
  const ordered = endsWithCause(printed) ? printed.links.toReversed() : printed.links;
  return ordered.map(
    (link) => new vscode.TestMessageStackFrame(basename(link.file), vscode.Uri.file(link.file), placeOf(link)),
  );
}

/** Opens a place that a server printed, beside the page that shows it. */
export async function openPosition(position: FilePosition): Promise<void> {
  const { file } = position;
  if (!existsSync(file)) throw new Failure(`${file} no longer exists.`);
  const place = placeOf(position);
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const showsNoPage = ({ activeTab }: vscode.TabGroup) => !(activeTab?.input instanceof vscode.TabInputWebview);
  const viewColumn = [activeTabGroup, ...all].find(showsNoPage)?.viewColumn ?? vscode.ViewColumn.Beside;
  const options = { selection: new vscode.Range(place, place), viewColumn };
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), options);
}

/** Asks where to save, and gives that place. */
export async function saveAs(name: string, bytes: Uint8Array): Promise<vscode.Uri | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const target = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(folder, name) });
  if (target) await vscode.workspace.fs.writeFile(target, bytes);
  return target;
}
