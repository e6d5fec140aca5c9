import { isDeepStrictEqual } from 'node:util';
import { uniqBy } from 'es-toolkit';
import { applyEdits } from 'jsonc-parser';
import * as vscode from 'vscode';
import { keyOf, nodeAt, removeValue, treeOf } from '../../core/config/editing/jsonc';
import { definitionHash } from '../../core/config/sameness';
import { isSettings } from '../../core/config/sources/read';
import type { ConfigProblem, EntrySource, ServerSpec } from '../../core/config/spec';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import { pickServer, type Target } from '../servers/pick';
import { isBlocked } from '../servers/states';
import type { Host } from '../host';
import { plain } from '../ui/notify';
import { rangeOf } from './documents';
import { positionKey, serversByPosition } from './positions';
import { rememberSecrets } from './secrets';
import { editorOf, editPlace, uriOf, type Place } from './settings-file';

type Subject = Pick<ConfigProblem, 'source' | 'server' | 'at' | 'offset'>;

export const subjectOf = ({ spec }: Server): Subject => ({ source: spec.source, server: spec.name });

/** The entry that a command is about, whether or not it could be read. */
async function findSubject(host: Host, target: Target): Promise<Subject | undefined> {
  if (target === undefined) return pickSubject(host);
  if (typeof target === 'object' && target.kind === 'problem') return target.problem;
  if (typeof target === 'string' && !host.registry.get(target)) {
    const problem = host.settings.problems.find(({ server }) => server === target);
    if (problem) return problem;
  }
  const server = await pickServer(host, target);
  return server && subjectOf(server);
}

async function pickSubject({ registry, settings }: Host): Promise<Subject | undefined> {
  const errors = settings.problems.filter(({ server }) => server !== undefined);
  const subjects: (Subject & { message?: string })[] = [
    ...registry.servers.map(subjectOf),
    ...uniqBy(errors, ({ source }) => positionKey(source)),
  ];
  if (subjects.length === 0) throw new Failure('You have no servers.');
  const items = subjects.map((subject) => ({
    label: plain(subject.server ?? ''),
    description: plain(subject.source.label),
    detail: subject.message && `$(error) ${plain(subject.message)}`,
    subject,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Select a server' }))?.subject;
}

export async function openSetting(host: Host, target: Target): Promise<void> {
  const subject = await findSubject(host, target);
  if (subject) await reveal(subject);
}

async function reveal({ source, at = [], offset }: Subject): Promise<void> {
  const editor = await editorOf(await uriOf(source));
  const { document } = editor;
  const root = treeOf(document.getText());
  const node = nodeAt(root, [...source.path, ...at]) ?? nodeAt(root, source.path);
  const head = node && (keyOf(node) ?? node);
  const span = offset === undefined && head && head !== root ? head : { offset: offset ?? 0, length: 0 };
  const range = rangeOf(document, span);
  editor.selection = new vscode.Selection(range.start, range.end);
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** Whether the entry is ours to change. If not, it tells the user, who may do `instead` or take the `other` action. */
export async function mayEdit(
  subject: Subject,
  instead: string,
  other?: { title: string; run(): unknown },
): Promise<boolean> {
  const { source, server: name = 'This entry' } = subject;
  if (isSettings(source)) return true;
  if (source.scope === 'runtime')
    throw new Failure(`Another extension added ${name}: stop it here, or change it there.`);
  const detail = `Other clients read that file too, so MCP Agent does not change it. ${instead}`;
  const actions = [...(other ? [other] : []), { title: 'Open file', run: () => reveal(subject) }];
  const message = `${name} comes from ${source.label}.`;
  await (await vscode.window.showInformationMessage(message, { modal: true, detail }, ...actions))?.run();
  return false;
}

export async function removeServer(host: Host, target: Target): Promise<void> {
  const subject = await findSubject(host, target);
  if (!subject || !(await mayEdit(subject, 'Delete the entry there.'))) return;
  const { source, server: name = 'This entry' } = subject;
  const spec = serversByPosition(host)(source)?.spec;
  const other = spec?.replaces?.[0];
  const detail = `Its entry is deleted from ${source.label}.${other ? ` The one in ${other.label} takes its place.` : ''}`;
  if (!(await vscode.window.showWarningMessage(`Remove ${name}?`, { modal: true, detail }, 'Remove'))) return;
  await editPlace(source, (text) => {
    requireUnmoved(host, source, subject.server);
    return applyEdits(text, removeValue(text, source.path));
  });
  if (spec) await rememberSecrets(host, spec);
}

/**
 * Edits the file of a server's entry, which the user saw as `spec`. Resolves with whether it was still allowed to run as
 * that. Only then may the user's own edit stand in for a review.
 */
export async function editEntry(
  host: Host,
  { server, spec }: { server: Server; spec: ServerSpec },
  edit: (text: string) => string,
  place: Place = spec.source,
): Promise<boolean> {
  let wasAllowed = false;
  await editPlace(place, (text) => {
    requireUnmoved(host, spec.source, spec.name);
    wasAllowed = !isBlocked(server) && definitionHash(server.spec) === definitionHash(spec);
    return edit(text);
  });
  return wasAllowed;
}

/** A list's entries are known by position, and the file may have changed while a question was open. */
function requireUnmoved({ settings, registry }: Host, source: EntrySource, name?: string): void {
  settings.reload();
  const entries = [
    ...registry.servers.map(({ spec }) => spec),
    ...settings.problems.map(({ server, source: at }) => ({ name: server, source: at })),
  ];
  if (!entries.some((entry) => entry.name === name && isDeepStrictEqual(entry.source, source))) {
    throw new Failure(`${source.label} changed in the meantime: try again.`);
  }
}
