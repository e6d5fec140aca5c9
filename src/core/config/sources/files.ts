import { readFileSync, statSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { parse, printParseErrorCode, visit, type JSONVisitor } from 'jsonc-parser';
import { Failure } from '../../../shared/failure';
import { clip } from '../../../shared/text';
import { isMissing } from '../../error-code';
import type { EntryProblem } from '../entry/entry';

const MAX_FILE_MB = 50;
const MAX_DEPTH = 100;

/** A file's text, or undefined if there is none. */
export function readText(file: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Failure(`${file} is not a file: remove it or put a file there.`);
    if (stats.size > MAX_FILE_MB * 2 ** 20) throw new Failure(`${file} is over ${MAX_FILE_MB} MB: make it smaller.`);
    const text = new TextDecoder().decode(readFileSync(file));
    if (text.includes('\0')) throw new Failure(`${file} is not UTF-8 text: save it as UTF-8.`);
    return text;
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (isMissing(error)) return undefined;
    const { code } = error as NodeJS.ErrnoException;
    throw new Failure(`${file} cannot be read (${code}): check its permissions.`);
  }
}

/** Node ends a value at its first inner quote, which would cut `HEADERS="{\"a\": 1}"` short. Backticks hold it whole. */
function keepInnerQuotes(line: string): string {
  const [, name, value = ''] = /^([\w.-]+)="([^`]*)"$/.exec(line) ?? [];
  const hasComment = /(?<!\\)"\s+#/.test(value);
  return value.includes('"') && !hasComment ? `${name}=\`${value.replaceAll('\\"', '"')}\`` : line;
}

/** The variables in a `.env` file's text. Node 20's parser trips over tabs, and glues a line without `=` to the next name. */
export function parseDotEnv(text: string): Record<string, string> {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd().replace(/^\s*(?:export\s+)?([\w.-]+)\s*=\s*/, '$1='))
    .map(keepInnerQuotes);
  const entries = Object.entries(parseEnv(lines.join('\n')));
  const unglued = entries.map(([name, value = '']) => [name.split('\n').at(-1) ?? '', value] as const);
  return Object.fromEntries(unglued.filter(([name]) => /^[\w.-]+$/.test(name)));
}

const ADVICE: Record<string, string> = {
  InvalidEscapeCharacter: 'a backslash in a string must be doubled, or written as /',
  InvalidUnicode: 'a backslash in a string must be doubled, or written as /',
  InvalidSymbol: 'this is no JSON value; names and text need straight double quotes',
  InvalidCharacter: 'a string holds a tab or a line break',
  UnexpectedEndOfString: 'a string needs its closing quote',
  UnexpectedEndOfComment: 'a comment needs its closing */',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is text after the last }',
};

/** Whether a number there is passed on as text, and would change on the way: a long id, or the version 3.10. */
export function isAlteredText(path: readonly unknown[], written: string): boolean {
  const isText = path.slice(-2).some((key) => /^(args|command|env|environment|headers)$/.test(String(key)));
  return isText && String(Number(written)) !== written;
}

/** Reads JSON with comments and trailing commas. After a syntax error it gives what can still be read. */
export function parseJsonc(written: string, name: string): { value: unknown; problems: EntryProblem[] } {
  // Web pages indent with no-break spaces.
  const text = written.replace(/^[ \t\u00a0]+/gm, (indent) => ' '.repeat(indent.length));
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const problems: EntryProblem[] = [];
  /** The keys so far of each object or list that is open. */
  const open: Set<string>[] = [];
  const begin = () => {
    if (open.length >= MAX_DEPTH) throw new Failure(`${name} is nested over ${MAX_DEPTH} levels deep: flatten it.`);
    open.push(new Set());
  };
  /** The text up to `copied`, with quotes around the numbers that would lose their spelling. */
  const quoted: string[] = [];
  let copied = 0;
  const visitor: JSONVisitor = {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: () => open.pop(),
    onArrayEnd: () => open.pop(),
    onObjectProperty(key, offset, _length, line, _column, path) {
      if (open.at(-1)?.has(key) && [...path(), key].some((part) => /^(mcp(Agent\.)?)?servers$/i.test(String(part)))) {
        const message = `${name}, line ${line + 1}: "${clip(key, 40)}" is there twice, and only the last counts. Rename or remove one.`;
        problems.push({ severity: 'warning', message, offset });
      }
      open.at(-1)?.add(key);
    },
    onLiteralValue(value, offset, length, _line, _column, path) {
      const written = text.slice(offset, offset + length);
      if (typeof value !== 'number' || !isAlteredText(path(), written)) return;
      quoted.push(text.slice(copied, offset), `"${written}"`);
      copied = offset + length;
    },
    onError(code, offset, _length, line) {
      // Later errors mostly follow from the first.
      if (problems.some(({ severity }) => severity === 'error')) return;
      const fenced = text.startsWith('```', offset) ? 'remove the ``` lines around the JSON' : undefined;
      const advice = fenced ?? ADVICE[printParseErrorCode(code)] ?? 'this is not valid JSON';
      problems.push({ severity: 'error', message: `${name}, line ${line + 1}: ${advice}.`, offset });
    },
  };
  visit(text, visitor, options);
  return { value: parse(quoted.join('') + text.slice(copied), [], options), problems };
}
