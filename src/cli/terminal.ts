import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { ReadStream } from 'node:tty';
import { attempt } from 'es-toolkit';
import pLimit from 'p-limit';
import { printable } from '../shared/hidden-characters';

export const isInteractive = Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Aborts with the exit code as its reason. */
export const interrupt = new AbortController();

/** Bad usage or configuration: exit code 2. */
export class UsageError extends Error {}

const PIECE_LENGTH = 2 ** 16;
/** The first half of a CRLF or of a surrogate pair, which waits for the second. */
let held = '';

/** Writes in pieces, since escaping a huge text at once takes many times its size. */
export function write(text: string): void {
  for (let start = 0; start < text.length; start += PIECE_LENGTH) {
    const piece = held + text.slice(start, start + PIECE_LENGTH);
    held = /[\r\ud800-\udbff]/.exec(piece.slice(-1))?.[0] ?? '';
    process.stdout.write(printable(piece.slice(0, piece.length - held.length)));
  }
}

export function print(text: string): void {
  write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

let keyboard: NodeJS.ReadableStream | null = isInteractive ? process.stdin : null;

/** Lets `question` ask on the terminal although standard input was used for something else. */
export function openKeyboard(): void {
  const device = process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty';
  if (process.stderr.isTTY) [, keyboard] = attempt(() => new ReadStream(openSync(device, 'r+')));
}

export function hasKeyboard(): boolean {
  return keyboard !== null;
}

const oneAtATime = pLimit(1);

/** Resolves when the questions asked so far have their answers. */
export function questionsAnswered(): Promise<void> {
  return oneAtATime(() => {});
}

/** Undefined without a terminal, at the end of input, on an interrupt, or once the signal aborts. */
export function question(text: string, { hidden = false, signal }: { hidden?: boolean; signal?: AbortSignal } = {}) {
  return oneAtATime(async () => {
    const withdrawn = signal ? AbortSignal.any([signal, interrupt.signal]) : interrupt.signal;
    if (!keyboard || withdrawn.aborted) return undefined;
    const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
    const lines = createInterface({ input: keyboard, output, terminal: true, signal: withdrawn });
    // Only now is echo off, and a paste may follow the prompt at once.
    if (hidden) process.stderr.write(printable(`${text} `));
    lines.on('SIGINT', () => process.emit('SIGINT'));
    const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
    try {
      return await Promise.race([lines.question(printable(`${text} `)).catch(() => undefined), closed]);
    } finally {
      lines.close();
      if (hidden) note('');
    }
  });
}

export async function confirm(text: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test((await question(`${text} [y/N]`, { signal }))?.trim() ?? '');
}
