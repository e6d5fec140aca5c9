// What a model or a server writes, and a chat reads.
import assert from 'node:assert/strict';
import { realpathSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { escapeRegExp } from 'es-toolkit';
import fc from 'fast-check';
import { marked } from 'marked';
import { policyOf, readDomains } from '../../../src/core/apps/policy';
import { toMarkdown } from '../../../src/core/chats/export';
import { isInside } from '../../../src/core/config/paths';
import { readConfig } from '../../../src/core/config/sources/read';
import { convert } from '../../../src/core/tools/gate/convert';
import { validate } from '../../../src/core/tools/gate/arguments';
import { isListed } from '../../../src/core/tools/names';
import { foldersAround, pathsIn, realPath } from '../../../src/core/tools/paths';
import { tempDir } from '../../fixtures/ports';
import { readLong, seeded, textOf } from './hostile';

describe('an exported chat', () => {
  const exported = (...texts) =>
    toMarkdown({ items: texts.map((text) => ({ kind: 'reply', model: 'm', text })), status: { title: 'Title' } });

  it('loads nothing, and no message swallows the next', async () => {
    const blocks = ['\n', '\n\n', '```', '~~~', '````', '`', '> ', '- ', '    ', '|', '\n|-|\n', '\\', '*'];
    const loading = ['<img src=x>', '<div>', '<pre>', '<!--', '![a](x)', '!', '[a]', '(x)', '[a]: x'];
    const property = fc.property(textOf([...blocks, ...loading]), (text) => {
      const html = marked.parse(exported(text, '`<img src=x>`'));
      assert.doesNotMatch(html, /<(img|div|!--)/);
      assert.ok(html.endsWith('<h2>Assistant (m)</h2>\n<p><code>&lt;img src=x&gt;</code></p>\n'));
    });
    fc.assert(property, seeded(3000));
    await readLong(
      [
        ['<', '> '],
        ['<', '`a` '],
        ['<\n', '- a\n'],
        ['', '<a '],
      ],
      exported,
    );
  });
});

describe("a call's arguments", () => {
  it('name a path inside a folder only if it leads there', async () => {
    const folder = realpathSync(tempDir({ 'src/a': '', 'lib/deep/b': '' }));
    const src = join(folder, 'src');
    symlinkSync(join(folder, 'lib/deep'), join(src, 'out'), 'junction');
    const layers = [{ scope: 'runtime', folder, servers: { one: { command: 'server' } } }];
    const [spec] = readConfig(layers, { folders: [folder], trusted: true }).servers;
    const isInSrc = (args) => foldersAround(pathsIn(args, spec, [folder])).includes(src);
    const verdicts = new Set();
    const property = fc.property(textOf(['../', './', 'src/', 'out/', 'a', '/', '..']), (rest) => {
      const path = `src/${rest}`;
      const readings = [resolve(folder, path), `${folder}/${path}`];
      verdicts.add(isInSrc({ path }));
      if (isInSrc({ path })) assert.ok(readings.every((reading) => isInside(realPath(reading), src)));
    });
    fc.assert(property, seeded(500));
    assert.equal(verdicts.size, 2);
    const long = [
      ['', '../'],
      ['', 'a/'],
      ['file://', '%'],
      ['', 'A_'],
    ];
    await readLong(long, (text) => isInSrc({ path: text, other: text, [text]: 'a' }));
  });

  it('are converted only into what the schema takes, and never in place', () => {
    const list = { type: 'array', items: { type: 'number' } };
    const properties = { a: list, b: { type: 'boolean' }, c: { type: 'object', properties: { a: list } } };
    const server = { redact: (value) => value, restore: (value) => ({ value, restored: [], foreign: [] }) };
    const entry = { server, tool: { name: 't', inputSchema: { type: 'object', properties } } };
    const { args } = fc.letrec((tie) => ({
      plain: fc.oneof({ maxDepth: 2 }, fc.constantFrom(null, 1, true, 'True', '1e999', '[', [1], ['1']), tie('args')),
      value: fc.oneof(tie('plain'), tie('plain').map(JSON.stringify)),
      args: fc.dictionary(fc.constantFrom('a', 'b', 'c', '__proto__'), tie('value'), { maxKeys: 2 }),
    }));
    let conversions = 0;
    const property = fc.property(args, (given) => {
      const before = JSON.stringify(given);
      const verdict = validate(entry, given);
      const converted = 'status' in verdict && convert(entry, given, verdict);
      assert.equal(JSON.stringify(given), before);
      if (!converted) return;
      conversions++;
      assert.ok(converted.note && !('status' in validate(entry, converted.args.sent)));
    });
    fc.assert(property, seeded(500));
    assert.ok(conversions > 10);
  });
});

describe('a wildcard in a list of tools', () => {
  it('stands for any run of characters', async () => {
    const word = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    const property = fc.property(word('a', '.', '*'), word('a', '.'), (pattern, name) => {
      const expression = new RegExp(`^${pattern.split('*').map(escapeRegExp).join('.*')}$`);
      assert.equal(isListed([pattern], {}, name), expression.test(name));
    });
    fc.assert(property, seeded(2000));
    await readLong([['', 'a*', 'b']], (pattern) => isListed([pattern], {}, 'a'.repeat(pattern.length)));
  });
});

describe("an app's sites", () => {
  it('add no directive or keyword to its policy', () => {
    const own = new URL('http://127.0.0.1:8080');
    const directivesOf = (csp) => policyOf(readDomains(csp, own).domains).split(/[;,]/);
    const part = (...pieces) => textOf(pieces).map((text) => text.slice(0, 3));
    const site = fc.tuple(
      fc.constantFrom('', 'https://', '*.', "'"),
      part('a', '.'),
      part('/', ':', '1', ' ', ';', ','),
    );
    let allowed = 0;
    const property = fc.property(site, (parts) => {
      const directives = directivesOf({ connectDomains: [parts.join('')] });
      const source = directives.find((one) => one.startsWith(' connect-src ')).slice(' connect-src '.length);
      assert.equal(directives.length, directivesOf({}).length);
      if (source === "'none'") return;
      allowed++;
      assert.doesNotMatch(source, /[\s']|^\*$|:$|\*\.\w+$/);
    });
    fc.assert(property, seeded(2000));
    assert.ok(allowed > 10);
  });
});
