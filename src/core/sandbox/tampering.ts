// Not all that a server loads can be kept read-only for the sandboxes beside it: a file may be new, a dependency, or
// part of a server that came later. So before it runs with the user's rights, we look for what one may have changed.
import { lstatSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { attempt, uniq } from 'es-toolkit';
import { NeedsValue } from '../../shared/failure';
import { visible } from '../../shared/hidden-characters';
import { count } from '../../shared/text';
import { unlessAborted } from '../abort';
import { wordsOf } from '../config/entry/server-string';
import type { FilledSpec } from '../config/spec';
import { hashOf } from '../hash';
import { findSources } from '../launch/sources';
import { programName } from '../launch/sources/command';
import { foldersUp, namesIn, type ScanLimits } from '../launch/sources/scan';
import { Records } from '../records';
import { couldWrite, type Exposure, exposuresIn } from './exposure';
import { canonical, isInAny } from './policy';
import type { Surroundings } from './types';

const BYTECODE = '__pycache__';
const OF_NODE = ['node_modules', 'package.json', 'tsconfig.json', '.npmrc', 'bunfig.toml', 'deno.json'];
const OF_PYTHON = [
  '.venv',
  'venv',
  'env',
  '.env/bin',
  '.conda',
  '.pixi',
  'pyproject.toml',
  'uv.toml',
  'uv.lock',
  BYTECODE,
];
/** By program, what it takes from the folders around its code. Any other program may start both kinds. */
const TAKES: [RegExp, string[]][] = [
  [/^(uvx|pipx|docker|podman)$/, []],
  [/^(node|p?np[mx]|yarn|bunx?|deno|tsx)$|\.[cm]?[jt]sx?$/, OF_NODE],
  [/^(python[\d.]*|uv|poetry)$|\.py$/, OF_PYTHON],
];
const SHOWN_PATHS = 10;

/** The files and folders that decide what a server runs. They need not exist. */
function loadedBy(spec: FilledSpec, workspace: string[], limits: ScanLimits): string[] {
  const { snapshot, entries } = findSources({ ...spec, watch: undefined }, workspace, limits);
  const words = wordsOf(spec.target);
  const cwd = spec.cwd ?? spec.folder;
  const code = [...snapshot.files.keys()];
  const known = spec.build ? undefined : TAKES.find(([program]) => program.test(programName(words[0] ?? '')));
  const names = known?.[1] ?? [...OF_NODE, ...OF_PYTHON];
  const around = uniq([cwd, ...[...entries, ...code].map((file) => dirname(file))]).flatMap(foldersUp);
  // Python looks here first for every module, also for those that only a library imports.
  const scriptFolders = entries.filter((file) => file.endsWith('.py')).map((file) => dirname(file));
  const shadows = [...scriptFolders, ...(words.includes('-m') ? [cwd] : [])].flatMap((folder) =>
    namesIn(folder).map((name) => join(folder, /\.(pyc?|so)$/.test(name) ? name : `${name}/__init__.py`)),
  );
  const paths = [...code, ...shadows, ...uniq(around).flatMap((folder) => names.map((name) => join(folder, name)))];
  // A link may be new, and so may what it leads to.
  return uniq(paths.flatMap((path) => [join(canonical(dirname(path)), basename(path)), canonical(path)]));
}

/** The sandbox that may have changed something in `path` after `since`. It goes by ctime, which no program can set. */
async function suspectFor(path: string, exposures: Exposure[], since: number): Promise<Exposure | undefined> {
  const [, stats] = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  if (stats.isDirectory()) {
    const names = basename(path) === '.cache' ? [] : await readdir(path).catch(() => []);
    for (const name of names) {
      const suspect = await suspectFor(join(path, name), exposures, since);
      if (suspect) return suspect;
    }
    return undefined;
  }
  const suspect = stats.ctimeMs > since ? exposures.find((one) => couldWrite(one, path, stats.ctimeMs)) : undefined;
  if (!suspect || basename(dirname(path)) !== BYTECODE) return suspect;
  // The server writes these itself, and does so again.
  return rm(path).then(
    () => undefined,
    () => suspect,
  );
}

/** Throws unless the user agrees to all that a sandboxed server may have changed in what this one loads. */
export async function requireUntampered(
  spec: FilledSpec,
  { ports, workspace }: Surroundings,
  limits: ScanLimits,
  start: { mayAsk(): boolean; signal: AbortSignal },
): Promise<void> {
  /** Up to when a server was found clean, or the changes in a path were agreed to. */
  const vetted = new Records<number>(ports.storageDir, 'vetted');
  const key = hashOf([spec.folder, spec.cwd, spec.target, spec.build]);
  const since = vetted.get(key) ?? 0;
  // Each round looks at what changed while the last one's question was open.
  for (;;) {
    const now = Date.now();
    const exposures = exposuresIn(ports.storageDir)
      .all()
      .filter(({ to }) => to > since);
    if (exposures.length === 0) return;
    const writable = exposures.flatMap((exposure) => exposure.writable);
    const suspects = new Map<string, string>();
    for (const path of loadedBy(spec, workspace().folders, limits).filter((one) => isInAny(one, writable))) {
      const suspect = await suspectFor(path, exposures, Math.max(since, vetted.get(path) ?? 0));
      if (suspect) suspects.set(path, suspect.server);
    }
    // Without this mark, the next start only looks again.
    if (suspects.size === 0) return vetted.set(key, now).catch(() => {});
    const { warning, detail } = describe(spec.name, suspects);
    const isAgreed =
      start.mayAsk() && (await unlessAborted(ports.ask.confirm(warning, detail, 'Start anyway'), start.signal));
    if (!isAgreed)
      throw new NeedsValue(`${warning}\n${detail}\nTo go on, start it and confirm.`, [{ kind: 'changeSandbox' }]);
    await Promise.all([...suspects.keys()].map((path) => vetted.set(path, now)));
  }
}

function describe(name: string, suspects: Map<string, string>) {
  const servers = new Intl.ListFormat('en', { type: 'disjunction' }).format(new Set(suspects.values()));
  const paths = [...suspects.keys()];
  const more = paths.length > SHOWN_PATHS ? [`and ${count(paths.length - SHOWN_PATHS, 'other')}`] : [];
  return {
    warning: `${name} has no sandbox, and what it loads changed while the sandboxed server ${servers} could write there.`,
    detail: ['Check that these changes are yours:', ...paths.slice(0, SHOWN_PATHS).map(visible), ...more].join('\n'),
  };
}
