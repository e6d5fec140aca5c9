// A model's arguments that the schema refuses as written, and that it leaves one way to read.
import { attempt } from 'es-toolkit';
import type { SchemaProblem } from '../../../shared/calls';
import { parseJson } from '../../../shared/form/json';
import { isObject, type JsonObject } from '../../../shared/json';
import { clip, count } from '../../../shared/text';
import type { CatalogTool, Refusal } from '../types';
import { validate, type ValidArguments } from './arguments';

/** Each round reads what the last one unpacked, or the next hundred problems. */
const MAX_ROUNDS = 10;
const MAX_LISTED = 8;

/** A value of undefined leaves the property out. */
type Reading = { value: unknown; note: string };
type Conversion = Reading & Pick<SchemaProblem, 'path'>;

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'an object' : JSON.stringify(value);
}

/** No two take the same value. A number is never made into text, since its spelling (1.10) is lost by now. */
const RULES: ((value: unknown, key: unknown) => Reading | undefined)[] = [
  // A list, an object, a number or a flag that was written as JSON inside a string.
  (text) => {
    if (typeof text !== 'string' || attempt((): unknown => JSON.parse(text))[0]) return undefined;
    const exact = parseJson(text);
    if ('problem' in exact || typeof exact.value === 'string') return undefined;
    return { value: exact.value, note: `was text, and became ${kindOf(exact.value)}` };
  },
  // Python's spelling of a flag.
  (text) => {
    if (text !== 'True' && text !== 'False') return undefined;
    return { value: text === 'True', note: `was text, and became ${text.toLowerCase()}` };
  },
  // Null for "not given".
  (value, key) =>
    value === null && typeof key === 'string' ? { value: undefined, note: 'was null, and was left out' } : undefined,
];

function valueAt(root: unknown, path: SchemaProblem['path']): unknown {
  const step = (value: unknown, key: string | number) =>
    typeof value === 'object' && value && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
  return path.reduce(step, root);
}

function converted(args: unknown, conversions: Conversion[]): unknown {
  const copy = structuredClone(args);
  for (const { path, value } of conversions) {
    const parent = valueAt(copy, path.slice(0, -1));
    const key = path.at(-1) ?? '';
    if (typeof parent !== 'object' || !parent) continue;
    if (value === undefined) Reflect.deleteProperty(parent, key);
    else Reflect.set(parent, key, structuredClone(value));
  }
  return copy;
}

function conversionsFor(args: unknown, problems: SchemaProblem[]): Conversion[] {
  const paths = new Map(problems.map(({ path }) => [JSON.stringify(path), path]));
  return [...paths.values()].flatMap((path) => {
    const reading = RULES.map((rule) => rule(valueAt(args, path), path.at(-1))).find(Boolean);
    return reading ? { path, ...reading } : [];
  });
}

function describe(conversions: Conversion[]): string {
  const listed = conversions.slice(0, MAX_LISTED).map(({ path, note }) => `${clip(path.join('.'), 100)} ${note}`);
  const others = conversions.length - listed.length;
  return [...listed, ...(others > 0 ? [`${count(others, 'more value')} likewise`] : [])].join('; ');
}

/** The arguments in a form that the schema takes, with a note on what was converted. Undefined if there is none. */
export function convert(
  entry: CatalogTool,
  args: unknown,
  refusal: Refusal,
): { args: ValidArguments; note: string } | undefined {
  let conversions: Conversion[] = [];
  let verdict: ValidArguments | Refusal = refusal;
  for (let round = 0; 'status' in verdict; round++) {
    const more = conversionsFor(converted(args, conversions), verdict.problems ?? []);
    if (more.length === 0 || round === MAX_ROUNDS) return undefined;
    conversions.push(...more);
    verdict = validate(entry, converted(args, conversions));
  }
  // A failed union reports on all of its variants, so a value may have been right as it was.
  for (const doubtful of conversions.slice(0, MAX_LISTED)) {
    const fewer = conversions.filter((other) => other !== doubtful);
    const without = validate(entry, converted(args, fewer));
    if ('status' in without) continue;
    conversions = fewer;
    verdict = without;
  }
  return { args: verdict, note: describe(conversions) };
}
