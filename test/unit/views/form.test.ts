import assert from 'node:assert/strict';
import fc from 'fast-check';
import { flatProperties, formOf } from '../../../src/shared/form';
import { parseJson, positionsIn } from '../../../src/shared/form/json';
import {
  fits,
  jsonText,
  readText,
  startValue,
  suitability,
  valueOfText,
  withProperty,
} from '../../../src/shared/form/values';
import { problemsOf } from '../../../src/webview/form/problems';
import { review } from '../../../src/webview/panel/draft';

const fieldOf = (schema, root = {}) => formOf({ ...root, properties: { x: schema } }).properties[0];
const children = (field) => field.properties ?? field.variants ?? (field.item ? [field.item] : []);
const size = (field) => children(field).reduce((sum, child) => sum + size(child), 1);
const [string, number] = [{ type: 'string' }, { type: 'number' }];

describe('forms', () => {
  for (const [title, schema, expected] of [
    ['an integer', { type: 'integer' }, { kind: 'number', integer: true, nullable: false }],
    [
      'an optional value from Pydantic',
      { anyOf: [string, { type: 'null' }], description: 'd', default: null },
      { kind: 'string', nullable: true, description: 'd', default: null },
    ],
    ['a list of types', { type: ['number', 'null'] }, { kind: 'number', nullable: true }],
    ['an optional value from Zod', { anyOf: [{ not: {} }, number] }, { kind: 'number' }],
    ['two formats of text', { type: 'string', anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] }, { kind: 'string' }],
    ['a union', { type: ['number', 'string'] }, { kind: 'union' }],
    [
      'titled constants',
      { oneOf: [{ const: 1, title: 'One' }, { const: 2 }], title: 'Count' },
      {
        kind: 'choice',
        options: [
          { value: 1, label: 'One' },
          { value: 2, label: '2' },
        ],
      },
    ],
    ['legacy names', { enum: ['a'], enumNames: ['Ay'] }, { options: [{ value: 'a', label: 'Ay' }] }],
    ['a list of enums', { type: 'array', items: { enum: ['a', 'b'] } }, { kind: 'choices' }],
    ['an array without items', { type: 'array' }, { kind: 'json', expects: 'array' }],
    ['a free-form object', { type: 'object' }, { kind: 'json', expects: 'object' }],
    ['the schema true', true, { kind: 'json' }],
    ['a dangling reference', { $ref: '#/$defs/gone', description: 'd' }, { kind: 'json', description: 'd' }],
    ['a reference to the web', { $ref: 'https://example.com/a.json' }, { kind: 'json' }],
  ])
    it(`lays out ${title}`, () => {
      const field = fieldOf(schema);
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, field[key]])), expected);
    });

  it('merges $ref and allOf with their siblings', () => {
    const $defs = { 'a/b': { properties: { a: string }, required: ['a'], description: 'shared' } };
    const field = fieldOf(
      { allOf: [{ $ref: '#/$defs/a~1b' }, { properties: { b: number }, required: ['b'] }], description: 'own' },
      { $defs },
    );
    assert.equal(field.description, 'own');
    assert.deepEqual(
      field.properties.map(({ name, required }) => [name, required]),
      [
        ['a', true],
        ['b', true],
      ],
    );
  });

  it('expands a definition that is used twice, or by two bases, without taking it for a cycle', () => {
    const base = { $ref: '#/$defs/base' };
    const $defs = { base: { properties: { id: string } } };
    assert.equal(fieldOf({ allOf: [base, { allOf: [base] }] }, { $defs }).kind, 'object');
    assert.deepEqual(
      fieldOf({ allOf: [base], properties: { parent: base } }, { $defs }).properties.map(({ kind }) => kind),
      ['string', 'object'],
    );
  });

  it('unrolls a cycle, and ends it in a JSON field', () => {
    const node = { $ref: '#/$defs/node' };
    const field = fieldOf(node, {
      $defs: { node: { properties: { name: string, children: { type: 'array', items: node } } } },
    });
    const below = (level) => level.properties[1].item;
    assert.deepEqual([below(below(field)).kind, below(below(below(field))).kind], ['object', 'json']);
    assert.ok(size(fieldOf({ $ref: '#' })) <= 3);
    assert.equal(fieldOf({ $ref: '#/$defs/a' }, { $defs: { a: { $ref: '#/$defs/a' } } }).kind, 'json');
  });

  it('stays small when references multiply', () => {
    for (const wrap of [(refs) => ({ properties: { ...refs } }), (anyOf) => ({ anyOf }), (allOf) => ({ allOf })]) {
      const levels = Array.from({ length: 30 }, (_, at) =>
        wrap(Array.from({ length: 30 }, () => ({ $ref: `#/$defs/${at + 1}` }))),
      );
      assert.ok(size(fieldOf({ $ref: '#/$defs/0' }, { $defs: { ...levels, 30: string } })) < 6000);
    }
  });

  it('takes any JSON as a schema', () => {
    const keys = fc.constantFrom(
      'type',
      'properties',
      'items',
      'anyOf',
      'oneOf',
      'allOf',
      '$ref',
      'enum',
      'const',
      'required',
      'default',
    );
    const values = [fc.constantFrom('object', 'array', 'string', 'null', '#', '#/items', '#/%', 1, null, true)];
    fc.assert(
      fc.property(fc.object({ key: keys, values, maxDepth: 5 }), (schema) => {
        assert.equal(typeof jsonText(startValue(formOf(schema), true)), 'string');
      }),
      { seed: 5, numRuns: 500 },
    );
  });

  it('calls a schema flat only when single questions cover it', () => {
    assert.deepEqual(flatProperties({ type: 'object' }), []);
    assert.deepEqual(flatProperties({ properties: {}, additionalProperties: false }), []);
    assert.equal(flatProperties({ properties: { a: string, b: { enum: [1] } } }).length, 2);
    assert.equal(flatProperties({ properties: { a: { type: 'array', items: string } } }), undefined);
    assert.equal(flatProperties({ additionalProperties: string }), undefined);
    assert.equal(flatProperties({ allOf: [{ $ref: '#/nowhere' }] }), undefined);
    assert.equal(flatProperties({ anyOf: [{ properties: { a: string } }, { properties: { b: string } }] }), undefined);
  });

  it('starts with defaults, and leaves other optional fields out', () => {
    const properties = {
      a: { ...number, default: 0 },
      b: { type: ['string', 'null'], default: null },
      c: { properties: { d: { ...string, default: 'x' } } },
      e: { type: 'array', items: string },
      f: string,
    };
    assert.deepEqual(startValue(formOf({ properties, required: ['e', 'f'] }), true), { a: 0, e: [] });
  });

  it('tells the variants of a union apart by their constants', () => {
    const shape = (kind) => ({ properties: { kind: { const: kind }, size: number } });
    const { variants } = fieldOf({ oneOf: [shape('circle'), shape('square')] });
    assert.ok(suitability(variants[1], { kind: 'square' }) > suitability(variants[0], { kind: 'square' }));
  });
});

