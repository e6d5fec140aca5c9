import { join } from 'node:path';
import { applyEdits } from 'jsonc-parser';
import * as vscode from 'vscode';
import which from 'which';
import { definitionHash } from '../../core/config/sameness';
import { withOptions } from '../../core/config/editing/entries';
import { setValue } from '../../core/config/editing/jsonc';
import { isFile, isInside, portablePath } from '../../core/config/paths';
import { isSettings, serversPath } from '../../core/config/sources/read';
import { wordsOf } from '../../core/config/entry/server-string';
import type { ServerSpec } from '../../core/config/spec';
import { Failure } from '../../shared/failure';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { plain } from '../ui/notify';
import { awaitsReview } from '../../core/servers/status';
import { connectAndReport } from './connect';
import { editEntry } from './entries';
import { eventually, USER, workspacePlaces } from './settings-file';

function isPython({ target }: ServerSpec): boolean {
  return /\.py[zw]?$|^python3?(\.exe)?$/i.test(wordsOf(target)[0] ?? '');
}

export async function chooseInterpreter(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target, ({ spec }) => spec.target.kind === 'script' || isPython(spec));
  if (!server) return;
  // Its `envFile` may have changed since it was accepted.
  host.settings.reload();
  const { spec } = server;
  const { name, source, folder } = spec;
  if (awaitsReview(server)) {
    throw new Failure(`Review and accept ${name} first; then choose its interpreter.`);
  }
  const key = isSettings(source) ? 'interpreter' : 'pythonPath';
  if (key === 'pythonPath' && (!isPython(spec) || spec.interpreter)) {
    throw new Failure(`${name} comes from ${source.label}: name the interpreter there, as its command.`);
  }
  const chosen = await pickProgram(host, spec);
  if (!chosen) return;

  const place = key === 'interpreter' ? source : (workspacePlaces(host).find((one) => one.folder === folder) ?? USER);
  // A path inside the project works for everyone who checks it out.
  const value = place.scope !== 'user' && isInside(chosen, folder) ? `./${portablePath(chosen, folder)}` : chosen;
  const pythonPathKey = [...serversPath(place.file).slice(0, -1), 'mcpAgent.pythonPath'];
  const edit = (text: string) =>
    key === 'interpreter'
      ? withOptions(text, source.path, { interpreter: value })
      : applyEdits(text, setValue(text, pythonPathKey, value));
  const wasAllowed = await editEntry(host, { server, spec }, edit, place);
  const changed = await eventually(() => {
    const now = host.registry.get(name);
    return now && [value, chosen].includes(now.spec[key] ?? '') ? now : undefined;
  }, host.registry.onChange);
  if (!changed)
    throw new Failure(
      `The interpreter was saved in ${place.label}, but ${name} does not use it: look for a narrower setting.`,
    );
  const unset = { interpreter: undefined, pythonPath: undefined };
  if (wasAllowed && definitionHash({ ...changed.spec, ...unset }) === definitionHash({ ...spec, ...unset }))
    await host.registry.accept([changed.spec]);
  await connectAndReport(host, [changed]);
}

async function pickProgram(host: Host, spec: ServerSpec): Promise<string | undefined> {
  const found: { path: string; description: string }[] = [];
  const offer = (path: string | undefined, description: string) => {
    if (path && isFile(path) && !found.some((one) => one.path === path)) found.push({ path, description });
  };
  if (isPython(spec)) {
    offer(await host.ports.selectedPython(spec.folder), 'Selected for this folder');
    const python = process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python';
    for (const name of ['.venv', 'venv', 'env']) offer(join(spec.folder, name, python), 'Virtual environment');
  }
  for (const name of isPython(spec) ? ['python3', 'python'] : ['node', 'bun']) {
    const paths = await which(name, { all: true, nothrow: true, path: host.ports.env.PATH });
    for (const path of paths ?? []) offer(path, 'On PATH');
  }
  const browse = { label: '$(folder-opened) Browse…', path: undefined };
  const items = [...found.map((one) => ({ label: plain(one.path), ...one })), browse];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: `Which program should run ${spec.name}?` });
  if (!picked || picked.path) return picked?.path;
  return (await vscode.window.showOpenDialog({ title: 'Choose interpreter', openLabel: 'Choose' }))?.[0]?.fsPath;
}
