// What a chat's turns did to files, and the way back.
import pLimit from 'p-limit';
import type { FileDiff, TurnChanges } from '../../../shared/chat/changes';
import { Failure } from '../../../shared/failure';
import { count } from '../../../shared/text';
import { newId, type NoticeEntry } from '../../agent/entries';
import { realPath } from '../../tools/paths';
import { noticeItem } from '../items';
import type { ChatStore } from '../store';
import { labelOf } from './labels';
import type { FileChange, Ledger, TurnRecord } from './ledger';
import { Restoration, type Problem, type Selection } from './restore';
import type { CheckpointStorage } from './storage';
import { diffOf, listedChanges, summarize, textOf } from './view';
import { CallWatch } from './watch';

const MAX_TOLD = 50;

export interface LabelledProblem extends Problem {
  label: string;
}

export interface RestoreOptions extends Selection {
  /** Files with unsaved edits in an editor. */
  unsaved?: string[];
  /** Resolves with the conflicts to overwrite, or with undefined to call it all off. */
  ask: (conflicts: LabelledProblem[]) => Promise<LabelledProblem[] | undefined>;
}

export interface Restored {
  restored: string[];
  kept: LabelledProblem[];
  failed: LabelledProblem[];
}

export class ChatChanges {
  readonly watch: CallWatch;
  private readonly ledger: Ledger;
  private readonly summaries = new WeakMap<TurnRecord, TurnChanges | undefined>();
  private readonly oneRestoration = pLimit(1);

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly store: ChatStore,
  ) {
    this.ledger = storage.ledgerOf(store.id);
    this.watch = new CallWatch(storage, store, this.ledger);
  }

  /** Tells the model what was undone. If the turn `mayWrite`, its first checkpoint is begun in the background. */
  startTurn(turn: string, mayWrite: boolean): void {
    try {
      this.takeOverReplaced();
      this.tellModel(turn);
    } catch (error) {
      this.storage.warn(error);
    }
    if (mayWrite) this.storage.prepare(this.ledger);
  }

  /** The turn that holds an item of the transcript, and all after it. */
  turnsFrom(itemId: string): string[] {
    const { items } = this.store.transcript;
    const index = items.findLastIndex(({ id }) => id === itemId);
    const start = items.findLastIndex(({ kind }, at) => kind === 'user' && at <= index);
    return start < 0 ? [] : items.slice(start).flatMap(({ kind, id }) => (kind === 'user' ? id : []));
  }

  /** Comes before a decision: takes in what a call has written since it was stopped, or its process killed. */
  async catchUp(): Promise<void> {
    await this.watch.settle();
    await this.storage.recover(this.store.id);
  }

  async of(turn: string): Promise<TurnChanges | undefined> {
    await this.storage.recover(this.store.id);
    const record = this.ledger.turns.get(turn);
    if (record && !this.summaries.has(record))
      this.summaries.set(record, summarize(record, this.ledger.objects, this.storage.folders));
    return record && this.summaries.get(record);
  }

  /** The labels of the files whose changes in these turns are not undone. */
  standing(turns: string[]): string[] {
    const records = turns.flatMap((turn) => this.ledger.turns.get(turn) ?? []);
    const paths = records.flatMap(listedChanges).flatMap(({ path, isUndone }) => (isUndone ? [] : path));
    const { folders } = this.storage;
    return Array.from(new Set(paths), (path) => labelOf(path, folders));
  }

  diff(turn: string, path: string): FileDiff {
    return diffOf(this.changeOf(turn, path), this.ledger.objects);
  }

  text(turn: string, path: string, side: 'before' | 'after'): string {
    return textOf(this.changeOf(turn, path)[side], this.ledger.objects).text;
  }

  /** Undefined if the user called it off. */
  restore({ unsaved = [], ask, ...selection }: RestoreOptions): Promise<Restored | undefined> {
    const { folders } = this.storage;
    const labelled = (problem: Problem) => ({ ...problem, label: labelOf(problem.path, folders) });
    return this.oneRestoration(async () => {
      await this.catchUp();
      this.requireIdle();
      const restoration = new Restoration(this.ledger, selection);
      await restoration.plan(new Set(unsaved.map((path) => realPath(path))));
      const conflicts = Array.from(restoration.conflicts, ([path, reason]) => labelled({ path, reason }));
      const overwrite = conflicts.length > 0 ? await ask(conflicts) : [];
      if (!overwrite) return undefined;
      this.requireIdle();
      this.storage.announceEdit(restoration.paths);
      const { restored, kept, failed } = await restoration.apply(new Set(overwrite.map(({ path }) => path)));
      const labels = restored.map((path) => labelOf(path, folders));
      return { restored: labels, kept: kept.map(labelled), failed: failed.map(labelled) };
    }).finally(() => this.store.updateStatus());
  }

  /** By path, whether its change is now undone, for the files that the model has not been told about. */
  untold(): Map<string, boolean> {
    const untold = new Map<string, boolean>();
    const { lines, turns } = this.ledger;
    // A notice that was cut from the chat has told the model nothing.
    const present = new Set(
      lines.some(({ type }) => type === 'told') ? this.store.history.entries.map(({ id }) => id) : [],
    );
    const last = lines.findLastIndex((line) => line.type === 'told' && present.has(line.notice));
    const swaps = lines.slice(last + 1).filter((line) => line.type === 'swap');
    if (swaps.length === 0) return untold;
    const listed = new Set([...turns.values()].flatMap(listedChanges).map(({ path }) => path));
    // An undo and its redo leave nothing to tell.
    const net = new Map<string, (typeof swaps)[number]>();
    for (const swap of swaps) {
      const key = `${swap.turn} ${swap.path}`;
      if (!net.delete(key)) net.set(key, swap);
    }
    for (const { path, isUndone } of net.values()) if (listed.has(path)) untold.set(path, isUndone);
    return untold;
  }

  private changeOf(turn: string, path: string): FileChange {
    const change = this.ledger.turns.get(turn)?.files.get(path);
    if (!change) throw new Failure('The checkpoints of this turn are no longer kept.');
    return change;
  }

  private requireIdle(): void {
    if (this.store.transcript.status.busy || this.storage.isCalling(this.store.id))
      throw new Failure('This chat is still working. Stop it, or wait for its answer.');
  }

  /** The edited message need not be the one that this turn answers, since queued ones can follow it. */
  private takeOverReplaced(): void {
    const { entries } = this.store.history;
    const turn = entries.findLast((entry) => entry.type === 'user' && entry.replaces)?.id;
    if (turn === undefined) return;
    const present = new Set(entries.map(({ id }) => id));
    const from = [...this.ledger.turns.keys()].filter((id) => !present.has(id));
    if (from.length > 0) this.ledger.append({ type: 'merge', turn, from });
  }

  private tellModel(turn: string): void {
    const untold = [...this.untold()];
    if (untold.length === 0) return;
    const lines = untold.map(([path, isUndone]) => `- ${path}: ${isUndone ? 'change undone' : 'change made again'}`);
    const more = lines.splice(MAX_TOLD).length;
    const note = [
      '[Note: whatever was said above, the user has since undone or redone these changes. Read a file before you rely on it.]',
      ...lines,
      ...(more > 0 ? [`- and ${count(more, 'more file')}`] : []),
    ].join('\n');
    const verb = untold.every(([, isUndone]) => isUndone) ? 'undid' : 'restored';
    const text = `The model is told that you ${verb} changes to ${count(untold.length, 'file')}.`;
    const entry: NoticeEntry = { type: 'notice', id: newId(), turn, level: 'info', text, note: note.toWellFormed() };
    this.store.record(entry);
    this.store.put(noticeItem(entry));
    this.ledger.append({ type: 'told', notice: entry.id });
  }
}
