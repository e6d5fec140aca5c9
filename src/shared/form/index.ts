import { isUndefined, omitBy } from 'es-toolkit';
import { isObject, type JsonObject } from '../json';
import { keysOf } from '../schema/pattern';

export interface Choice {
  value: unknown;
  label: string;
}

type Control =
  | { kind: 'string'; format?: string }
  | { kind: 'number'; integer: boolean }
  | { kind: 'boolean' }
  /** One of the options, or for `choices` a list of them. */
  | { kind: 'choice'; options: Choice[] }
  | { kind: 'choices'; options: Choice[] }
  | { kind: 'list'; item: Field }
  | { kind: 'object'; properties: Property[] }
  | { kind: 'union'; variants: Field[] }
  /** Typed as JSON: a free-form value, a cycle, or a part of the schema past the limits. */
  | { kind: 'json'; expects?: 'object' | 'array' };

export type Field = Control & { title?: string; description?: string; default?: unknown; nullable: boolean };
export type Property = Field & { name: string; required: boolean };

const MAX_DEPTH = 12;
/** Schema nodes that are expanded for one form, however often `$ref` repeats them. */
const MAX_NODES = 5000;

/** A recursive definition, such as a tree's node, gets this many levels of fields, and JSON below them. */
const MAX_REPEATS = 3;
const OPEN_ENDED = ['$ref', 'allOf', 'anyOf', 'oneOf', 'additionalProperties', 'patternProperties'];

interface Walk {
  root: JsonObject;
  budget: number;
}

/** The form for a tool's or an elicitation's schema. It never throws: what it cannot lay out is a `json` field. */
export function formOf(schema: JsonObject): Field {
  const field = fieldOf({ type: 'object', ...schema }, { root: schema, budget: MAX_NODES }, [schema], 0);
  const takesNothing = field.kind === 'json' && OPEN_ENDED.every((keyword) => !schema[keyword]);
  return takesNothing ? { kind: 'object', properties: [], nullable: false } : field;
}

/** The schema's properties when each is a single value, so that one question apiece can ask for them. */
export function flatProperties(schema: JsonObject): Property[] | undefined {
  const form = formOf(schema);
  const single = ['string', 'number', 'boolean', 'choice', 'choices'];
  return form.kind === 'object' && form.properties.every(({ kind }) => single.includes(kind))
    ? form.properties
    : undefined;
}

/** `trail` holds the schemas around this one and what they refer to; coming back to one of them is a cycle. */
function fieldOf(source: unknown, walk: Walk, trail: unknown[], depth: number): Field {
  const schema = flatten(source, walk, trail);
  if (!schema)
    return { kind: 'json', nullable: false, description: isObject(source) ? text(source.description) : undefined };
  const { anyOf, oneOf, title, description, default: preset, ...rest } = schema;
  const types = [schema.type].flat().filter((type) => typeof type === 'string');
  const notes = { title: text(title), description: text(description), default: preset };
  const expands = depth < MAX_DEPTH && walk.budget > 0;
  const within = [...trail, source, isObject(source) && resolveRef(walk.root, source.$ref)];
  const child = (item: unknown) => fieldOf(item, depth === 0 ? shareOf(walk, schema) : walk, within, depth + 1);

  const branches = list(anyOf ?? oneOf)
    .filter(isObject)
    .filter((branch) => !isNever(branch));
  const typeBranches = types.length > 1 ? types.map((type) => ({ type })) : [];
  const alternatives = branches.length > 0 ? branches : typeBranches;
  const nullable = schema.nullable === true || alternatives.some(({ type }) => type === 'null');
  const options = optionsOf(schema);
  if (options) return { ...notes, kind: 'choice', options, nullable: false };
  // Branches that only say which properties are required leave the layout to the schema around them.
  if (alternatives.every((branch) => Object.keys(branch).every((key) => key === 'required')))
    return { ...notes, ...controlOf(schema, types[0], expands && child), nullable };
  if (!expands) return { ...notes, kind: 'json', nullable };

  const variants: Field[] = [];
  for (const branch of alternatives.filter(({ type }) => type !== 'null')) {
    if (walk.budget <= 0) return { ...notes, kind: 'json', nullable };
    variants.push(child(merge(rest, branch)));
  }
  const [only] = variants;
  if (only && variants.length === 1)
    return { ...only, ...omitBy(notes, isUndefined), nullable: nullable || only.nullable };
  return { ...notes, ...controlOfVariants(variants), nullable };
}

