import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isObject } from '../shared/json';
import { hashOf } from './hash';

const VERSION = 1;

/** Small JSON values, one file each, so that windows never overwrite each other and see changes at once. */
export class Records<T> {
  private readonly dir: string;

  constructor(storageDir: string, name: string) {
    this.dir = join(storageDir, name);
  }

  get(key: string): T | undefined {
    const file = this.fileOf(key);
    return existsSync(file) ? this.read(file) : undefined;
  }

  all(): T[] {
    const names = existsSync(this.dir) ? readdirSync(this.dir) : [];
    return names.filter((name) => name.endsWith('.json')).flatMap((name) => this.read(join(this.dir, name)) ?? []);
  }

  async set(key: string, value: T): Promise<void> {
    const { writeFile } = await import('atomically');
    await writeFile(this.fileOf(key), JSON.stringify({ version: VERSION, value }), { mode: 0o600, fsync: false });
  }

  async delete(key: string): Promise<void> {
    await rm(this.fileOf(key), { force: true });
  }

  private fileOf(key: string): string {
    return join(this.dir, `${hashOf(key)}.json`);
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
