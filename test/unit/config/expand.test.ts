import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { NeedsValue } from '../../../src/shared/failure';
import { describeDefinition } from '../../../src/core/config/definition';
import { expandSpec } from '../../../src/core/config/expand';
import { mask } from '../../../src/core/config/secrets/mask';
import { configOf, specOf } from '../../fixtures/config';
import { inEditor, tempDir, testPorts } from '../../fixtures/ports';

const expand = (entry, { folder, env = {}, ports = testPorts({ env }) } = {}) =>
  expandSpec(specOf(entry, folder), ports, { ask: false });
const basic = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`;

function answering(answer, overrides = {}) {
  const asked = [];
  const text = async (question) => (asked.push(question), answer);
  return { asked, ports: testPorts({ env: {}, ...inEditor(), ask: { text }, ...overrides }) };
}

describe('expanding an entry', () => {
  it('fills in variables once, and makes paths absolute', async () => {
    const folder = tempDir({ 'data/x.db': '' });
    const args = [
      '${workspaceFolder}',
      '${userHome}',
      '~/d',
      '${env:A}',
      '${A}',
      '${B:-none}',
      '$${env:A}',
      'data\\x.db',
    ];
    const { spec } = await expand({ command: 'servers\\w.py', args, cwd: '.' }, { folder, env: { A: '${env:B}$&' } });
    assert.equal(spec.target.path, join(folder, 'servers', 'w.py'));
    assert.equal(spec.cwd, folder);
    assert.deepEqual(spec.target.args, [
      folder,
      homedir(),
      `${homedir()}/d`,
      '${env:B}$&',
      '${env:B}$&',
      'none',
      '${env:A}',
      join('data', 'x.db'),
    ]);
  });

  it('finds the sample server wherever the program is installed', async () => {
    assert.equal(
      (await expand('${extensionFolder}/dist/sample-server.js')).spec.target.path,
      resolve('dist/sample-server.js'),
    );
  });

  it('asks once for a secret that several want at a time, even if it is declined', async () => {
    const { asked, ports } = answering(undefined);
    const start = () => assert.rejects(expandSpec(specOf('x ${secret:A}'), ports, { ask: true }), NeedsValue);
    await Promise.all([start(), start()]);
    assert.equal(asked.length, 1);
    await start();
    assert.equal(asked.length, 2);
  });

  it('names an unset variable', async () => {
    await assert.rejects(expand({ command: 'x', env: { A: '${env:MISSING}' } }), /variable MISSING is not set/);
    await assert.rejects(expand('x ${workspaceFoler}'), /write \$\{workspaceFolder\}/);
  });

  it('reads a value of an envFile whole that has quotes inside its quotes', async () => {
    const folder = tempDir({ '.env': 'A="{\\"a\\": \\"#1\\"}"\nB="{"b":"#2"}"\nC="c" # or "d"\n' });
    const { spec } = await expand({ command: 'x', envFile: '.env' }, { folder });
    assert.deepEqual(spec.env, { A: '{"a": "#1"}', B: '{"b":"#2"}', C: 'c' });
  });

  it('refuses a value of an envFile in an old encoding, but not a comment', async () => {
    const inLatin1 = (text) =>
      expand({ command: 'x', envFile: '.env' }, { folder: tempDir({ '.env': Buffer.from(text, 'latin1') }) });
    await assert.rejects(inLatin1('A=1\nPASSWORD=café'), /PASSWORD in .* is not UTF-8 text/);
    assert.deepEqual((await inLatin1('# café\nA=1')).spec.env, { A: '1' });
  });

  it("merges envFile under env, and lets arguments use the entry's variables", async () => {
    const folder = tempDir({ '.env': '\ufeffA=1\r\n  # note\r\nexport B=\t"two words"\r\n \r\n\tC = 3 \rD=4\n#E=5' });
    const { spec } = await expand(
      { command: 'x', args: ['${C}'], envFile: '.env', env: { A: 'own', D: null } },
      { folder },
    );
    assert.deepEqual([spec.env, spec.target.args], [{ A: 'own', B: 'two words', C: '3', D: null }, ['3']]);
    await assert.rejects(expand({ command: 'x', envFile: 'none' }, { folder }), /does not exist/);
  });

  for (const [url, authorization] of [
    ['https://user:p%40ss%3A@a.test/mcp', basic('user:p@ss:')],
    ['sse+https://user:p@ss100%@a.test/mcp', basic('user:p@ss100%')],
    ['https://to%2Fken@a.test/mcp', 'Bearer to/ken'],
    [{ url: '${env:URL}' }, 'Bearer whole'],
  ]) {
    it(`moves the credential of ${JSON.stringify(url)} to a header`, async () => {
      const { spec } = await expand(url, { env: { URL: 'https://whole@a.test/mcp' } });
      assert.deepEqual([spec.target.url, spec.headers], ['https://a.test/mcp', { Authorization: authorization }]);
    });
  }

  it('sends any secret in a URL as it is, and to the host that was written', async () => {
    const spec = specOf('https://user:${secret:P}@a.test/mcp?key=${secret:P}');
    const ports = testPorts();
    await fc.assert(
      fc.asyncProperty(
        fc.string({ minLength: 1, unit: 'grapheme' }).chain((text) => fc.constantFrom(text, `/#@?%41${text}`)),
        async (secret) => {
          ports.stored.set('secret:P', secret);
          const { target, headers } = (await expandSpec(spec, ports, { ask: false })).spec;
          const url = new URL(target.url);
          assert.deepEqual(
            [url.host, url.searchParams.get('key'), headers.Authorization],
            ['a.test', secret, basic(`user:${secret}`)],
          );
        },
      ),
      { seed: 5, numRuns: 200 },
    );
  });

  it('refuses a header that fetch would quote in its error', async () => {
    await assert.rejects(
      expand({ url: 'https://a.test', headers: { Key: 'MARKER\nx' } }),
      ({ message }) => /line break/.test(message) && !/MARKER/.test(message),
    );
  });
});

