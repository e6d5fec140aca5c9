import * as vscode from 'vscode';
import { plain } from './notify';
import { openText } from './text-documents';

const MAX_DIALOG_CHARACTERS = 1500;
const MAX_DIALOG_LINES = 25;
const TITLE = 'To review';
/** The choices float over the editor's first lines. */
const COVERED_LINES = '\n'.repeat(6);

/** Editors do not wrap by default, and the end of a command must not be out of sight. */
function wrap(text: string): string {
  return text.replace(/(?=.{81})(.{1,79} |.{80})/gu, '$1\n    ');
}

/** Resolves to the chosen action. A dialog does not scroll, so a long text opens in an editor: nothing is agreed to unseen. */
export async function review(question: string, detail: string, actions: string[]): Promise<string | undefined> {
  if (detail.length <= MAX_DIALOG_CHARACTERS && detail.split('\n').length <= MAX_DIALOG_LINES)
    return vscode.window.showWarningMessage(plain(question), { modal: true, detail }, ...actions);
  await openText(TITLE, TITLE + COVERED_LINES + wrap(detail));
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  const chosen = await vscode.window.showQuickPick(['Cancel', ...actions], {
    title: plain(question),
    placeHolder: 'Read the text in the editor, then choose',
    ignoreFocusOut: true,
  });
  // A second question may have replaced this one, and keeps its text.
  if (tab?.label.startsWith(TITLE) && tab.group.tabs.includes(tab)) await vscode.window.tabGroups.close(tab);
  return actions.find((action) => action === chosen);
}
