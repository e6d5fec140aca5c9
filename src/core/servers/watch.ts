import { type FSWatcher, watch } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, matchesGlob, resolve, sep } from 'node:path';
import { messageOf } from '../../shared/text';
import { LIMITS } from './limits';
import type { ServerLog } from './log';

const SETTLE_MS = 200;
const SKIPPED = /^(\.|node_modules$|__pycache__$|venv$)/;

/**
 * Calls `onChange` once saves to the script, or to files that match the globs, have settled. It watches folders, since
 * editors replace a file when they save it, and walks them itself, since a recursive watch would enter node_modules.
 */
export function watchFiles(
  { script, globs, folder }: { script?: string; globs: string[]; folder: string },
  log: ServerLog,
  onChange: (file: string) => void,
): () => void {
  const watchers = new Map<string, FSWatcher>();
  const walked = new Set<string>();
  let timer: NodeJS.Timeout | undefined;
  let isClosed = false;

  // Only the part from the first wildcard on is a pattern, whatever the folders above are called.
  const patterns = globs.map((glob) => {
    const parts = glob.split(sep === '/' ? '/' : /[\\/]/);
    const wildcard = parts.findIndex((part) => /[*?[{]/.test(part));
    const rest = parts.splice(wildcard);
    const root = join(resolve(folder, parts.join('/')), sep);
    return { root, pattern: rest.join('/'), isDeep: rest.length > 1 || rest[0] === '**' };
  });
  const matches = (file: string) =>
    file === script ||
    patterns.some(({ root, pattern }) => file.startsWith(root) && matchesGlob(file.slice(root.length), pattern));

  function changed(file: string): void {
    if (!matches(file)) return;
    clearTimeout(timer);
    timer = setTimeout(() => onChange(file), SETTLE_MS).unref();
  }

  function add(dir: string): void {
    if (isClosed || watchers.has(dir) || watchers.size >= LIMITS.watchedFolders) return;
    const complain = (error: unknown) => log.relay('warn', `${dir} is not watched: ${messageOf(error)}`);
    try {
      const watcher = watch(dir, { persistent: false }, (event, name) => {
        if (!name || isClosed) return;
        changed(join(dir, name));
        if (event === 'rename' && walked.has(dir) && !SKIPPED.test(name)) void rewalk(join(dir, name));
      });
      watchers.set(dir, watcher.on('error', complain));
      if (watchers.size === LIMITS.watchedFolders)
        log.write('warn', `Only ${watchers.size} folders are watched. Narrow "watch".`);
    } catch (error) {
      complain(error);
    }
  }

  async function walk(dir: string, isNew: boolean): Promise<void> {
    add(dir);
    if (!watchers.has(dir) || walked.has(dir)) return;
    walked.add(dir);
    for (const entry of await readdir(dir, { withFileTypes: true }).catch(() => [])) {
      if (entry.isDirectory() && !SKIPPED.test(entry.name)) await walk(join(dir, entry.name), isNew);
      else if (isNew && !isClosed) changed(join(dir, entry.name));
    }
  }

  /** A folder that was made, or made again by a build. */
  async function rewalk(path: string): Promise<void> {
    watchers.get(path)?.close();
    watchers.delete(path);
    walked.delete(path);
    if ((await stat(path).catch(() => undefined))?.isDirectory()) await walk(path, true);
  }

  if (script) add(dirname(script));
  for (const { root, isDeep } of patterns) {
    if (isDeep) void walk(resolve(root), false);
    else add(resolve(root));
  }
  return () => {
    isClosed = true;
    clearTimeout(timer);
    for (const watcher of watchers.values()) watcher.close();
  };
}
