// The arguments, variables and headers of a publication, and the questions that give them their values.
import { uniq } from 'es-toolkit';
import { isCredentialName } from '../config/secrets/credentials';
import type { Argument, Field, Pair, Transport } from './server-json';

/** A field that the user can fill in, with the name that it goes by. */
export type Blank = Field & { name: string };

export interface Parameter {
  place: 'runtime' | 'argument' | 'env' | 'header' | 'url';
  /** Also what a package's address knows it by. */
  name: string;
  /** The option that stands before its value. */
  flag?: string;
  description?: string;
  isRequired?: boolean;
  isRepeated?: boolean;
  /** Its value, in order: fixed text, and blanks. */
  parts: (string | Blank)[];
}

/** The values of a parameter's blanks, once for each time that it is given. */
export type Answers = Map<Blank, string>[];
/** Gives undefined when the user gives up, and empty text only if `emptyMeans` says what that would do. */
export type Ask = (blank: Blank, emptyMeans?: string) => PromiseLike<string | undefined>;

function blankOf(field: Field, name: string, isInSecret = false): Blank {
  const isFreeText = field.choices.length === 0 && (field.format ?? 'string') === 'string';
  // Not every publisher marks its secrets.
  const isSecret = field.isSecret || (isFreeText && (isInSecret || isCredentialName(name)));
  return { ...field, name, isSecret, choices: field.format === 'boolean' ? ['true', 'false'] : field.choices };
}

/** Splits a text at each `{name}` that `find` knows. Other braces are text. */
export function splitTemplate<T>(template: string, find: (name: string) => T | undefined): (string | T)[] {
  return template.split(/(\{[^{}]+\})/).map((part, index) => (index % 2 ? (find(part.slice(1, -1)) ?? part) : part));
}

function partsOf(template: string, variables: Pair['variables'], isInSecret?: boolean): Parameter['parts'] {
  const values = Object.entries(variables).map(
    ([name, field]) => [name, field.value ?? blankOf(field, name, isInSecret)] as const,
  );
  const byName = new Map(values);
  return splitTemplate(template, (name) => byName.get(name));
}

export function fromPair(place: Parameter['place'], pair: Pair): Parameter {
  const { name, description, isRequired, isSecret, value, variables } = pair;
  const parts = value === undefined ? [blankOf(pair, name)] : partsOf(value, variables, isSecret);
  return { place, name, description, isRequired, parts };
}

export function fromArgument(place: Parameter['place'], argument: Argument): Parameter {
  const flag = argument.type === 'named' ? argument.name : undefined;
  const { description, default: preset, placeholder, valueHint, format = 'string', choices, isSecret } = argument;
  const takesValue = description || preset || placeholder || valueHint || choices[0] || isSecret || format !== 'string';
  const value = argument.value ?? (flag && !takesValue && !isCredentialName(flag) ? '' : undefined);
  const name = flag ?? valueHint ?? argument.name ?? 'argument';
  return { ...fromPair(place, { ...argument, name, value }), flag, isRepeated: argument.isRepeated };
}

export function fromUrl({ url = '', variables }: Transport): Parameter {
  return { place: 'url', name: 'URL', isRequired: true, parts: partsOf(url, variables) };
}

export function blanksOf({ parts }: Parameter): Blank[] {
  return uniq(parts.filter((part) => typeof part !== 'string'));
}

/** Whether it is asked for before the command is shown. The others are offered there. */
export function isAskedFirst(parameter: Parameter): boolean {
  return blanksOf(parameter).some((blank) => blank.isRequired || (parameter.isRequired && blank.default === undefined));
}

/** What holds while the user has said nothing: the defaults, or else it is left out. */
export function defaultAnswers(parameter: Parameter): Answers {
  const blanks = blanksOf(parameter);
  if (!parameter.isRequired && blanks.some((blank) => !blank.default)) return [];
  return [new Map(blanks.map((blank) => [blank, blank.default ?? '']))];
}

/** Undefined when the user gives up. */
export async function askFor(parameter: Parameter, ask: Ask): Promise<Answers | undefined> {
  const answers: Answers = [];
  const blanks = blanksOf(parameter);
  do {
    const isAnother = answers.length > 0;
    const values = new Map<Blank, string>();
    for (const blank of blanks) {
      const mayEnd = values.size === 0 && (isAnother || !parameter.isRequired);
      const ifEnded = isAnother ? 'No more' : 'Leave it out';
      const ifEmpty = blank.isRequired || blanks.length === 1 ? undefined : 'No value';
      const value = await ask(
        mayEnd && isAnother ? { ...blank, default: undefined } : blank,
        mayEnd ? ifEnded : ifEmpty,
      );
      if (value === undefined) return undefined;
      if (mayEnd && !value) return answers;
      values.set(blank, value);
    }
    answers.push(values);
  } while (parameter.isRepeated && blanks.length > 0);
  return answers;
}

/** Why a typed value cannot be taken, if it cannot. */
export function problemWith({ name, format }: Blank, value: string, mayBeEmpty: boolean): string | undefined {
  if (!value) return mayBeEmpty ? undefined : `${name} is required.`;
  return format === 'number' && !/^-?\d+(\.\d+)?$/.test(value) ? `${name} must be a number.` : undefined;
}
