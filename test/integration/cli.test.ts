import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { cliIn } from '../fixtures/cli';
import { startModelEndpoint } from '../fixtures/model-endpoint';
import { tempDir, until } from '../fixtures/ports';
import { readJournal, toolbox, TOOLBOX } from '../fixtures/servers/toolbox';

describe('the command line', () => {
  let journal;
  const box = (...flags) => toolbox('--journal', journal, ...flags);
  beforeEach(() => (journal = join(tempDir(), 'journal')));

  it("starts none of a workspace's servers without --trust", async () => {
    const { run } = cliIn({ box: box() });
    const { code, stderr } = await run(['call', 'count']);
    assert.equal(code, 2);
    assert.match(stderr, /pass --trust/);
    assert.deepEqual(readJournal(journal).pids, []);
  });

  it('lists tools beside a failed server, and a second time from the cache', async () => {
    const { run } = cliIn({ box: box('--only', 'echo'), bad: toolbox('--exit-on-start', 'no database') });
    for (const state of ['running', 'idle']) {
      const { stdout, code } = await run(['tools', '--trust', '--json']);
      const { servers, tools } = JSON.parse(stdout);
      assert.deepEqual(tools, [{ server: 'box', name: 'echo', alias: 'echo' }]);
      assert.equal(servers.find(({ name }) => name === 'box').state, state);
      assert.match(servers.find(({ name }) => name === 'bad').error, /no database/);
      assert.equal(code, 1);
    }
    assert.equal(readJournal(journal).pids.length, 1);
  });

  it('prints a large result whole, and reads arguments from standard input', async () => {
    const { run } = cliIn([]);
    const { stdout, code } = await run(['call', 'big', '-', '--server', TOOLBOX], { input: '{"bytes": 5000000}' });
    assert.deepEqual([stdout.length, code], [5_000_001, 0]);
  });

  for (const [args, code, message] of [
    [['call', 'fail'], 1, /It went wrong/],
    [['call', 'crash'], 1, /code 3/],
    [['call', 'echo', '{}'], 2, /text is required/],
    [['call', 'echo', '{text'], 2, /not valid JSON/],
    [['call', 'echos'], 2, /Did you mean echo/],
    [['call'], 2, /Too few arguments/],
    [['tools', '--wrong'], 2, /Unknown option '--wrong'/],
    [['tools', '--workspace', 'nowhere'], 2, /not a folder/],
    [['tools', '--server', 'stream+http://127.0.0.1/mcp'], 2, /streamable\+http/],
    [['search', 'x', '--limit', '0'], 2, /whole number/],
    [['ask', 'Hi'], 2, /model/i],
  ])
    it(`exits with ${code} for ${args.join(' ')}`, async () => {
      const result = await cliIn([box()]).run([...args, '--trust']);
      assert.match(result.stdout + result.stderr, message);
      assert.equal(result.code, code);
    });

  it('prints one list of tools for each search', async () => {
    const { stdout } = await cliIn({ box: box() }).run([
      'search',
      'save a note',
      'zebra',
      '--limit',
      '1',
      '--json',
      '--trust',
    ]);
    assert.deepEqual(JSON.parse(stdout), [[{ server: 'box', name: 'write' }], []]);
  });

  it('shows how a server resolves and why it fails', async () => {
    const { stdout, code } = await cliIn({ bad: toolbox('--exit-on-start', 'no database') }).run(['doctor', '--trust']);
    assert.ok(stdout.includes(process.execPath) && stdout.includes('no database'), stdout);
    assert.equal(code, 1);
  });

  it('denies calls without a terminal, and runs them with --yes', async () => {
    const { run } = cliIn({ box: box() });
    for (const [flags, answer] of [
      [[], /^The user denied/],
      [['--yes'], /^saved note 1\n$/],
    ]) {
      const endpoint = await startModelEndpoint([
        { calls: [{ name: 'write', arguments: { text: 'x' } }] },
        ({ last }) => last.text,
      ]);
      const { stdout, stderr, code } = await run([
        'ask',
        'Save x',
        '--trust',
        '--model',
        'scripted',
        '--base-url',
        endpoint.url,
        ...flags,
      ]);
      await endpoint.close();
      assert.match(stdout, answer);
      assert.match(stderr, /write \{"text":"x"\}/);
      assert.deepEqual([code, endpoint.rejected], [0, []]);
    }
    assert.equal(readJournal(journal).calls.length, 1);
  });

  it('exits with 1 when the model refuses the key', async () => {
    const endpoint = await startModelEndpoint(['Hi'], { key: 'right' });
    const { stderr, code } = await cliIn([]).run(['ask', 'Hi'], {
      env: { ...endpoint.env, OPENAI_API_KEY: 'wrong-key' },
    });
    await endpoint.close();
    assert.match(stderr, /key/);
    assert.equal(code, 1);
  });

  it('ends its servers on Ctrl+C', async function () {
    if (process.platform === 'win32') this.skip();
    const child = cliIn([box()]).start(['call', 'sleep', '{"ms": 60000}', '--trust']);
    await until(() => readJournal(journal).calls.length > 0);
    child.kill('SIGINT');
    assert.deepEqual(await once(child, 'exit'), [130, null]);
    assert.throws(() => process.kill(readJournal(journal).pids[0], 0), /ESRCH/);
  });
});