describe('form values', () => {
  it('reads numbers strictly', () => {
    const read = (text) => readText(fieldOf(number), text);
    assert.deepEqual(
      ['', ' 1.50 ', '-.5', '1e3'].map((text) => read(text).value),
      [undefined, 1.5, -0.5, 1000],
    );
    for (const text of ['1,5', '0x10', 'Infinity', '1e999', '9007199254740993']) assert.ok(read(text).error, text);
  });

  it('takes no text for an empty string, and for no number', () => {
    assert.deepEqual(
      [readText(fieldOf(string), ''), readText(fieldOf(number), '')],
      [{ value: '' }, { value: undefined }],
    );
  });

  it('keeps unreadable text through the switch to JSON, and reports only that', () => {
    const schema = { properties: { x: { type: 'object', required: ['a'] }, y: number } };
    const value = { x: valueOfText(fieldOf({ type: 'object' }), '{"a": '), y: 1 };
    assert.equal(jsonText(value), '{\n  "x": {"a": ,\n  "y": 1\n}');
    assert.deepEqual(
      problemsOf(schema, value).map(({ path }) => path),
      [['x']],
    );
  });

  it('switches to JSON and back without loss', () => {
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), (value) => {
        const { value: back, marks } = review({}, { mode: 'json', text: jsonText(value) });
        assert.deepEqual([JSON.stringify(back), marks], [JSON.stringify(value), []]);
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  it('does not force a value into a control that cannot hold it', () => {
    assert.equal(fits(fieldOf(number), '5'), false);
    assert.equal(fits(fieldOf({ enum: ['a'] }), 'b'), false);
    assert.equal(fits(fieldOf({ type: 'array', items: { enum: ['a'] } }), ['a', 'a']), false);
  });

  it('treats __proto__ as any other name', () => {
    assert.equal(JSON.stringify(withProperty({}, '__proto__', { a: 1 })), '{"__proto__":{"a":1}}');
    assert.equal(JSON.stringify(parseJson('{"__proto__":{"a":1}}').value), '{"__proto__":{"a":1}}');
  });

  it('marks syntax and schema problems at their places', () => {
    const marked = (text) =>
      review({ properties: { a: number } }, { mode: 'json', text }).marks.map(({ offset, length }) =>
        text.slice(offset, offset + length),
      );
    assert.deepEqual(marked('{"a": 1, /* fine */}'), []);
    assert.deepEqual(marked('{"a": 1 "b": 2}'), ['"b"']);
    assert.deepEqual(marked('{"a": "one"}'), ['"one"']);
    assert.deepEqual(marked('{"a": 1, "a": 2}'), ['"a"']);
    assert.deepEqual(marked('[1]'), ['[1]']);
    assert.match(parseJson('['.repeat(100_000)).problem.message, /too deeply/);
  });

  it('refuses nothing for want of the patterns that it leaves to the gate', () => {
    const [digits, letters] = ['^\\d+$', '^[a-z]+$'].map((pattern) => ({ ...string, pattern }));
    for (const a of [{ oneOf: [digits, letters] }, { not: digits }, { anyOf: [number, { not: digits }] }])
      assert.deepEqual(problemsOf({ properties: { a } }, { a: 'abc' }), [], JSON.stringify(a));
    assert.equal(problemsOf({ properties: { a: { not: string } } }, { a: 'abc' }).length, 1);
    assert.equal(problemsOf({ properties: { a: letters } }, { a: 1 }).length, 1);
  });

  it('finds positions in any order', () => {
    assert.deepEqual([7, 0, 4].map(positionsIn('ab\r\ncd\nef')), [
      { line: 3, column: 1 },
      { line: 1, column: 1 },
      { line: 2, column: 1 },
    ]);
  });
});
