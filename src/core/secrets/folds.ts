// Loggers such as Python's rich fold long words at a column, which cuts a key in two and pads each part.
import { HIDDEN } from '../config/mask';

const MIN_PIECE = 6;
/** What rich puts around a line's text: a frame, and on the right the place that logged it. */
const isPadding = (word: string) => /^([│┃|]*|[\w.-]+\.py:\d+)$/.test(word);

/** The word without the end of `secret` that it starts with, or without all of it if it is the secret's middle. */
function maskHead(word: string, secret: string, least: number): string {
  const at = word.length < least ? -1 : secret.indexOf(word.slice(0, least), 1);
  if (at < 0) return word;
  const rest = secret.slice(at);
  if (word.startsWith(rest)) return HIDDEN + word.slice(rest.length);
  return word.length >= 2 * least && rest.startsWith(word) ? HIDDEN : word;
}

/** The word without the start of `secret` that it ends with. */
function maskTail(word: string, secret: string, least: number): string {
  const at = word.length < least ? -1 : secret.lastIndexOf(word.slice(-least));
  const start = secret.slice(0, at + least);
  return at >= 0 && word.endsWith(start) ? word.slice(0, -start.length) + HIDDEN : word;
}

function maskLine(line: string, secrets: readonly string[]): string {
  const parts = line.split(/(\s+)/);
  const isText = (part: string) => !isPadding(part.trim());
  const [first, last] = [parts.findIndex(isText), parts.findLastIndex(isText)];
  if (first < 0) return line;
  for (const secret of secrets) {
    // However it is cut, at least half of it is masked.
    const least = Math.min(MIN_PIECE, secret.length >> 1);
    parts[first] = maskHead(parts[first] ?? '', secret, least);
    parts[last] = maskTail(parts[last] ?? '', secret, least);
  }
  return parts.join('');
}

/** Masks the pieces of secrets at the edges of lines. Each line is judged alone, since a log gets them one by one. */
export function maskFolded(text: string, secrets: readonly string[]): string {
  return secrets.length === 0 ? text : text.replaceAll(/.+/g, (line) => maskLine(line, secrets));
}
