// What can be attached from the editor: files, the selection and the problems.
import { extname } from 'node:path';
import * as vscode from 'vscode';
import { CHAT_TAB, MAX_FILE_BYTES } from '../../shared/pages/chat';
import { Failure } from '../../shared/failure';
import { count, messageOf } from '../../shared/text';
import { IMAGE_TYPES, type Attachment } from '../../shared/chat/message';

const MAX_PROBLEMS = 500;
const MAX_LISTED_FILES = 20_000;
const SEVERITIES = ['error', 'warning', 'info'];

let lastEditor: vscode.TextEditor | undefined;

export function followTextEditors(): vscode.Disposable {
  return vscode.window.onDidChangeActiveTextEditor((editor) => (lastEditor = editor ?? lastEditor));
}

/** No text editor is active while the chat's own tab is. The one beside it that was used last stands in. */
export function editorInView(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const inGroups = visibleTextEditors.filter(({ viewColumn }) => viewColumn);
  return activeTextEditor ?? inGroups.find((editor) => editor === lastEditor) ?? inGroups[0];
}

/** Where a file opens without covering the chat's tab. */
export function columnForFiles(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const showsChat = ({ activeTab }: vscode.TabGroup) =>
    activeTab?.input instanceof vscode.TabInputWebview && activeTab.input.viewType.endsWith(CHAT_TAB);
  return [activeTabGroup, ...all].find((group) => !showsChat(group))?.viewColumn ?? vscode.ViewColumn.Beside;
}

export function pathOf(uri: vscode.Uri): string {
  return uri.scheme === 'untitled' ? uri.path : vscode.workspace.asRelativePath(uri);
}

export function selectionAttachment(): Attachment {
  const editor = editorInView();
  const ranges = editor?.selections.filter((range) => !range.isEmpty).toSorted((a, b) => a.start.compareTo(b.start));
  if (!editor || !ranges?.length) throw new Failure('Nothing is selected: select some text in an editor first.');
  const lines = ranges.map(({ start, end }) => {
    // A selection of whole lines ends at the start of the next one.
    const last = end.character === 0 ? end.line : end.line + 1;
    return last === start.line + 1 ? last : `${start.line + 1}-${last}`;
  });
  const text = ranges.map((range) => editor.document.getText(range)).join('\n');
  return { kind: 'text', label: `${pathOf(editor.document.uri)}:${lines.join(',')}`, text };
}

/** Text comes from the editor's own document, so it has the right encoding and any unsaved edits. */
export async function fileAttachment(uri: vscode.Uri): Promise<Attachment> {
  const label = pathOf(uri);
  const extension = extname(uri.path).slice(1).toLowerCase().replace('jpg', 'jpeg');
  const mimeType = IMAGE_TYPES.find((type) => type === `image/${extension}`);
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  if (open && !mimeType) return { kind: 'text', label, text: open.getText() };
  try {
    const { size, type } = await vscode.workspace.fs.stat(uri);
    if (type & vscode.FileType.Directory) throw new Failure(`${label} is a folder: attach the files in it.`);
    if (size > MAX_FILE_BYTES) throw new Failure(`${label} is too large to attach: attach a part of it instead.`);
    if (!mimeType) return { kind: 'text', label, text: (await vscode.workspace.openTextDocument(uri)).getText() };
    return {
      kind: 'image',
      label,
      mimeType,
      data: Buffer.from(await vscode.workspace.fs.readFile(uri)).toString('base64'),
    };
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`${label} cannot be attached; choose a text file or an image (${messageOf(error)}).`);
  }
}

export async function chooseFiles(): Promise<vscode.Uri[]> {
  return (await vscode.window.showOpenDialog({ canSelectMany: true, openLabel: 'Attach' })) ?? [];
}

/** The workspace's problems, worst first. Hints are left out, as in the Problems view. */
export function problemsAttachment(): Attachment {
  const problems = vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ uri, diagnostic })))
    .filter(({ diagnostic }) => diagnostic.severity !== vscode.DiagnosticSeverity.Hint)
    .toSorted((a, b) => a.diagnostic.severity - b.diagnostic.severity);
  if (problems.length === 0) throw new Failure('The Problems view is empty, so there is nothing to attach.');
  const lines = problems.slice(0, MAX_PROBLEMS).map(({ uri, diagnostic: { range, severity, message, source } }) => {
    const place = `${pathOf(uri)}:${range.start.line + 1}:${range.start.character + 1}`;
    return `${place}: ${SEVERITIES[severity]}: ${message}${source ? ` (${source})` : ''}`;
  });
  if (problems.length > MAX_PROBLEMS) lines.push(`(${problems.length - MAX_PROBLEMS} more are left out)`);
  return { kind: 'text', label: count(problems.length, 'problem'), text: lines.join('\n') };
}

/** The paths of the files that have unsaved edits. */
export function unsavedFiles(): string[] {
  const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments];
  return documents.flatMap(({ isDirty, uri }) => (isDirty && uri.scheme === 'file' ? uri.fsPath : []));
}

export function openFiles(): vscode.Uri[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs
    .toSorted((a, b) => Number(b.isActive) - Number(a.isActive))
    .flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri : []));
}

/** Those that the editor's search would look at, nearest the root first. */
export async function workspaceFiles(): Promise<vscode.Uri[]> {
  const excluded = ['files', 'search']
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section).get<object>('exclude', {})))
    // A glob cannot nest braces.
    .flatMap(([glob, on]) => (on === true && !glob.includes('{') ? glob : []));
  const glob = `{${[...excluded, '**/.venv', '**/__pycache__'].join(',')}}`;
  const files = await vscode.workspace.findFiles('**/*', glob, MAX_LISTED_FILES);
  return files.toSorted((a, b) => a.path.length - b.path.length);
}