describe('secrets and inputs', () => {
  it('asks once for two servers, and only when allowed to', async () => {
    const { asked, ports } = answering(' s3cret-value ');
    const specs = ['a ${secret:K}', 'b ${secret:K}'].map((entry) => specOf(entry));
    await assert.rejects(expandSpec(specs[0], ports, { ask: false }), NeedsValue);
    assert.equal(asked.length, 0);
    const results = await Promise.all(specs.map((spec) => expandSpec(spec, ports, { ask: true })));
    assert.deepEqual(
      results.map(({ spec, secrets }) => [spec.target.args, secrets]),
      Array(2).fill([['s3cret-value'], ['s3cret-value']]),
    );
    assert.deepEqual([asked.length, asked[0].password], [1, true]);
  });

  const withInput = (input) => {
    const file = {
      inputs: [{ id: 'api-key', ...input }],
      servers: { x: { command: 'x', args: ['${input:api-key}'] } },
    };
    return configOf([], tempDir({ '.vscode/mcp.json': file })).servers[0];
  };

  it("never gives one file's answer to another file's input", async () => {
    const { asked, ports } = answering('eu');
    const input = { type: 'pickString', options: ['us', { label: 'Europe', value: 'eu' }] };
    assert.deepEqual((await expandSpec(withInput(input), ports, { ask: true })).spec.target.args, ['eu']);
    assert.deepEqual(asked[0].options, ['us', 'eu']);
    await assert.rejects(expandSpec(withInput(input), ports, { ask: false }), NeedsValue);
  });

  it("runs an input's command only when the user starts the server", async () => {
    const { ports } = answering(
      '',
      inEditor(async (command) => `from ${command}`),
    );
    const spec = withInput({ type: 'command', command: 'pick' });
    await assert.rejects(expandSpec(spec, ports, { ask: false }), NeedsValue);
    assert.deepEqual((await expandSpec(spec, ports, { ask: true })).spec.target.args, ['from pick']);
  });

  it('takes an input from the environment on the command line', async () => {
    await assert.rejects(
      expandSpec(withInput({}), testPorts({ env: {} }), { ask: true }),
      /environment variable API_KEY/,
    );
    assert.deepEqual(
      (await expandSpec(withInput({}), testPorts({ env: { API_KEY: 'k' } }), { ask: false })).spec.target.args,
      ['k'],
    );
  });
});

