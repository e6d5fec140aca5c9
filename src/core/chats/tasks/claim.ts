// Which window fetches a task's result. Each open task has a folder of numbered files, and belongs to whoever made the
// highest. Making a file succeeds for one process only, so two windows never take a task over together.
import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../error-code';
import { rootOf } from './claim-folder';

const BEAT_MS = 1_000;
/** Beats are counted, and not timed, so that a machine which wakes from sleep does not find its windows dead. */
const MISSED_BEATS = 10;
const RELEASED = 0;

export class Claim {
  private readonly folder: string;
  private own?: { file: string; timer: NodeJS.Timeout };

  constructor(storageDir: string, chat: string, call: string) {
    this.folder = join(rootOf(storageDir), `${chat}+${call}`);
  }

  /** Whether this window now has the task, as the successor of the claim with the number `last`. */
  take(last = 0): boolean {
    const file = join(this.folder, String(last + 1));
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(file, '', { flag: 'wx' });
    } catch (error) {
      // Where the disk refuses, no other window can store a result either.
      return !hasCode(error, 'EEXIST');
    }
    this.own = { file, timer: setInterval(() => this.touch(new Date()), BEAT_MS).unref() };
    return true;
  }

  /** Waits until this window has the task, which another may have finished meanwhile. False at an abort. */
  async acquire(signal: AbortSignal, onWait: () => void): Promise<boolean> {
    let seen: number | undefined;
    let missed = 0;
    for (;;) {
      const { number, beat } = this.latest();
      missed = beat === seen ? missed + 1 : 0;
      seen = beat;
      if ((beat === RELEASED || missed >= MISSED_BEATS) && this.take(number)) return true;
      if (signal.aborted) return false;
      onWait();
      await sleep(BEAT_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Leaves the task to another window. */
  release(): void {
    this.touch(new Date(RELEASED));
    clearInterval(this.own?.timer);
    this.own = undefined;
  }

  /** For a task whose result is stored. */
  finish(): void {
    this.release();
    try {
      rmSync(this.folder, { recursive: true, force: true });
    } catch {
      // The next window to look finds the result, and removes it.
    }
  }

  private latest(): { number: number; beat: number } {
    try {
      const number = Math.max(...readdirSync(this.folder).map(Number).filter(Number.isInteger));
      return { number, beat: statSync(join(this.folder, String(number))).mtimeMs };
    } catch {
      return { number: 0, beat: RELEASED };
    }
  }

  private touch(time: Date): void {
    try {
      if (this.own) utimesSync(this.own.file, time, time);
    } catch {
      // Its chat was deleted.
    }
  }
}
