// The files that hold what was too large for a chat's history.
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { Failure } from '../../../shared/failure';
import { fileSize } from '../../../shared/text';
import type { Notice } from '../../agent/entries';
import { isMissing } from '../../error-code';

const NOTEWORTHY_BYTES = 100 * 2 ** 20;

export async function storedBytes(folder: string): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  const sizes = await Promise.all(names.map(async (name) => (await stat(join(folder, name)).catch(() => {}))?.size));
  return sizes.reduce((sum: number, size) => sum + (size ?? 0), 0);
}

/** Given when a chat's results pass 100 MB, and again each time that they have doubled. */
export function sizeNotice(folder: string, before: number, now: number): Notice | undefined {
  const step = (bytes: number) => Math.max(-1, Math.floor(Math.log2(bytes / NOTEWORTHY_BYTES)));
  if (step(now) <= step(before)) return undefined;
  const text = `This chat's large results take ${fileSize(now)} in ${folder}. They stay until you delete them.`;
  return { level: 'info', text, fixes: [{ kind: 'cleanUpChats' }] };
}

/** Reads one file at a time, and the same file once, however many calls wait for a page of it. */
export class ResultReader {
  private last: { path: string; text: string } | undefined;
  private readonly queue = pLimit(1);

  read(path: string): Promise<string> {
    return this.queue(async () => {
      const last = this.last;
      this.last = undefined;
      const text = last?.path === path ? last.text : await readStored(path);
      if (this.queue.pendingCount > 0) this.last = { path, text };
      return text;
    });
  }
}

async function readStored(path: string): Promise<string> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if (!isMissing(error)) throw error;
    throw new Failure('The user has deleted this stored result. Only the excerpt is left.');
  }
}
