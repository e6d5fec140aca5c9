import {
  appendFileSync,
  closeSync,
  fstatSync,
  futimesSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { HEADER, parseLines, type Line } from './format';

/**
 * A chat's file, which other windows may be appending to. Writes are synchronous: they take microseconds, and a line
 * is then safe from a kill before anything that depends on it happens.
 */
export class ChatFile {
  private lines: Line[] = [];
  private saved = 0;
  /** The file's size if nobody else has written to it. */
  private size = 0;

  constructor(private readonly path: string) {}

  /** All lines, unsaved ones last, if the file holds anything that this window has not seen. */
  readIfChanged(): Line[] | undefined {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size;
    if (!size || size === this.size) return undefined;
    const bytes = readFileSync(this.path);
    const stored = parseLines(bytes);
    this.lines = [...stored, ...this.lines.slice(this.saved)];
    this.saved = stored.length;
    this.size = bytes.length;
    return this.lines;
  }

  /** When this throws, the line is kept and written with the next one. */
  append(line: Line): void {
    this.lines.push(line);
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    const fd = openSync(this.path, 'a+', 0o600);
    try {
      const { size, atimeMs, mtimeMs } = fstatSync(fd);
      if (size === 0) {
        // New, or deleted from another window while the conversation goes on in this one.
        this.saved = this.size = 0;
        this.write(fd, `${JSON.stringify(HEADER)}\n`);
      } else if (!endsLine(fd, size)) this.write(fd, '\n');
      for (; this.saved < this.lines.length; this.saved++)
        this.write(fd, `${JSON.stringify(this.lines[this.saved])}\n`);
      // The history is ordered by this time, which is that of the last thing said.
      if (size > 0 && ['title', 'exclude', 'appCall'].includes(line.type))
        futimesSync(fd, atimeMs / 1000, mtimeMs / 1000);
    } finally {
      closeSync(fd);
    }
  }

  private write(fd: number, text: string): void {
    const bytes = Buffer.from(text);
    appendFileSync(fd, bytes);
    this.size += bytes.length;
  }
}

function endsLine(fd: number, size: number): boolean {
  const last = Buffer.alloc(1);
  readSync(fd, last, 0, 1, size - 1);
  return last.toString() === '\n';
}
