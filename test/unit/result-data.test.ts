import assert from 'node:assert/strict';
import { fileNameOf } from '../../src/core/calls/file-names';
import { previewOf } from '../../src/core/calls/preview';
import { jsonIn, rawText, tableIn } from '../../src/webview/result/data';

const texts = (...values) => ({ content: values.map((text) => ({ type: 'text', text })) });

describe('showing results', () => {
  it('finds records wherever servers put them', () => {
    const rows = [{ a: 1 }, { a: 2 }];
    assert.deepEqual(tableIn(texts(JSON.stringify(rows))).rows, rows);
    assert.deepEqual(tableIn(texts('{"a":1}', '{"a":2}')).rows, rows);
    assert.deepEqual(tableIn({ content: [], structuredContent: { result: rows } }), { rows, partOf: undefined });
    assert.equal(tableIn({ content: [], structuredContent: { total: 9, rows } }).partOf, 'rows');
    for (const result of [texts('[1, 2]'), texts('{"a":1}'), texts('{"a":1}', 'note'), texts()])
      assert.equal(tableIn(result), undefined);
  });

  it('never reformats JSON whose numbers would be rounded', () => {
    assert.equal(jsonIn('[{"id": 12345678901234567890}]'), undefined);
    assert.deepEqual(jsonIn('[0.30000000000000004]'), [0.30000000000000004]);
  });

  it('cuts base64 short in the raw response', () => {
    assert.match(
      rawText({ content: [{ type: 'image', mimeType: 'image/png', data: 'A'.repeat(5000) }] }),
      /"A{200}… \(5,000 characters\)"/,
    );
  });

  it('gives a page a bounded preview, and says so', () => {
    const outcome = (result) => ({ status: 'ok', durationMs: 1, warnings: [], result });
    const small = outcome(texts('a'));
    assert.equal(previewOf(small), small);
    const huge = 'x'.repeat(3e6);
    const preview = previewOf(outcome({ ...texts(huge, huge), structuredContent: { huge } }));
    assert.ok(JSON.stringify(preview).length < 2.1e6);
    assert.match(preview.warnings[0], /Open in editor/);
  });

  for (const [contents, name] of [
    [{ uri: 'demo://docs/a.md', mimeType: 'text/markdown', text: '' }, 'a.md'],
    [{ uri: 'db://rows/7?x=/y', mimeType: 'application/vnd.api+json; charset=utf-8', text: '' }, '7.json'],
    [{ uri: 'file:///src/main.py', mimeType: 'text/plain', text: '' }, 'main.py'],
    [{ uri: 'x://logo', mimeType: 'image/png', blob: '' }, 'logo.png'],
    [{ uri: 'x://run.ipynb', text: 'cells' }, 'run.ipynb.txt'],
    [{ uri: 'x://a.json', text: '{"$schema": "https://example.com/s"}' }, 'a.json.txt'],
  ])
    it(`names a document ${name}`, () => assert.equal(fileNameOf(contents), name));
});
