// The file system as checkpoints need it: names of any bytes, and long work that leaves the editor responsive.
import { isUtf8 } from 'node:buffer';
import { appendFileSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import * as v from 'valibot';
import { parseObject } from '../../../shared/json';
import { isMissing } from '../../error-code';

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 };
export const PRIVATE_FILE = { mode: 0o600 };
const SLICE_MS = 12;
/** In a name that is not UTF-8, each byte past ASCII is kept as this lone surrogate plus its value. */
const ESCAPE = 0xdc00;

export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const bytesOf = (char: string) =>
    Buffer.from(char.isWellFormed() ? Buffer.from(char) : [char.charCodeAt(0) - ESCAPE]);
  return Buffer.concat(Array.from(path, bytesOf));
}

function nameOf(bytes: Buffer): string {
  return isUtf8(bytes)
    ? bytes.toString()
    : String.fromCharCode(...Array.from(bytes, (b) => (b < 128 ? b : ESCAPE + b)));
}

export function namesIn(folder: string): string[] {
  return readdirSync(onDisk(folder), 'buffer').map(nameOf);
}

/** For our own folders, which may not be there yet. */
export function namesIfAny(folder: string): string[] {
  return attempt(() => readdirSync(folder))[1] ?? [];
}

/** Of the link itself. Undefined when nothing is there. */
export function statsAt(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A file's bytes, or where a link points. */
export function contentAt(path: string, { isLink, size }: { isLink: boolean; size: number }): Buffer {
  if (isLink) return readlinkSync(onDisk(path), 'buffer');
  // Files under /proc claim to be empty, and reading some of them never ends.
  return size === 0 ? Buffer.alloc(0) : readFileSync(onDisk(path));
}

/** The line break comes first, so that a line which a kill cut short does not spoil the next. */
export function appendLine(file: string | number, value: unknown): void {
  appendFileSync(file, `\n${JSON.stringify(value)}`, PRIVATE_FILE);
}

export function readLines<T>(file: string, schema: v.GenericSchema<T>): T[] {
  const text = attempt(() => readFileSync(file, 'utf8'))[1] ?? '';
  return text.split('\n').flatMap((line) => {
    const value: unknown = parseObject(line);
    return v.is(schema, value) ? [value] : [];
  });
}

/** Synchronous calls are several times faster than those through the thread pool, so they run in short slices. */
export class Pace {
  private since = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() - this.since > SLICE_MS;
  }

  async rest(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.since = performance.now();
  }
}