describe('credentials', () => {
  const MARKER = 'marker-4f9';
  const places = [
    `https://user:${MARKER}@a.test/`,
    `https://${MARKER}@a.test/`,
    `https://${MARKER}:@a.test/`,
    `https://a.test/?x=1&apiKey=${MARKER}`,
    `https://a.test/s/ghp_${MARKER}-abcdef/mcp`,
    { url: 'https://a.test', headers: { Authorization: `Bearer ${MARKER}` } },
    { url: 'https://a.test', headers: { 'X-Api-Key': MARKER } },
    { url: 'https://a.test', headers: { Cookie: `a=b; session=${MARKER}` } },
    { url: 'https://a.test', oauth: { clientId: 'c', clientSecret: MARKER } },
    { command: 'x', env: { PGPASSWORD: MARKER } },
    { command: 'x', env: { KEY: `\${env:UNSET:-${MARKER}}` } },
    { command: 'x', env: { DATABASE_URL: `postgres://u:${MARKER}@db/x` } },
    { command: 'x', env: { DB: `Server=a;Password=${MARKER};` } },
    { command: 'x', env: { HEADERS: `{"Authorization": "Bearer ${MARKER}"}` } },
    `x --api-key ${MARKER}`,
    `x --token=${MARKER}`,
    `docker run -e GITHUB_TOKEN=${MARKER} image`,
    `npx mcp-remote https://a.test --header "Authorization: Bearer ${MARKER}"`,
    `sh -c "exec x --password ${MARKER}"`,
    `x sk-${MARKER}-abcdef`,
  ];
  for (const entry of places) {
    it(`hides the one in ${JSON.stringify(entry)}`, async () => {
      const written = specOf(entry);
      const { spec, secrets } = await expandSpec(written, testPorts(), { ask: false });
      const shown = describeDefinition(written) + written.name + mask(JSON.stringify(spec), secrets);
      assert.doesNotMatch(shown, /marker/);
      if (spec.headers.Authorization) assert.match(mask(spec.headers.Authorization, secrets), /^(Basic|Bearer) \*+$/);
    });
  }

  it('leaves everyday values alone', async () => {
    const env = {
      MAX_TOKENS: '100000',
      AUTH: 'true',
      KEY_FILE: 'id_rsa',
      GOOGLE_CREDENTIALS: '/etc/g/c.json',
      AUTHOR: 'Someone',
      DB: 'postgres://postgres@db/x',
    };
    const entry = {
      command: 'npx',
      args: ['@modelcontextprotocol/server-sequential-thinking', '--no-auth', 'folder', '--keyboard', 'qwerty'],
      env,
    };
    assert.deepEqual((await expand(entry)).secrets, []);
    assert.doesNotMatch(describeDefinition(specOf(entry)), /\*\*\*/);
  });

  it('shows which secret an entry asks for', () => {
    assert.match(
      describeDefinition(specOf({ command: 'x', env: { TOKEN: '${secret:GITHUB}' } })),
      /TOKEN=\$\{secret:GITHUB\}/,
    );
  });

  it('masks a secret that holds another', () => {
    assert.equal(mask('a abcde-long b abcde', ['abcde', 'abcde-long', '']), 'a *** b ***');
  });
});
