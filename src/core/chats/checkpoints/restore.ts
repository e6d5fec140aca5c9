// Undo and redo on disk. Whatever is replaced is stored first, and nothing is replaced that was not expected.
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, partition } from 'es-toolkit';
import { Failure } from '../../../shared/failure';
import { fileSize, messageOf } from '../../../shared/text';
import { newId } from '../../agent/entries';
import { realPath } from '../../tools/paths';
import { contentAt, namesIn, onDisk, Pace, statsAt } from './disk';
import type { FileChange, Ledger } from './ledger';
import { isSame, MAX_FILE_BYTES, type Objects, type Version } from './objects';
import { modeOf } from './snapshot/tree';
import { ancestorsOf, listedChanges } from './view';

const HALF_OF_MOVE = 'Its content belongs in another file, which was not restored.';

export interface Problem {
  path: string;
  reason: string;
}

export interface Selection {
  /** In the order in which they are restored. */
  turns: string[];
  direction: 'undo' | 'redo';
  /** One file, in place of all. */
  path?: string;
}

interface Step {
  turn: string;
  path: string;
  from: Version | undefined;
  to: Version | undefined;
  doubt?: string;
  /** A folder that is not listed, and only comes and goes with the files in it. */
  isImplied: boolean;
}

/** Also stores its content. */
function versionAt(path: string, objects: Objects): Version | undefined {
  const parent = dirname(path);
  if (parent.isWellFormed() && realPath(parent) !== parent) throw new Failure('A folder above it is now a link.');
  const stats = statsAt(path);
  if (!stats) return undefined;
  const mode = modeOf(stats);
  if (stats.isDirectory()) return { kind: 'folder', mode, hash: '' };
  const isLink = stats.isSymbolicLink();
  if (!isLink && (!stats.isFile() || stats.size > MAX_FILE_BYTES))
    throw new Failure(`It is no longer an ordinary file of up to ${fileSize(MAX_FILE_BYTES)}.`);
  return { kind: isLink ? 'link' : 'file', mode, hash: objects.put(contentAt(path, { isLink, size: stats.size })) };
}