/** Each top-level property has a budget of its own, so that one huge definition does not starve the rest. */
function shareOf(walk: Walk, { properties, anyOf, oneOf }: JsonObject): Walk {
  const parts = Object.keys(record(properties)).length + list(anyOf ?? oneOf).length;
  return { ...walk, budget: Math.max(MAX_NODES / Math.max(1, parts), 10) };
}

/** Variants of one kind share a control. */
function controlOfVariants(variants: Field[]): Control {
  if (variants.length === 0) return { kind: 'json' };
  if (variants.every(({ kind }) => kind === 'string')) return { kind: 'string' };
  if (variants.every((variant) => variant.kind === 'number'))
    return { kind: 'number', integer: variants.every(({ integer }) => integer) };
  if (!variants.every((variant) => variant.kind === 'choice')) return { kind: 'union', variants };
  const named = ({ options, title }: (typeof variants)[number]) =>
    options.map((option) => (options.length === 1 && title ? { ...option, label: title } : option));
  return { kind: 'choice', options: variants.flatMap(named) };
}

function impliedType({ properties, items }: JsonObject): string | undefined {
  if (properties) return 'object';
  return items ? 'array' : undefined;
}

function controlOf(
  schema: JsonObject,
  declared: string | undefined,
  child: false | ((item: unknown) => Field),
): Control {
  const type = declared ?? impliedType(schema);
  if (type === 'string') return { kind: 'string', format: text(schema.format) };
  if (type === 'number' || type === 'integer') return { kind: 'number', integer: type === 'integer' };
  if (type === 'boolean') return { kind: 'boolean' };
  if (type === 'array') {
    if (!child || !isObject(schema.items) || schema.prefixItems) return { kind: 'json', expects: 'array' };
    const item = child(schema.items);
    return item.kind === 'choice' ? { kind: 'choices', options: item.options } : { kind: 'list', item };
  }
  if (type !== 'object') return { kind: 'json' };
  const entries = Object.entries(record(schema.properties));
  if (!child || entries.length === 0) return { kind: 'json', expects: 'object' };
  const required = new Set(list(schema.required));
  const properties = entries.map(([name, item]) => ({ ...child(item), name, required: required.has(name) }));
  return { kind: 'object', properties };
}

function optionsOf(schema: JsonObject): Choice[] | undefined {
  const values = 'const' in schema ? [schema.const] : list(schema.enum);
  const names = list(schema.enumNames);
  if (values.length === 0) return undefined;
  return values.map((value, at) => ({ value, label: text(names[at]) ?? text(value) ?? JSON.stringify(value) }));
}

/** One schema out of `$ref`, `allOf` and their siblings; undefined for a cycle or a reference that leads nowhere. */
function flatten(source: unknown, walk: Walk, trail: unknown[], depth = 0): JsonObject | undefined {
  walk.budget--;
  if (!isObject(source)) return {};
  const { $ref, allOf, ...own } = source;
  const parts = [...list(allOf)];
  const target = resolveRef(walk.root, $ref);
  if (typeof $ref === 'string') {
    if (target === undefined || trail.filter((seen) => seen === target).length >= MAX_REPEATS) return undefined;
    parts.unshift(target);
  }
  let merged: JsonObject = {};
  for (const part of parts) {
    const flat = depth < MAX_DEPTH && walk.budget > 0 ? flatten(part, walk, [...trail, source], depth + 1) : undefined;
    if (!flat) return undefined;
    merged = merge(merged, flat);
  }
  return parts.length === 0 ? own : merge(merged, own);
}

function merge(base: JsonObject, over: JsonObject): JsonObject {
  const merged = { ...base, ...over };
  if (base.properties && over.properties)
    merged.properties = { ...record(base.properties), ...record(over.properties) };
  if (base.required && over.required) merged.required = [...list(base.required), ...list(over.required)];
  return merged;
}

function resolveRef(root: JsonObject, ref: unknown): unknown {
  if (typeof ref !== 'string' || (ref !== '#' && !ref.startsWith('#/'))) return undefined;
  const step = (node: unknown, key: string) =>
    typeof node === 'object' && node !== null && Object.hasOwn(node, key) ? (node as JsonObject)[key] : undefined;
  try {
    return keysOf(ref).reduce(step, root);
  } catch {
    return undefined;
  }
}

/** How Zod writes "may be left out" inside a union. */
const isNever = ({ not }: JsonObject) => isObject(not) && Object.keys(not).length === 0;
const text = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const record = (value: unknown) => (isObject(value) ? value : {});
