import { Validator, type OutputUnit } from '@cfworker/json-schema';
import type { SchemaProblem } from '../calls';
import { isObject, type JsonObject } from '../json';
import { modernizeBounds } from './bounds';
import { keysOf, patternAt } from './pattern';
import { clip } from '../text';

/** These only say that something inside them failed, which is reported too. */
const WRAPPERS =
  /^(properties|patternProperties|\w*[iI]tems|allOf|anyOf|if|\$\w*[rR]ef|\w+alProperties|unevaluated\w+)$/;
const TYPES = /^(object|array|string|number|integer|boolean|null)$/;
const LIMITS = /^(min|max|unique)/;
/** These can refuse more, not less, once the patterns inside them are taken out. */
const RELY_ON_PATTERNS = /^(not|oneOf|if|maxContains|unevaluatedProperties)$/;

const WORDING: [RegExp, string][] = [
  [/^Instance type "(\w+)" is invalid\. Expected "(.*)"\.$/, 'must be $2, not $1'],
  [/^Instance does not match any of (.*)\.$/, 'must be one of $1'],
  [/^Instance does not match exactly one.*/, 'must match exactly one of its alternatives'],
  [/^Instance does not match (.*)\.$/, 'must be $1'],
  [/^False boolean schema\.$/, 'is not allowed'],
  [/^\S+ is less than or equal to (.*)\.$/, 'must be more than $1'],
  [/^\S+ is greater than or equal to (.*)\.$/, 'must be less than $1'],
  [/^\S+ is less than (.*)\.$/, 'must be at least $1'],
  [/^\S+ is greater than (.*)\.$/, 'must be at most $1'],
  [/^\S+ is not (a multiple .*)\.$/, 'must be $1'],
  [/^String does not match pattern\.$/, "does not match the schema's pattern"],
  [/^(?:Instance|String|Array) (.*)\.$/, '$1'],
];

function pathOf(pointer: string, root: unknown): SchemaProblem['path'] {
  let value = root;
  const path: SchemaProblem['path'] = [];
  for (const key of keysOf(pointer)) {
    path.push(Array.isArray(value) ? Number(key) : key);
    value = (value as JsonObject | undefined)?.[key];
  }
  return path;
}

function toProblem(
  { instanceLocation, keyword, keywordLocation, error }: OutputUnit,
  root: unknown,
  schema: JsonObject,
): SchemaProblem {
  const path = pathOf(instanceLocation, root);
  const missing = /^Instance does not have required property "(.*)"\.$/s.exec(error)?.[1];
  if (missing !== undefined) return { path: [...path, missing], message: 'is required' };
  const pattern = keyword === 'pattern' && patternAt(schema, keywordLocation);
  if (pattern) return { path, message: `must match the pattern /${clip(pattern, 300)}/` };
  const rule = WORDING.find(([wording]) => wording.test(error));
  return { path, message: clip(rule ? error.replace(...rule).replaceAll('", "', ' or ') : error, 300) };
}

function withoutPatterns(key: string, value: unknown): unknown {
  if (key === 'pattern' && typeof value === 'string') return undefined;
  if (!isObject(value) || !value.patternProperties) return value;
  return { ...value, patternProperties: undefined, additionalProperties: undefined };
}

/** What servers accept, though a strict reading of their schemas would refuse it. Each rule changes one schema in place. */
const LENIENCIES: ((schema: JsonObject) => void)[] = [
  // A type that JSON Schema lacks, such as "any" or "int", is left to the server.
  (schema) => {
    if ([schema.type].flat().some((type) => typeof type === 'string' && !TYPES.test(type))) delete schema.type;
  },
  // OpenAPI's way to allow null.
  (schema) => {
    if (schema.nullable !== true) return;
    if (typeof schema.type === 'string') schema.type = [schema.type, 'null'];
    if (Array.isArray(schema.enum)) schema.enum = [...(schema.enum as unknown[]), null];
  },
  // Zod lists a property with a default as required, and then fills it in.
  (schema) => {
    const { required, properties } = schema;
    if (!Array.isArray(required) || !isObject(properties)) return;
    const hasDefault = (property: unknown) => isObject(property) && 'default' in property;
    schema.required = required.filter((name) => !hasDefault(properties[String(name)]));
  },
  modernizeBounds,
];

function standardised(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(standardised);
  if (!isObject(value)) return value;
  const schema = Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, key === 'const' || key === 'enum' ? item : standardised(item)]),
  );
  for (const relax of LENIENCIES) relax(schema);
  return schema;
}

function validatorOf(schema: JsonObject): Validator {
  // Formats are annotations in MCP's default dialect, and servers accept more than their formats say.
  return new Validator(standardised(schema) as JsonObject, { shortCircuit: false, formatAssertions: false });
}

function problemsIn(errors: OutputUnit[], value: unknown, schema: JsonObject): SchemaProblem[] {
  const causes = errors.filter(({ keyword }) => LIMITS.test(keyword) || !WRAPPERS.test(keyword));
  // "Must be null" from the other half of an optional field would hide the real reason.
  const telling = causes.filter(({ error }) => !error.endsWith('Expected "null".'));
  return (telling.length > 0 ? telling : causes).slice(0, 100).map((error) => toProblem(error, value, schema));
}

/** Compiles a check, which runs the schema's own regular expressions. Either step can throw. */
export function compileSchema(schema: JsonObject): (value: unknown) => SchemaProblem[] {
  const validator = validatorOf(schema);
  return (value) => problemsIn(validator.validate(value).errors, value, schema);
}

/** A check that cannot be hung by a server's regular expression, since it leaves those to the gate. */
export function checkSchema(schema: JsonObject, value: unknown): SchemaProblem[] {
  try {
    const rest = JSON.stringify(schema, withoutPatterns);
    const { errors } = validatorOf(JSON.parse(rest) as JsonObject).validate(value);
    const isInDoubt = rest !== JSON.stringify(schema) && errors.some(({ keyword }) => RELY_ON_PATTERNS.test(keyword));
    return isInDoubt ? [] : problemsIn(errors, value, schema);
  } catch {
    return []; // "Cannot validate" is not "invalid".
  }
}
