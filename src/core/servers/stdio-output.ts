import { stripVTControlCharacters } from 'node:util';
import { count } from '../../shared/text';

const LINE_CHARACTERS = 8192;
const TAIL_CHARACTERS = 8192;
const WINDOW_MS = 10_000;
const WINDOW_CHARACTERS = 256 * 1024;
/** What a line costs beyond its text, so that a flood of short ones is bounded too. */
const LINE_COST = 128;

/** Passes what a server prints to the log at a bounded rate, and keeps the end of its stderr. */
export class ServerOutput {
  private partial = '';
  private recent = '';
  private windowStart = 0;
  private spent = 0;
  private dropped = 0;

  constructor(private readonly write: (line: string) => void) {}

  /** Starts at a line or a word, so that no part of a credential escapes masking by being cut in two. */
  get stderrTail(): string {
    const { recent } = this;
    if (recent.length <= TAIL_CHARACTERS) return withoutControls(recent);
    const tail = recent.slice(-TAIL_CHARACTERS);
    return withoutControls(tail.replace(tail.trimEnd().includes('\n') ? /^[^\n]*\n/ : /^\S*/, ''));
  }

  stderr(text: string): void {
    this.recent = (this.recent + text).slice(-TAIL_CHARACTERS - 1);
    const lines = (this.partial + text).split(/\r\n?|\n/);
    this.partial = lines.pop()?.slice(0, LINE_CHARACTERS + 1) ?? '';
    for (const line of lines) this.line(line);
  }

  line(text: string): void {
    if (!text) return;
    const now = Date.now();
    if (now - this.windowStart > WINDOW_MS) {
      this.reportDropped();
      this.windowStart = now;
      this.spent = 0;
    }
    if (this.spent > WINDOW_CHARACTERS) {
      this.dropped++;
      return;
    }
    const line =
      text.length > LINE_CHARACTERS ? `${wholeWords(text.slice(0, LINE_CHARACTERS))}… (long line cut)` : text;
    this.spent += Math.min(text.length, LINE_CHARACTERS) + LINE_COST;
    this.write(withoutControls(line).trimEnd());
    if (this.spent > WINDOW_CHARACTERS) this.write('The server prints too much; some of its output is left out.');
  }

  end(): void {
    this.line(this.partial);
    this.partial = '';
    this.reportDropped();
  }

  private reportDropped(): void {
    if (this.dropped > 0) this.write(`${count(this.dropped, 'line')} of output left out.`);
    this.dropped = 0;
  }
}

function wholeWords(text: string): string {
  return text.slice(0, Math.max(text.lastIndexOf(' '), text.lastIndexOf(','), 0));
}

function withoutControls(text: string): string {
  return stripVTControlCharacters(text).replaceAll(/[^\P{Cc}\n\t]/gu, '');
}
