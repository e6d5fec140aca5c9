// Puts a checkpoint before and after each of a chat's calls that may write.
import pLimit from 'p-limit';
import { ErrorReply } from '../../../shared/error-reply';
import type { JsonObject } from '../../../shared/json';
import { isReadOnly } from '../../../shared/mcp';
import { messageOf } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import { pathsIn } from '../../tools/paths';
import type { CatalogTool } from '../../tools/types';
import type { ChatStore } from '../store';
import type { Ledger } from './ledger';
import { placesOf, type Span } from './span';
import type { CheckpointStorage } from './storage';

/** How long a call that gave no answer is taken to go on. */
const LATE_MS = 10_000;
/** So many paths that earlier calls of a turn named stay covered in its later ones. */
const REMEMBERED_PATHS = 200;
const NO_GIT = 'Changes to files that git tracks although they are ignored, since git is not installed.';

export class CallWatch {
  /** Whether the last calls have all ended, and changed no file. */
  hasFoundNothing = false;
  private turn = '';
  private named = new Set<string>();
  private span: Span | undefined;
  private running = 0;
  private mayGoOn = false;
  private lateTimer: NodeJS.Timeout | undefined;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly store: ChatStore,
    private readonly ledger: Ledger,
  ) {}

  /** Whether a call that gave no answer is still being watched. */
  private get isLate(): boolean {
    return this.span?.lease.holder.isLate ?? false;
  }

  /** A checkpoint that fails is reported, and does not keep the call from running. */
  async around<T>(entry: CatalogTool, args: JsonObject, signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    if (isReadOnly(entry.tool)) return send();
    const begun = this.queue(() => this.begin(entry, args, signal));
    let isSent = false;
    try {
      await unlessAborted(begun, signal);
      isSent = true;
      return await send();
    } catch (error) {
      this.mayGoOn ||= isSent && !(error instanceof ErrorReply);
      throw error;
    } finally {
      const ended = this.queue(() => this.end());
      if (isSent) await ended;
    }
  }

  /** A task can run for hours, in which the user and other programs go on writing. */
  noteTask({ tool }: CatalogTool): void {
    if (!isReadOnly(tool)) void this.queue(async () => this.span?.lease.add({ type: 'task' }));
  }

  /** Stops watching for late writes. Resolves when all that was seen is on record. */
  settle(): Promise<void> {
    return this.queue(async () => {
      if (this.isLate) await this.close();
    });
  }

  /** The window closes while a task runs on. Only what calls named stays covered, since days of other work may follow. */
  leave(): Promise<void> {
    return this.queue(async () => {
      if (this.named.size === 0) return;
      const span = this.openSpan(true);
      span.lease.add({ type: 'task' });
      await span.coverNamed([...this.named]);
      this.named.clear();
      span.lease.abandon();
    });
  }

  private async begin({ server: { spec }, tool }: CatalogTool, args: JsonObject, signal: AbortSignal): Promise<void> {
    this.running++;
    const { turn = '' } = this.store.history;
    const isNewTurn = turn !== this.turn;
    this.turn = turn;
    if (isNewTurn) this.named.clear();
    if (isNewTurn || this.isLate) await this.close();
    if (signal.aborted) return;
    const { storage } = this;
    const paths = placesOf(pathsIn(args, spec, storage.folders).flatMap(({ candidates }) => candidates));
    const span = this.span ?? (await this.open(false, signal));
    await span.coverNamed(paths);
    if (signal.aborted) return;
    this.named = new Set([...this.named, ...paths].slice(-REMEMBERED_PATHS));
    const reachesOut = spec.target.kind === 'http' || tool.annotations?.openWorldHint === true;
    span.lease.add({ type: 'call', label: `"${tool.name}" on ${spec.name}`, paths, reachesOut });
    storage.announceCall(span.lease, paths);
    if (storage.tracked.lacksGit) span.lasting.push(NO_GIT);
  }

  private async end(): Promise<void> {
    if (--this.running > 0) return;
    const { mayGoOn } = this;
    this.mayGoOn = false;
    await this.close();
    if (!mayGoOn) return;
    await this.open(true);
    const finish = () => void this.settle().then(() => this.store.updateStatus());
    this.lateTimer = setTimeout(finish, LATE_MS).unref();
  }

  private async open(isLate: boolean, signal?: AbortSignal): Promise<Span> {
    await this.storage.recover(this.store.id);
    const span = this.openSpan(isLate);
    this.span = span;
    this.hasFoundNothing = false;
    const slow = setTimeout(() => this.store.setActivity('Making a checkpoint…'), 1000);
    await span.coverFolders(signal);
    await span.coverNamed([...this.named]);
    clearTimeout(slow);
    this.store.setActivity(undefined);
    return span;
  }

  private openSpan(isLate: boolean): Span {
    const { storage, turn } = this;
    return storage.openSpan(this.ledger, { chat: this.store.id, turn, folders: storage.folders, isLate });
  }

  private async close(): Promise<void> {
    const { span } = this;
    this.span = undefined;
    clearTimeout(this.lateTimer);
    try {
      this.hasFoundNothing = (await span?.close(this.ledger)) === false;
    } finally {
      span?.lease.end();
    }
  }

  private queue(work: () => Promise<void>): Promise<void> {
    return this.inTurn(work).catch((error: unknown) => {
      this.storage.warn(error);
      const text = `No checkpoint could be stored (${messageOf(error)}), so some changes of this turn cannot be undone.`;
      // Not stored, since the disk has just refused. Its id makes it one for each turn.
      this.store.put({ kind: 'notice', id: `no-checkpoint-${this.turn}`, level: 'warning', text });
    });
  }
}
