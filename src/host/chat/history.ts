import { debounce, sumBy } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Chats, ChatSummary } from '../../core/chats/types';
import { dotted } from '../../shared/looks';
import { clip, count, fileSize } from '../../shared/text';
import { inform, plain, showFailure, showStatus } from '../ui/notify';
import { showUntilAnswered } from '../ui/quick-input';
import type { ChatViews } from './views';

const SEARCH_DELAY_MS = 120;
const TURNS = { running: 'running', waiting: 'waiting for your answer' };
const BUTTONS = [
  { action: 'rename', tooltip: 'Rename', iconPath: new vscode.ThemeIcon('edit') },
  { action: 'export', tooltip: 'Export as Markdown', iconPath: new vscode.ThemeIcon('export') },
  { action: 'delete', tooltip: 'Delete', iconPath: new vscode.ThemeIcon('trash') },
] as const;

interface Choice {
  action: 'open' | (typeof BUTTONS)[number]['action'];
  chat: ChatSummary;
}

/** Lists the stored chats, searching their titles and messages as the user types. */
function pickChat(chats: Chats, currentId: string): Promise<Choice | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { chat: ChatSummary }>();
  const dates = new Intl.DateTimeFormat(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });

  async function search() {
    const query = picker.value;
    const found = await chats.list(query.trim() || undefined);
    if (query !== picker.value) return;
    picker.busy = false;
    picker.placeholder = found.length > 0 ? 'Search titles and messages' : 'No chats yet';
    picker.items = found.map((chat) => ({
      label: `${chat.turn === 'waiting' ? '$(bell-dot) ' : ''}${plain(chat.title)}`,
      description: dotted(
        chat.turn && TURNS[chat.turn],
        dates.format(chat.updated),
        chat.storedBytes > 0 && fileSize(chat.storedBytes),
        chat.id === currentId && 'current',
      ),
      alwaysShow: true,
      buttons: BUTTONS,
      chat,
    }));
  }

  const searchSoon = debounce(() => void search().catch(showFailure), SEARCH_DELAY_MS);
  picker.title = 'Chat history';
  picker.busy = true;
  search().catch(showFailure);
  return showUntilAnswered<Choice>(picker, (answer) => {
    picker.onDidChangeValue(() => {
      picker.busy = true;
      searchSoon();
    });
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      if (item) answer({ action: 'open', chat: item.chat });
    });
    picker.onDidTriggerItemButton(({ item, button }) => {
      answer({ action: BUTTONS.find((known) => known === button)?.action ?? 'open', chat: item.chat });
    });
  }).finally(searchSoon.cancel);
}

function confirmDeletion(question: string, detail: string): Thenable<unknown> {
  return vscode.window.showWarningMessage(plain(question), { modal: true, detail }, 'Delete');
}

/** After a rename or a deletion, the list comes back. */
export async function showHistory(chats: Chats, views: ChatViews, open: (id: string) => Promise<void>): Promise<void> {
  const choice = await pickChat(chats, views.chat.id);
  if (!choice) return;
  const { id, title } = choice.chat;
  if (choice.action === 'open') return open(id);
  if (choice.action === 'export') return exportChat(chats, id);
  if (choice.action === 'rename') {
    const validateInput = (value: string) => (value.trim() ? undefined : 'Enter a title.');
    const typed = await vscode.window.showInputBox({ title: 'Rename chat', value: title, validateInput });
    if (typed) await chats.rename(id, typed.trim());
  } else {
    const question = `Delete the chat "${clip(title, 80)}"?`;
    if (await confirmDeletion(question, 'Its messages, stored results and checkpoints cannot be restored.')) {
      await chats.delete(id);
      if (id === views.chat.id) views.open(chats.create());
    }
  }
  return showHistory(chats, views, open);
}

/** Offers to delete the large results of chats, the largest first. */
export async function cleanUpChats(chats: Chats): Promise<void> {
  const large = (await chats.list()).filter(({ storedBytes }) => storedBytes > 0);
  if (large.length === 0) return inform('No chat has stored results.');
  const sizeOf = (some: ChatSummary[]) => fileSize(sumBy(some, ({ storedBytes }) => storedBytes));
  const items = large
    .toSorted((a, b) => b.storedBytes - a.storedBytes)
    .map((chat) => ({ label: plain(chat.title), description: sizeOf([chat]), chat }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Stored results: ${sizeOf(large)}`,
    placeHolder: 'Select the chats whose large results to delete',
    canPickMany: true,
  });
  const chosen = picked?.map(({ chat }) => chat) ?? [];
  if (chosen.length === 0) return;
  const question = `Delete ${sizeOf(chosen)} of results from ${count(chosen.length, 'chat')}?`;
  const detail = 'The messages and an excerpt of each result are kept. The rest cannot be restored.';
  if (!(await confirmDeletion(question, detail))) return;
  await Promise.all(chosen.map(({ id }) => chats.deleteResults(id)));
  showStatus(`Freed ${sizeOf(chosen)}`);
}

export async function exportChat(chats: Chats, id: string): Promise<void> {
  const content = await chats.exportMarkdown(id);
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}
