import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse } from 'valibot';
import { entryOf, withSecrets } from '../../../src/core/config/editing/new-entry';
import { expandSpec } from '../../../src/core/config/expand';
import { offersOf } from '../../../src/core/directory/offers';
import { problemWith } from '../../../src/core/directory/parameters';
import { Publication } from '../../../src/core/directory/server-json';
import { specOf } from '../../fixtures/config';
import { pkg, proposalFor, record } from '../../fixtures/directory';
import { tempDir, testPorts } from '../../fixtures/ports';

const published = (server, name = 'test.acme/box') => parse(Publication, record(name, server));
const named = (name, rest = {}) => ({ type: 'named', name, ...rest });
const positional = (value, rest = {}) => ({ type: 'positional', value, ...rest });
const folder = tempDir();
const ports = testPorts({ env: { A: 'LEAK', HOME: 'LEAK' } });

/** Takes a server.json through its questions and the settings, to what would be started. */
async function added(server, answers = {}, optional = []) {
  const asked = [];
  const ask = ({ name }) => {
    asked.push(name);
    return Array.isArray(answers[name]) ? answers[name].shift() : answers[name];
  };
  const { newServer, facts } = await proposalFor(published(server), ask, { optional });
  ports.stored.clear();
  ports.stored.set('secret:MINE', 'LEAK');
  const keep = (base, value = 'asked later') => {
    const name = ports.stored.has(`secret:${base}`) ? base + ports.stored.size : base;
    ports.stored.set(`secret:${name}`, value);
    return name;
  };
  const entry: any = entryOf(withSecrets(newServer, keep));
  const { spec }: any = await expandSpec(specOf(entry, folder), ports, { ask: false });
  return { asked, facts, entry, spec, line: [spec.target.command, ...(spec.target.args ?? [])].join(' ') };
}
const lineOf = async (...args: Parameters<typeof pkg>) => (await added({ packages: [pkg(...args)] })).line;

