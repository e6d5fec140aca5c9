import { posix } from 'node:path';
import { debounce } from 'es-toolkit';
import * as vscode from 'vscode';
import { definitionHash } from '../../core/config/sameness';
import { lint, rewrite, type Finding, type Remedy } from '../../core/config/editing/lint';
import { nearest } from '../../core/config/entry/mistake';
import { portablePath } from '../../core/config/paths';
import { folderOf } from '../../core/config/sources/read';
import { Failure } from '../../shared/failure';
import { registerCommands } from '../ui/commands';
import type { Host } from '../host';
import { isBlocked } from '../servers/states';
import { editorUri, kindOf, rangeOf, SELECTOR } from './documents';
import { isAt } from './positions';
import { keepSecret } from './secrets';
import { editorOf, eventually, USER } from './settings-file';

const TYPING_PAUSE_MS = 250;
const INSTALLED_FILES = '**/{node_modules,.venv,venv,site-packages,.git}/**';
const SEVERITIES = { error: vscode.DiagnosticSeverity.Error, warning: vscode.DiagnosticSeverity.Warning };

function folderFor({ settings }: Host, document: vscode.TextDocument): string {
  return folderOf(kindOf(document) ?? USER, settings.workspace);
}

function findingsOf(host: Host, document: vscode.TextDocument): Finding[] {
  const kind = kindOf(document);
  if (!kind) return [];
  // An untrusted workspace's entries are not looked for on disk.
  const folder = host.settings.workspace.trusted ? folderFor(host, document) : undefined;
  return lint(document.getText(), { shape: kind.shape, folder, env: host.ports.env });
}

function diagnosticOf(document: vscode.TextDocument, finding: Finding): vscode.Diagnostic {
  const diagnostic = new vscode.Diagnostic(rangeOf(document, finding), finding.message, SEVERITIES[finding.severity]);
  diagnostic.source = 'MCP Agent';
  return diagnostic;
}

/** Through the editor, since an edit by address can reach a second copy of the file: see `editorOf`. */
async function replace(uri: vscode.Uri, range: vscode.Range, text: string): Promise<boolean> {
  return (await editorOf(uri)).edit((edit) => edit.replace(range, text));
}

export function registerDiagnostics(host: Host): vscode.Disposable[] {
  const collection = vscode.languages.createDiagnosticCollection('mcpAgent');
  let published = '';
  const check = () => {
    const all = vscode.workspace.textDocuments.filter(kindOf).map((document) => ({
      uri: editorUri(document),
      diagnostics: findingsOf(host, document).map((finding) => diagnosticOf(document, finding)),
    }));
    // Publishing cancels a request for quick fixes that the user has just made.
    const text = JSON.stringify(all.map(({ uri, diagnostics }) => [uri.toString(), diagnostics]));
    if (text === published) return;
    published = text;
    collection.clear();
    for (const { uri, diagnostics } of all) collection.set(uri, diagnostics);
  };
  const checkSoon = debounce(check, TYPING_PAUSE_MS);
  const checkIfOurs = (document: vscode.TextDocument) => {
    if (kindOf(document)) checkSoon();
  };
  check();

  // The command gets a position, so that the credential never travels as its argument.
  registerCommands(host, {
    moveToSecret: (uri: vscode.Uri, offset: number, index: number) => moveToSecret(host, uri, offset, index),
  });
  const provideCodeActions = async (document: vscode.TextDocument, range: vscode.Range) => {
    const here = findingsOf(host, document).filter((finding) => rangeOf(document, finding).intersection(range));
    return (await Promise.all(here.map((finding) => actionsFor(host, document, finding)))).flat();
  };
  return [
    collection,
    { dispose: checkSoon.cancel },
    vscode.workspace.onDidOpenTextDocument(checkIfOurs),
    vscode.workspace.onDidCloseTextDocument(checkIfOurs),
    vscode.workspace.onDidChangeTextDocument(({ document }) => checkIfOurs(document)),
    vscode.window.onDidChangeActiveTextEditor((editor) => editor && checkIfOurs(editor.document)),
    host.settings.onChange(checkSoon),
    vscode.languages.registerCodeActionsProvider(
      SELECTOR,
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  ];
}

async function actionsFor(host: Host, document: vscode.TextDocument, finding: Finding): Promise<vscode.CodeAction[]> {
  const { remedy } = finding;
  if (!remedy) return [];
  const action = (title: string, effect: Pick<vscode.CodeAction, 'edit' | 'command'>) =>
    Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), effect, {
      diagnostics: [diagnosticOf(document, finding)],
      isPreferred: true,
    });
  const { spot } = remedy;
  // Not a command, whose arguments the editor forgets if it looks for fixes again while their menu is open.
  const change = (to: string) => {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(editorUri(document), rangeOf(document, spot.node), rewrite(spot, to).content);
    return action(`Change to ${to.replace(/^\{|:$/g, '')}`, { edit });
  };
  if (remedy.kind === 'replace') return [change(remedy.to)];
  if (remedy.kind === 'findScript') return (await scriptsLike(spot.from, folderFor(host, document))).map(change);
  const title = 'Move to secret storage';
  const args = [document.uri, spot.node.offset, spot.index];
  return [action(title, { command: { title, command: 'mcpAgent.moveToSecret', arguments: args } })];
}

/** Scripts of the same name in another folder, or of nearly that name. */
async function scriptsLike(written: string, folder: string): Promise<string[]> {
  const { base, ext } = posix.parse(written.replaceAll('\\', '/'));
  if (vscode.workspace.workspaceFolders === undefined) return [];
  const files = await vscode.workspace.findFiles(`**/*${ext}`, INSTALLED_FILES, 5000);
  const paths = files.map(({ fsPath }) => portablePath(fsPath, folder)).toSorted();
  const names = files.map(({ path }) => posix.basename(path));
  const meant = nearest(base, names);
  return paths.filter((path) => posix.basename(path) === meant).slice(0, 5);
}

async function moveToSecret(host: Host, uri: vscode.Uri, offset: number, index: number): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const { version, isDirty } = document;
  const isIt = (remedy?: Remedy) => remedy?.spot.node.offset === offset && remedy.spot.index === index;
  const { remedy, entry = [] } =
    findingsOf(host, document).find((finding) => finding.remedy?.kind === 'storeSecret' && isIt(finding.remedy)) ?? {};
  const changed = new Failure('The file changed in the meantime: try the quick fix again.');
  if (remedy?.kind !== 'storeSecret') throw changed;
  const name = await keepSecret(host, remedy.name, remedy.value);
  if (document.version !== version) throw changed;
  const { content } = rewrite(remedy.spot, `\${secret:${name}}`);
  if (!(await replace(uri, rangeOf(document, remedy.spot.node), content))) throw changed;
  if (isDirty) return;

  // With no other edit in the file it is the same server as before, and needs no second acceptance.
  const position = { ...(kindOf(document) ?? USER), path: entry };
  const current = () => host.registry.servers.find(({ spec }) => isAt(spec.source, position));
  // Its `envFile` may have changed since it was accepted.
  host.settings.reload();
  const server = current();
  const before = server?.spec;
  const wasAllowed = server && !isBlocked(server);
  await vscode.commands.executeCommand('workbench.action.files.save');
  if (!before || !wasAllowed) return;
  const after = await eventually(() => {
    const spec = current()?.spec;
    return spec && definitionHash(spec) !== definitionHash(before) ? spec : undefined;
  }, host.settings.onChange);
  if (after?.requires === 'acceptance') await host.registry.accept([after]);
}
