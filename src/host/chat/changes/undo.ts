// Undo and redo in the editor, with their questions.
import * as vscode from 'vscode';
import type { LabelledProblem, RestoreOptions } from '../../../core/chats/checkpoints/changes';
import type { Chat } from '../../../core/chats/types';
import { clip, count } from '../../../shared/text';
import { inform, plain, showError } from '../../ui/notify';
import { unsavedFiles } from '../editor-context';

const MAX_IN_DIALOG = 8;

function listOf(lines: string[]): string {
  const more = lines.length - MAX_IN_DIALOG;
  const shown = lines.slice(0, MAX_IN_DIALOG).map((line) => clip(line, 300));
  return plain([...shown, ...(more > 0 ? [`And ${more} more.`] : [])].join('\n'));
}

function describe(problems: LabelledProblem[]): string {
  return listOf(problems.map(({ label, reason }) => `${label}: ${reason}`));
}

async function askAbout(conflicts: LabelledProblem[], direction: RestoreOptions['direction']) {
  const [verb, opposite] = direction === 'undo' ? ['Undo', 'Redo'] : ['Redo', 'Undo'];
  const [files, them] = conflicts.length === 1 ? ['this file', 'it'] : [count(conflicts.length, 'file'), 'them'];
  const detail = `${describe(conflicts)}\n\nIf you overwrite ${them}, ${opposite} brings back what is on disk now.`;
  const question = `${verb} could lose other edits to ${files}.`;
  const skip = `Skip ${them}`;
  // The first button is the one that Enter presses.
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, skip, 'Overwrite');
  if (answer === undefined) return undefined;
  return answer === skip ? [] : conflicts;
}

/** False if the user called it off. */
export async function restore(chat: Chat, selection: Omit<RestoreOptions, 'ask'>): Promise<boolean> {
  const ask = (conflicts: LabelledProblem[]) => askAbout(conflicts, selection.direction);
  const result = await chat.changes.restore({ ...selection, unsaved: unsavedFiles(), ask });
  if (result?.failed.length)
    showError(`${count(result.failed.length, 'file')} could not be restored. ${describe(result.failed)}`);
  if (result?.kept.length) inform(`Left as it is: ${describe(result.kept)}`);
  return result !== undefined;
}

/** For when the turn of an item, and all after it, are about to be replaced. Resolves with whether to go on. */
export async function offerUndo(chat: Chat, itemId = chat.transcript.items.at(-1)?.id ?? ''): Promise<boolean> {
  await chat.changes.catchUp();
  const turns = chat.changes.turnsFrom(itemId).toReversed();
  const files = chat.changes.standing(turns);
  if (files.length === 0) return true;
  const question = `Undo the agent's changes to ${count(files.length, 'file')} first?`;
  const options = { modal: true, detail: listOf(files) };
  const answer = await vscode.window.showWarningMessage(question, options, 'Undo changes', 'Keep changes');
  return answer === 'Undo changes' ? restore(chat, { turns, direction: 'undo' }) : answer !== undefined;
}
