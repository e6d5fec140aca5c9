import { minBy } from 'es-toolkit';
import { Failure } from '../../../shared/failure';
import { clip } from '../../../shared/text';
import type { ConfigProblem } from '../spec';
import { VARIABLE_KINDS, type Variable } from '../variables';

/** Something wrong in an entry. Its message never quotes a value, which could be a credential. */
export class Mistake extends Failure {
  constructor(
    message: string,
    readonly correction?: ConfigProblem['correction'],
  ) {
    super(message, [{ kind: 'openSetting' }]);
  }
}

export function unsetVariable({ kind, name }: Variable): Mistake {
  if (!/^[\w()]+$/.test(name)) {
    const advice = 'use ${env:NAME} or ${secret:NAME}, or start it with $${ to pass it on as text';
    return new Mistake(`\${${clip(name, 40)}} is not a variable that MCP Agent knows: ${advice}.`);
  }
  const meant = kind === 'bare' && name !== name.toUpperCase() && nearest(name, VARIABLE_KINDS);
  const to = meant ? `\${${meant}}` : `\${secret:${name}}`;
  const message = meant
    ? `\${${name}} is not a variable: write ${to}.`
    : `The environment variable ${name} is not set: set it before starting the editor or the command, or use ${to}.`;
  return new Mistake(message, { in: 'value', from: name, to });
}

/** The known word that `word` is most likely a typo of. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const allowed = word.length > 6 ? 2 : 1;
  const close = known
    .filter((other) => Math.abs(other.length - word.length) <= allowed)
    .map((other) => ({ other, edits: distance(word.toLowerCase(), other.toLowerCase()) }))
    .filter(({ edits }) => edits <= allowed);
  return minBy(close, ({ edits }) => edits)?.other;
}

/** Edit distance, in which swapping two neighbours counts once. */
function distance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number) => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? 0));
  for (let i = 1; i <= a.length; i++) {
    const row: number[] = [];
    rows[i] = row;
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replaced = at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]);
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped ? at(i - 2, j - 2) + 1 : Infinity);
    }
  }
  return at(a.length, b.length);
}
