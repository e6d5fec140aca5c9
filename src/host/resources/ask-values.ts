// Asks for the variables of a resource template or the arguments of a prompt, with the server's suggestions.
import { debounce } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Server } from '../../core/servers/types';
import { clip } from '../../shared/text';
import { plain } from '../ui/notify';
import { showUntilAnswered } from '../ui/quick-input';

const TYPING_PAUSE_MS = 150;

type Subject = { prompt: string } | { template: string };
type Question = { name: string; description?: string; required?: boolean };

/** What was typed can always be taken as it is. */
function askValue(
  subject: Subject,
  { name, description, required }: Question,
  complete: (typed: string) => Promise<string[]>,
): Promise<string | undefined> {
  const title = 'prompt' in subject ? `${subject.prompt}: ${name}` : clip(subject.template, 200);
  const placeholder = 'prompt' in subject ? description : `Value of ${name}`;
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { value: string }>();
  // Without the editor's own sorting, what was typed stays first and Enter never takes a suggestion unasked.
  Object.assign(pick, { title: plain(title), placeholder, ignoreFocusOut: true, sortByLabel: false });
  const offer = (suggestions: string[]) => {
    const values = new Set([pick.value, ...suggestions.filter(Boolean)]);
    if (required) values.delete('');
    pick.items = [...values].map((value) => ({
      label: plain(clip(value, 300)) || 'Leave it out',
      value,
      alwaysShow: true,
    }));
  };
  const suggest = async () => {
    const typed = pick.value;
    pick.busy = true;
    // Completion is optional for a server.
    const suggestions = await complete(typed).catch(() => []);
    if (pick.value !== typed) return;
    pick.busy = false;
    offer(suggestions);
  };
  const suggestSoon = debounce(() => void suggest(), TYPING_PAUSE_MS);
  offer([]);
  void suggest();
  return showUntilAnswered<string>(pick, (answer) => {
    pick.onDidChangeValue(() => {
      offer([]);
      suggestSoon();
    });
    pick.onDidAccept(() => {
      // An Enter that follows the last key closely can still find an earlier text in the first row.
      const [selected] = pick.selectedItems;
      const value = selected && pick.items.includes(selected) ? selected.value : pick.value;
      if (value || !required) answer(value);
    });
  }).finally(suggestSoon.cancel);
}

/** The values that were not left out. Undefined when the user gives up. */
export async function askValues(
  server: Server,
  subject: Subject,
  questions: Question[],
): Promise<Record<string, string> | undefined> {
  const values: Record<string, string> = {};
  for (const question of questions) {
    const { name } = question;
    const value = await askValue(subject, question, (typed) =>
      server.content.complete(subject, { name, value: typed }, values),
    );
    if (value === undefined) return undefined;
    if (value) values[name] = value;
  }
  return values;
}