function replace(path: string, now: Version | undefined, to: Version | undefined, objects: Objects): void {
  const target = onDisk(path);
  function remove(): void {
    if (now?.kind === 'folder') rmdirSync(target);
    else if (now) unlinkSync(target);
  }
  if (!to) return remove();
  if (to.kind === 'folder') {
    if (now?.kind !== 'folder') remove();
    mkdirSync(target, { recursive: true });
    // Writable until its files are back.
    return chmodSync(target, to.mode | 0o700);
  }
  const content = objects.get(to.hash);
  mkdirSync(onDisk(dirname(path)), { recursive: true });
  // Renamed into place, so that a full disk or a kill never leaves half a file.
  const temporary = onDisk(join(dirname(path), `.mcp-agent-${newId()}`));
  try {
    if (to.kind === 'link') symlinkSync(content, temporary);
    else {
      writeFileSync(temporary, content, { mode: 0o600, flag: 'wx' });
      chmodSync(temporary, to.mode);
    }
    if (now?.kind === 'folder') remove();
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

function stepsOf(ledger: Ledger, turn: string, { direction, path: only }: Selection): Step[] {
  const record = ledger.turns.get(turn);
  if (!record) return [];
  const isUndo = direction === 'undo';
  const listed = new Set(listedChanges(record));
  const isChosen = ({ path }: FileChange) =>
    only === undefined || path === only || ancestorsOf(only).includes(path) || ancestorsOf(path).includes(only);
  const steps = [...record.files.values()]
    .filter((change) => Boolean(change.isUndone) !== isUndo && !isSame(change.before, change.after) && isChosen(change))
    .map((change): Step => {
      const { path, before, after, doubt } = change;
      const sides = isUndo ? { from: after, to: before, doubt } : { from: before, to: after };
      return { turn, path, ...sides, isImplied: !listed.has(change) };
    });
  // Room is made from the deepest path up, and then filled from the top down.
  const order = ({ to, path }: Step) => (to ? path.length : -path.length);
  return steps.toSorted((a, b) => order(a) - order(b));
}

export class Restoration {
  /** Files that are left alone unless the user says otherwise. */
  readonly conflicts = new Map<string, string>();
  private readonly failures = new Map<string, string>();
  /** What was at each path when the user was asked, or what a step has put there since. */
  private readonly seen = new Map<string, Version | undefined>();
  private readonly steps: Step[];
  private readonly isUndo: boolean;
  private readonly id = newId();

  constructor(
    private readonly ledger: Ledger,
    selection: Selection,
  ) {
    this.isUndo = selection.direction === 'undo';
    this.steps = selection.turns.flatMap((turn) => stepsOf(ledger, turn, selection));
  }

  get paths(): string[] {
    return this.steps.map(({ path }) => path);
  }

  /** Finds the conflicts, and changes nothing. */
  async plan(unsaved: Set<string>): Promise<void> {
    const planned = new Map<string, Version | undefined>();
    const pace = new Pace();
    for (const { path, from, to, doubt, isImplied } of this.steps) {
      if (pace.isDue) await pace.rest();
      if (!planned.has(path)) {
        // A path that cannot be read now may be readable after the steps before it, or else it fails then.
        const [error, found] = attempt(() => versionAt(path, this.ledger.objects));
        this.seen.set(path, error ? from : (found ?? undefined));
      }
      const now = planned.has(path) ? planned.get(path) : this.seen.get(path);
      planned.set(path, to);
      if (isImplied || isSame(now, to)) continue;
      const onItsOwn = isSame(now, from) ? doubt : `It was ${now ? 'changed' : 'deleted'} afterwards.`;
      const reason = unsaved.has(path) ? 'It has unsaved edits in an editor.' : onItsOwn;
      if (reason) this.conflicts.set(path, reason);
    }
  }

  async apply(overwrite: Set<string>): Promise<{ restored: string[]; kept: Problem[]; failed: Problem[] }> {
    const kept = new Map([...this.conflicts].filter(([path]) => !overwrite.has(path)));
    const chosen = this.steps.filter(({ path, isImplied }) => !isImplied && !kept.has(path));
    const needed = new Set(chosen.flatMap(({ path }) => [path, ...ancestorsOf(path)]));
    let done: Step[] = [];
    const pace = new Pace();
    for (const step of this.steps) {
      if (pace.isDue) await pace.rest();
      if (!needed.has(step.path) || kept.has(step.path) || this.failures.has(step.path)) continue;
      const [error, displaced] = attempt(() => this.take(step, this.isUndo));
      if (!error) done.push({ ...step, from: displaced ?? undefined });
      else if (!step.isImplied) this.failures.set(step.path, messageOf(error));
    }
    for (let half = this.halfOfMoves(done); half.size > 0; half = this.halfOfMoves(done)) {
      const [reversed, others] = partition(done, ({ path }) => half.has(path));
      for (const step of reversed.toReversed()) {
        const [error] = attempt(() => this.take({ ...step, from: step.to, to: step.from }, !this.isUndo));
        if (error) this.failures.set(step.path, `${HALF_OF_MOVE} ${messageOf(error)}`);
        else kept.set(step.path, HALF_OF_MOVE);
      }
      done = others;
    }
    for (const { path, to } of done.toReversed())
      if (to?.kind === 'folder' && isSame(this.seen.get(path), to)) attempt(() => chmodSync(onDisk(path), to.mode));
    const restored = new Set(done.flatMap(({ path, isImplied }) => (isImplied || this.failures.has(path) ? [] : path)));
    const problems = (reasons: Map<string, string>) => Array.from(reasons, ([path, reason]) => ({ path, reason }));
    return { restored: [...restored], kept: problems(kept), failed: problems(this.failures) };
  }

  /** The paths that have lost a content which a skipped or failed step was to put elsewhere, as after a move. */
  private halfOfMoves(done: Step[]): Set<string> {
    const paths = new Set(done.map(({ path }) => path));
    const homeless = new Set(this.steps.flatMap(({ path, to }) => (paths.has(path) ? [] : to?.hash || [])));
    const lost = done.filter(({ from, to }) => from && from.hash !== to?.hash && homeless.has(from.hash));
    return new Set(lost.map(({ path }) => path));
  }

  /** Returns what was there. */
  private take({ turn, path, from, to, isImplied }: Step, isUndone: boolean): Version | undefined {
    const { ledger, id } = this;
    const now = versionAt(path, ledger.objects);
    const record = (displaced: Version | undefined, state: boolean) =>
      ledger.append({ type: 'swap', id, turn, path, isUndone: state, displaced });
    if (isSame(now, to)) record(from, isUndone);
    else {
      const isAgreed = !isImplied && isSame(now, this.seen.get(path));
      if (!isSame(now, from) && !isAgreed) throw new Failure('It has just changed again.');
      if (now?.kind === 'folder' && to?.kind !== 'folder' && namesIn(path).length > 0)
        throw new Failure('It is a folder that holds other files.');
      // On record first, so that a kill cannot lose the way back.
      record(now, isUndone);
      try {
        replace(path, now, to, ledger.objects);
      } catch (error) {
        record(to, !isUndone);
        throw error;
      }
    }
    this.seen.set(path, to);
    return now;
  }
}
