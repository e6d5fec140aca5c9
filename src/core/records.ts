import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { memoize, retry } from 'es-toolkit';
import pLimit from 'p-limit';
import { isObject } from '../shared/json';
import { hasCode } from './error-code';
import { hashOf } from './hash';

const VERSION = 1;
/** Windows refuses to replace a file that is open, as it is for a moment in another window or a virus scanner. */
const WHILE_IN_USE = {
  retries: 100,
  delay: 50,
  shouldRetry: (error: unknown) => process.platform === 'win32' && hasCode(error, 'EPERM', 'EACCES', 'EBUSY'),
};

/** For a cache that all windows share, since none knows which of its files the others still use. */
export async function dropOldest(folder: string, keep: number): Promise<void> {
  const files = (await readdir(folder)).map((name) => join(folder, name));
  if (files.length <= keep) return;
  const dated = files.map((file) => ({ file, at: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  const oldest = dated.toSorted((a, b) => b.at - a.at).slice(keep);
  await Promise.all(oldest.map(({ file }) => rm(file, { force: true })));
}

/** Small JSON values, one file each, so that windows never overwrite each other and see changes at once. */
export class Records<T> {
  private readonly dir: string;
  private readonly inTurn = pLimit(1);
  /** What `get` answers for a key until its file is written. */
  private readonly pending = new Map<string, { value?: T }>();
  private readonly fileOf = memoize((key: string) => join(this.dir, `${hashOf(key)}.json`));
  private readonly keepsRefused: boolean;

  /** With `keepsRefused`, a change that the disk refuses still holds for this window. */
  constructor(storageDir: string, name: string, { keepsRefused = false } = {}) {
    this.dir = join(storageDir, name);
    this.keepsRefused = keepsRefused;
  }

  get(key: string): T | undefined {
    if (this.pending.has(key)) return this.pending.get(key)?.value;
    const file = this.fileOf(key);
    return existsSync(file) ? this.read(file) : undefined;
  }

  all(): T[] {
    const names = existsSync(this.dir) ? readdirSync(this.dir) : [];
    return names.filter((name) => name.endsWith('.json')).flatMap((name) => this.read(join(this.dir, name)) ?? []);
  }

  set(key: string, value: T): Promise<void> {
    const temporary = join(this.dir, `${randomUUID()}.tmp`);
    return this.inOrder(key, { value }, async () => {
      await mkdir(this.dir, { recursive: true, mode: 0o700 });
      try {
        await writeFile(temporary, JSON.stringify({ version: VERSION, value }), { mode: 0o600 });
        await retry(() => rename(temporary, this.fileOf(key)), WHILE_IN_USE);
      } finally {
        await rm(temporary, { force: true });
      }
    });
  }

  delete(key: string): Promise<void> {
    return this.inOrder(key, {}, () => retry(() => rm(this.fileOf(key), { force: true }), WHILE_IN_USE));
  }

  private async inOrder(key: string, change: { value?: T }, write: () => Promise<void>): Promise<void> {
    const forget = () => this.pending.get(key) === change && this.pending.delete(key);
    this.pending.set(key, change);
    try {
      await this.inTurn(write);
      forget();
    } catch (error) {
      if (!this.keepsRefused) forget();
      throw error;
    }
  }

  private read(file: string): T | undefined {
    try {
      const record: unknown = JSON.parse(readFileSync(file, 'utf8'));
      return isObject(record) && record.version === VERSION ? (record.value as T) : undefined;
    } catch {
      // An unreadable record counts as absent: the question is asked, or the list fetched, again.
      return undefined;
    }
  }
}
