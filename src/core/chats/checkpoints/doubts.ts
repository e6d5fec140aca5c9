// A checkpoint shows that a file changed, but not who changed it. These are the signs that it was not just the agent.
import { dirname } from 'node:path';
import type { Stats } from 'node:fs';
import { attempt } from 'es-toolkit';
import { statsAt } from './disk';
import { HEARTBEAT_MS, type LeaseLine } from './lease';
import type { Comparison } from './snapshot/compare';

interface Evidence {
  lines: LeaseLine[];
  comparison: Comparison;
  isLate: boolean;
  /** The last sign of life of a process that was killed during the calls. */
  killedAt: number | undefined;
}

/** A deletion leaves its time on the folder above. */
function nearestStats(path: string): Stats | undefined {
  return attempt(() => statsAt(path))[1] ?? (dirname(path) === path ? undefined : nearestStats(dirname(path)));
}

/** Returns a function that says why undoing the change of a path must ask first, if it must. */
export function judge({ lines, comparison, isLate, killedAt }: Evidence): (path: string) => string | undefined {
  const others = lines.filter((line) => line.type === 'other');
  const saved = new Set(others.flatMap(({ paths, isCall }) => (isCall ? [] : paths)));
  const namedByOthers = new Set(others.flatMap(({ paths, isCall }) => (isCall ? paths : [])));
  const named = new Set(lines.flatMap((line) => (line.type === 'call' ? line.paths : [])));
  const wasShared = others.some(({ isCall }) => isCall);
  const hadTask = lines.some(({ type }) => type === 'task');
  const start = lines.find((line) => line.type === 'start')?.time ?? 0;
  const knownInodes = new Set(Array.from(comparison.differences.values(), ({ before }) => before?.inode));

  /** Older than the calls, but new to the checkpoints: this may be the only copy. */
  function wasMovedIn(path: string): boolean {
    const after = comparison.differences.get(path)?.after;
    if (after?.kind !== 'file' || knownInodes.has(after.inode)) return false;
    const born = nearestStats(path)?.birthtimeMs ?? 0;
    return born > 0 && born < start;
  }

  return (path) => {
    if (isLate && hadTask) return 'It changed while no window followed a task, perhaps not by that task.';
    if (isLate) return 'It changed after a call had ended without an answer, perhaps not by that call.';
    if (killedAt !== undefined && (nearestStats(path)?.ctimeMs ?? Infinity) > killedAt + HEARTBEAT_MS * 1.5)
      return 'It changed after the turn was cut off, perhaps not by the agent.';
    if (saved.has(path)) return 'You also changed it while a call was running.';
    if (namedByOthers.has(path) || (wasShared && !named.has(path)))
      return 'Another chat was working in this folder when it changed.';
    if (hadTask && !named.has(path)) return 'It changed while a task was running, perhaps not by that task.';
    return wasMovedIn(path)
      ? 'It was moved from a place without checkpoints, and Undo cannot move it back.'
      : undefined;
  };
}
