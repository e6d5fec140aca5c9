// While calls run, a file says so. It keeps the mirror from being discarded, takes word of what others write
// meanwhile, and holds enough for another process to find the changes if this one is killed.
import { closeSync, constants, mkdirSync, openSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from 'es-toolkit';
import * as v from 'valibot';
import { isObject } from '../../../shared/json';
import { newId } from '../../agent/entries';
import { hasCode } from '../../error-code';
import { appendLine, namesIfAny, PRIVATE_FOLDER, readLines } from './disk';
import type { TreeNode } from './snapshot/tree';

export const HEARTBEAT_MS = 100;
/** A silent lease is abandoned even if its process id is in use, since ids are reused. */
const SILENT_MS = 120_000;

const texts = v.array(v.string());
const holder = v.object({
  type: v.literal('holder'),
  chat: v.string(),
  turn: v.string(),
  folders: texts,
  pid: v.number(),
  /** No call is running, but one that gave no answer may still write. */
  isLate: v.boolean(),
});

const line = v.variant('type', [
  holder,
  // By the file system's clock, which lags the system's.
  v.object({ type: v.literal('start'), time: v.number() }),
  // What was at a path before the calls. The tree is in that folder of objects.
  v.object({
    type: v.literal('root'),
    path: v.string(),
    isNamed: v.boolean(),
    objects: v.string(),
    tree: v.optional(v.custom<TreeNode>(isObject)),
  }),
  v.object({ type: v.literal('repository'), path: v.string(), head: v.string() }),
  // A call of this chat, and the paths that it names.
  v.object({ type: v.literal('call'), label: v.string(), paths: texts, reachesOut: v.boolean() }),
  // One of those calls has become a task.
  v.object({ type: v.literal('task') }),
  // Someone else wrote these paths. Another chat's call may have written any other too.
  v.object({ type: v.literal('other'), paths: texts, isCall: v.boolean() }),
]);

export type Holder = Omit<v.InferOutput<typeof holder>, 'type' | 'pid'>;
export type LeaseLine = v.InferOutput<typeof line>;

function isRunning(pid: number): boolean {
  const [error] = attempt(() => process.kill(pid, 0));
  return !error || hasCode(error, 'EPERM');
}

export class Lease {
  private readonly file: string;
  private heartbeat: NodeJS.Timeout | undefined;

  private constructor(
    folder: string,
    readonly id: string,
    readonly holder: Holder & { pid: number },
  ) {
    this.file = join(folder, id);
  }

  static take(folder: string, by: Holder): Lease {
    const lease = new Lease(folder, newId(), { ...by, pid: process.pid });
    mkdirSync(folder, PRIVATE_FOLDER);
    appendLine(lease.file, { type: 'holder', ...lease.holder });
    lease.add({ type: 'start', time: lease.lastAlive });
    const beat = () => attempt(() => utimesSync(lease.file, new Date(), new Date()));
    lease.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    return lease;
  }

  static all(folder: string, except?: Lease): Lease[] {
    const ids = namesIfAny(folder).filter((id) => id !== except?.id);
    return ids.flatMap((id) => readLines(join(folder, id), holder).map((found) => new Lease(folder, id, found)));
  }

  get lastAlive(): number {
    return statSync(this.file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  get isAbandoned(): boolean {
    return !isRunning(this.holder.pid) || Date.now() - this.lastAlive > SILENT_MS;
  }

  read(): LeaseLine[] {
    return readLines(this.file, line);
  }

  /** Throws if the lease has ended. */
  add(one: LeaseLine): void {
    const file = openSync(this.file, constants.O_WRONLY | constants.O_APPEND);
    try {
      appendLine(file, one);
    } finally {
      closeSync(file);
    }
  }

  /** Leaves the changes for whoever looks next to find, as after a kill. */
  abandon(): void {
    clearInterval(this.heartbeat);
    const longAgo = new Date(Date.now() - 2 * SILENT_MS);
    utimesSync(this.file, longAgo, longAgo);
  }

  end(): void {
    clearInterval(this.heartbeat);
    rmSync(this.file, { force: true });
  }
}