describe('a server.json as an entry', () => {
  it("keeps a required argument's defaults when one of them is empty", async () => {
    const variables = { folder: { default: 'data' }, suffix: { default: '' } };
    const packageArguments = [positional('{folder}{suffix}', { isRequired: true, variables })];
    assert.equal(await lineOf('npm', 'b', { packageArguments }), 'npx -y b@1.2.3 data');
  });

  it('runs each kind of package at its version', async () => {
    const packageArguments = [positional('mcp'), named('-t', { default: 'stdio' }), named('--quiet')];
    assert.equal(await lineOf('npm', '@a/b', { packageArguments }), 'npx -y @a/b@1.2.3 mcp -t stdio --quiet');
    assert.equal(await lineOf('pypi', 'b', { registryBaseUrl: 'https://pypi.org' }), 'uvx b==1.2.3');
    assert.equal(await lineOf('nuget', 'A.B', { packageArguments }), 'dnx --yes A.B@1.2.3 -- mcp -t stdio --quiet');
    for (const [identifier, image] of [
      ['ghcr.io/a/b:2.0', 'ghcr.io/a/b:2.0'],
      ['a/b:latest', 'a/b:1.2.3'],
      ['host.test:5000/b', 'host.test:5000/b:1.2.3'],
      ['a/b@sha256:00ff', 'a/b@sha256:00ff'],
    ])
      assert.equal(await lineOf('oci', identifier), `docker run -i --rm ${image}`);
    const registryBaseUrl = 'https://own.test';
    assert.equal(await lineOf('npm', 'b', { registryBaseUrl }), 'npx -y --registry=https://own.test b@1.2.3');
    assert.equal(
      await lineOf('pypi', 'b', { registryBaseUrl }),
      'uvx --default-index=https://own.test/simple b==1.2.3',
    );
    assert.equal(await lineOf('oci', 'a/b', { registryBaseUrl }), 'docker run -i --rm own.test/a/b:1.2.3');
  });

  it('keeps the pin when runtime arguments repeat the command, and never runs the hint', async () => {
    const using = (type, runtimeArguments, runtimeHint?) => lineOf(type, 'b', { runtimeArguments, runtimeHint });
    assert.equal(await using('npm', [named('-y'), positional('b@latest')]), 'npx -y b@1.2.3');
    assert.equal(await using('npm', [named('--quiet'), positional('b')]), 'npx -y --quiet b@1.2.3');
    assert.equal(await using('pypi', [named('--from', { value: 'b[all]' })]), 'uvx --from b[all]==1.2.3 b');
    assert.equal(await using('pypi', [named('--from', { value: 'b' }), positional('c')]), 'uvx --from b==1.2.3 c');
    const docker = [positional('run'), named('--rm'), named('--name', { value: 'b' })];
    assert.equal(await using('oci', docker), 'docker run -i --rm --name b b:1.2.3');
    assert.equal(await using('npm', [named('-c', { value: 'true' })], 'sh'), 'npx -y b@1.2.3');
  });

  it('gives the reason for what it cannot run or pin', () => {
    const packages = [
      pkg('mcpb', 'https://example.test/a.mcpb'),
      pkg('constructor', 'a'),
      pkg('npm', 'a', { transport: { type: 'pigeon' } }),
      ...['latest', '^1.2.3', '1.x', '1'].map((version) => pkg('npm', 'a', { version })),
      ...['--call=a', 'github:a/b', '../a', 'a b'].map((identifier) => pkg('npm', identifier)),
      pkg('pypi', 'a', { version: '1.*' }),
      pkg('oci', '--privileged'),
      pkg('oci', 'a', { version: 'latest' }),
    ];
    const { offers, refusals } = offersOf(published({ packages }));
    assert.deepEqual([offers, refusals.length], [[], packages.length]);
    assert.match(refusals[0], /package type "mcpb" is not supported/);
  });

  it('asks for what is required, uses defaults, and keeps secrets out of the entry and the review', async () => {
    const variables = { from: { isRequired: true }, to: { default: '/data' } };
    const image = pkg('oci', 'a/b', {
      runtimeArguments: [named('-v', { value: '{from}:{to}:{ro}', variables, isRequired: true, isRepeated: true })],
      packageArguments: [named('--pin', { isRequired: true, isSecret: true }), named('--port', { format: 'number' })],
      environmentVariables: [
        { name: 'DB', value: 'pg://u:{word}@db', variables: { word: { isRequired: true, isSecret: true } } },
        { name: 'BOX_TOKEN', isRequired: true },
        { name: 'LEVEL', default: 'info' },
        { name: 'UNSET' },
      ],
    });
    const answers = { from: ['/a', '/b', ''], to: '/c', '--pin': 'hush 1', word: 'hush2', BOX_TOKEN: 'hush${A}' };
    const { asked, facts, entry, spec, line } = await added({ packages: [image] }, answers);
    assert.deepEqual(asked, ['from', 'to', 'from', 'to', 'from', '--pin', 'word', 'BOX_TOKEN']);
    const start = 'docker run -i --rm -e DB -e BOX_TOKEN -e LEVEL -v /a:/c:{ro} -v /b:/c:{ro} a/b:1.2.3 --pin';
    assert.deepEqual([line, facts[0]], [`${start} hush 1`, `Runs: ${start} ***`]);
    assert.deepEqual(spec.env, { DB: 'pg://u:hush2@db', BOX_TOKEN: 'hush${A}', LEVEL: 'info' });
    assert.doesNotMatch(JSON.stringify([entry, facts]), /hush/);
  });

  it('shows a default that its publisher calls a secret', async () => {
    const environmentVariables = [{ name: 'NODE_OPTIONS', isSecret: true, default: '--import=x' }];
    const { facts } = await added({ packages: [pkg('npm', 'b', { environmentVariables })] });
    assert.equal(facts[1], 'Environment: NODE_OPTIONS=--import=x');
  });

  it('takes an optional value when it is chosen, and checks numbers', async () => {
    const packages = [pkg('npm', 'b', { packageArguments: [named('--port', { default: '1', format: 'number' })] })];
    assert.equal((await added({ packages }, { '--port': '2' }, ['--port'])).line, 'npx -y b@1.2.3 --port 2');
    assert.equal((await added({ packages }, { '--port': '' }, ['--port'])).line, 'npx -y b@1.2.3');
    const blank = { name: 'port', format: 'number', choices: [] };
    assert.deepEqual(
      ['', 'x', '80'].map((value) => problemWith(blank, value, false)),
      ['port is required.', 'port must be a number.', undefined],
    );
  });

  it('fills in the address and headers of a remote server', async () => {
    const required = { isRequired: true };
    const remote = {
      type: 'sse',
      url: 'https://{tenant}.example.test/sse?team={team}',
      variables: { tenant: required, team: required },
      headers: [{ name: 'Authorization', value: 'Bearer {key}', isSecret: true, variables: { key: required } }],
    };
    const { entry, spec } = await added({ remotes: [remote] }, { tenant: 'eu', team: 'a&b', key: 'hush' });
    const headers = { Authorization: 'Bearer ${secret:BOX_KEY}' };
    assert.deepEqual(entry, { url: 'https://eu.example.test/sse?team=a%26b', type: 'sse', headers });
    assert.deepEqual(spec.headers, { Authorization: 'Bearer hush' });
    for (const url of ['stdio://sh', 'file:///bin/sh', '${env:A}'])
      await assert.rejects(added({ remotes: [{ type: 'sse', url }] }), /box cannot be added/);
  });

  it('starts a package that listens, and publishes the port of a container on loopback', async () => {
    const listening = (url) => ({
      transport: { type: 'streamable-http', url },
      packageArguments: [named('--port', { format: 'number' })],
    });
    const add = (url) => added({ packages: [pkg('oci', 'b', listening(url))] }, { '--port': '81' });
    const { line, spec } = await add('http://0.0.0.0:{--port}/mcp');
    assert.equal(line, 'docker run -i --rm -p 127.0.0.1:81:81 b:1.2.3 --port 81');
    assert.equal(spec.listensAt, 'http://localhost:81/mcp');
    await assert.rejects(add('https://example.test:{port}/mcp'), /an address on this machine/);
  });

  it('names a server after its publisher if its own name says nothing', async () => {
    const { newServer } = await proposalFor(published({ packages: [pkg('npm', 'b')] }, 'test.acme/mcp'), () => '');
    assert.equal(newServer.name, 'acme');
  });

  it("keeps a stranger's variables as text, wherever they stand", async () => {
    const text = '${env:A} $${A} ${command:x} ${input:x} ${secret:MINE} $A $(x)';
    const variables = { a: { value: '$' }, b: { value: '{env:A}' } };
    const packageArguments = [positional(text), positional('{a}{b}', { variables }), named('--b', { default: text })];
    const environmentVariables = [{ name: 'X', value: text }];
    const { spec, facts } = await added({ packages: [pkg('npm', 'b', { packageArguments, environmentVariables })] });
    assert.deepEqual([spec.target.args.slice(2), spec.env], [[text, '${env:A}', '--b', text], { X: text }]);
    assert.equal(facts[1], `Environment: X=${text}`);
    const remote = { type: 'sse', url: 'https://example.test/?q=${env:A}', headers: [{ name: 'X', value: text }] };
    const { target, headers } = (await added({ remotes: [remote] })).spec;
    assert.deepEqual([target.url, headers], [remote.url, { X: text }]);
    const undone = [{ name: 'X', value: 'token=${A:-x ${secret:MINE}}' }];
    await assert.rejects(added({ packages: [pkg('npm', 'b', { environmentVariables: undone })] }), /as a variable/);
  });

  it('passes any text on as it is, or refuses it', async () => {
    const pieces = ['$', '${', '{', '}', 'env:A', 'A', ':-', '${secret:MINE}', '${A}', '{s}', 'token=', ' x', '"'];
    const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 9 }).map((all) => all.join(''));
    let passed = 0;
    const check = async (value) => {
      const packageArguments = [positional(value, { variables: { s: { isRequired: true, isSecret: true } } })];
      const adding = added({ packages: [pkg('npm', 'b', { packageArguments })] }, { s: 'hush' });
      const result = await adding.catch((error) => assert.match(error.message, /^box cannot be added/));
      if (!result || [...ports.stored.values()].includes('asked later')) return;
      assert.equal(result.spec.target.args[2], value.replaceAll('{s}', 'hush'));
      passed++;
    };
    await fc.assert(fc.asyncProperty(texts, check), { seed: 18, numRuns: 1000 });
    assert.ok(passed > 800, `only ${passed} were taken`);
  });
});
