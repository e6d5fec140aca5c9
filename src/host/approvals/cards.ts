// What a call's card needs from the editor: a look at its files, and the means to open them.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { mayNameSchema } from '../../core/calls/file-names';
import type { Chat } from '../../core/chats/types';
import { fileVersion } from '../../core/file-version';
import { previewCall, previewPaths } from '../../core/tools/approval/preview';
import { realPath, statOf } from '../../core/tools/paths';
import { NO_PREVIEW, type CallPreview, type CardRequest, type FileEdit } from '../../shared/approval/preview';
import type { ToPage } from '../../shared/pages/chat';
import { Failure } from '../../shared/failure';
import { parseObject } from '../../shared/json';
import type { CallItem } from '../../shared/chat/transcript';
import { columnForFiles, unsavedFiles } from '../chat/editor-context';
import type { Host } from '../host';
import { addressOf } from '../ui/text-documents';

/** Files outside the workspace have no watcher, so those of waiting cards are looked at this often. */
const RECHECK_MS = 500;

/** Returns the test for whether an editor has unsaved edits of a file, under whichever of its names. */
function unsavedNow(): (file: string) => boolean {
  const files = new Set(unsavedFiles().map((file) => realPath(file)));
  return (file) => files.size > 0 && files.has(realPath(file));
}

function previewOf(host: Host, { server = '', tool, arguments: sent, state }: CallItem): CallPreview {
  const entry = host.catalog.findOn(host.registry.nameNow(server), tool);
  const { folders } = host.settings.workspace;
  if (!entry) return NO_PREVIEW;
  if (state.phase !== 'approval') return { paths: previewPaths(entry, parseObject(sent) ?? {}, folders), edits: [] };
  const { paths, edits } = previewCall(entry, state.request.arguments, folders);
  const isUnsaved = unsavedNow();
  return { paths: paths.map((path) => ({ ...path, isUnsaved: isUnsaved(path.file) })), edits };
}

/** Changes whenever the preview would. */
function versionOf({ paths }: CallPreview, isUnsaved: (file: string) => boolean): string {
  return JSON.stringify(paths.map(({ file }) => [statOf(file) && fileVersion(file), isUnsaved(file)]));
}

async function openPath(file: string | undefined): Promise<void> {
  const stats = file === undefined ? undefined : statOf(file);
  if (file === undefined || !stats) throw new Failure('That path no longer exists.');
  const uri = vscode.Uri.file(file);
  if (stats.isDirectory()) await vscode.commands.executeCommand('revealInExplorer', uri);
  else await vscode.commands.executeCommand('vscode.open', uri, { viewColumn: columnForFiles() });
}

async function openDiff({ name, before, after }: FileEdit): Promise<void> {
  // As JSON or YAML, the editor would fetch an address that the model has written, before the call is allowed.
  const fileName = basename(name) + (mayNameSchema(after) ? '.txt' : '');
  const sides = [before, after].map((text) => addressOf(fileName, text));
  await vscode.commands.executeCommand('vscode.diff', ...sides, `${name} (proposed)`, { viewColumn: columnForFiles() });
}

/** Returns the function that carries out what a card asks for. */
export function createCardHandler(host: Host, post: (message: ToPage) => void) {
  const waiting = new Map<string, { chat: Chat; item: CallItem; preview: CallPreview; version: string }>();
  let timer: NodeJS.Timeout | undefined;
  host.context.subscriptions.push({ dispose: () => clearTimeout(timer) });

  function show(chat: Chat, item: CallItem): void {
    const preview = previewOf(host, item);
    post({ type: 'preview', id: item.id, preview });
    if (item.state.phase !== 'approval' || preview.paths.length === 0) return;
    waiting.set(item.id, { chat, item, preview, version: versionOf(preview, unsavedNow()) });
    timer ??= setTimeout(recheck, RECHECK_MS);
  }

  function recheck(): void {
    const isUnsaved = unsavedNow();
    for (const [id, { chat, item, preview, version }] of waiting) {
      if (!chat.transcript.items.includes(item)) waiting.delete(id);
      else if (version !== versionOf(preview, isUnsaved)) show(chat, item);
    }
    timer = waiting.size > 0 ? setTimeout(recheck, RECHECK_MS) : undefined;
  }

  // The page names a path or an edit of its call, and so can open nothing else.
  return async (request: CardRequest, chat: Chat, item: CallItem): Promise<void> => {
    if (request.action === 'preview') return show(chat, item);
    const { paths, edits } = previewOf(host, item);
    if (request.action === 'openPath') return openPath(paths.find(({ text }) => text === request.name)?.file);
    const edit = edits.find(({ name }) => name === request.name);
    if (edit) await openDiff(edit);
  };
}
