import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { everything } from '../editor/workbench.mjs';
import { cliIn } from '../fixtures/cli';
import { journaled } from '../fixtures/registry';
import { startModelEndpoint } from '../fixtures/model/endpoint';
import { tempDir, until } from '../fixtures/ports';
import { readJournal, toolbox, TOOLBOX } from '../fixtures/servers/toolbox';
import { closeWebServers, webServer } from '../fixtures/servers/web';

describe('the command line', () => {
  let journal;
  const box = (...flags) => toolbox('--journal', journal, ...flags);
  beforeEach(() => (journal = join(tempDir(), 'journal')));
  afterEach(closeWebServers);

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
      const inputSchema = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
      const annotations = { readOnlyHint: true, openWorldHint: false };
      assert.deepEqual(tools, [
        { server: 'box', name: 'echo', alias: 'echo', description: 'Returns the text.', inputSchema, annotations },
      ]);
      assert.equal(servers.find(({ name }) => name === 'box').state, state);
      assert.match(servers.find(({ name }) => name === 'bad').error, /no database/);
      assert.equal(code, 1);
    }
    assert.equal(readJournal(journal).pids.length, 1);
  });

  it('diagnoses one server, and neither starts the others nor fails for them', async () => {
    const { run } = cliIn({ good: toolbox(), other: box(), broken: { args: ['no command'] } });
    const { stdout, code } = await run(['doctor', 'good', '--trust', '--json']);
    assert.deepEqual([JSON.parse(stdout).servers.map(({ name }) => name), code], [['good'], 0]);
    assert.deepEqual(readJournal(journal).pids, []);
    assert.equal((await run(['doctor', 'broken', '--trust'])).code, 2);
  });

  it('lists resources and prompts, and reads from the server that has the URI', async () => {
    const board = { command: process.execPath, args: [join(TOOLBOX, '../noticeboard.mjs'), 'notice.txt'] };
    const cli = cliIn({ everything, a: board, b: board, box: box() }, { 'notice.txt': 'Closed today' });
    const run = (...args) => cli.run([...args, '--trust']);
    const { resources } = JSON.parse((await run('resources', '--json')).stdout);
    assert.deepEqual(
      resources.filter(({ uri }) => uri === 'board://notice').map(({ server }) => server),
      ['a', 'b'],
    );
    assert.match((await run('prompts')).stdout, /^everything: \d+ prompts\n.*  args-prompt\(city, state\?\)/s);
    assert.match((await run('read', 'demo://resource/dynamic/blob/2')).stdout, /^Resource 2: /);
    const ambiguous = await run('read', 'board://notice');
    assert.deepEqual([ambiguous.code, /Several servers.*a, b/.test(ambiguous.stderr)], [2, true]);
    assert.equal((await run('read', 'board://notice', 'b')).stdout, 'Closed today\n');
    assert.equal((await run('read', 'board://other', 'b')).code, 1);
  }).timeout(60_000);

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
    [['call', 'count', '{"id": 9007199254740993}'], 2, /column 8.*too large to send exactly/],
    [['call', 'big', '{"bytes": 68000000}'], 1, /^The server sent a message of 65 MB/],
    [['call', 'count', '-'], 2, /arguments are empty/],
    [['call', 'echos'], 2, /Did you mean echo/],
    [['doctor', 'nobody'], 2, /No server is named "nobody"/],
    [['read', 'a://b'], 2, /offers resources/],
    [['call'], 2, /Too few arguments/],
    [['tools', '--wrong'], 2, /Unknown option '--wrong'/],
    [['tools', '--workspace', 'nowhere'], 2, /not a folder/],
    [['tools', '--workspace', '.vscode/settings.json/x'], 2, /not a folder/],
    [['tools', '--server', 'stream+http://127.0.0.1/mcp'], 2, /streamable\+http/],
    [['search', 'x', '--limit', '0'], 2, /whole number/],
    [['ask', 'Hi'], 2, /model/i],
  ])
    it(`exits with ${code} for ${args.join(' ')}`, async () => {
      const result = await cliIn([box()]).run([...args, '--trust']);
      assert.match(result.stdout + result.stderr, message);
      assert.equal(result.code, code);
    });

  it('says why a tool that exists is not offered', async () => {
    for (const [options, message] of [
      [{ blockedTools: ['count'] }, /ruled out by .*blockedTools of "box"/],
      [{ disabled: true }, /"box": disabled/],
    ])
      assert.match((await cliIn({ box: { ...box(), ...options } }).run(['call', 'count', '--trust'])).stderr, message);
  });

  it('quotes a server that prints its last words to stdout, without its credential', async () => {
    const script = 'console.log(`Bad key ${process.env.API_KEY}`); process.exitCode = 1';
    const files = { 'bad.js': script };
    const { run } = cliIn({ bad: { server: 'bad.js', env: { API_KEY: 'marker-12345' } } }, files);
    for (const command of ['tools', 'doctor']) {
      const { stdout } = await run([command, '--trust']);
      assert.match(stdout, /last text on stdout: Bad key \*\*\*/);
      assert.doesNotMatch(stdout, /marker-12345/);
    }
  });

  it('does not list a remote server as ready once it is gone', async () => {
    const { origin } = await webServer();
    const { run } = cliIn([`${origin}/mcp`]);
    assert.equal((await run(['tools', '--trust'])).code, 0);
    closeWebServers();
    const { stdout, code } = await run(['tools', '--trust']);
    assert.match(stdout, /Nothing is listening/);
    assert.equal(code, 1);
  });

  it('calls a tool beside a server that never answers', async () => {
    const { run } = cliIn({ box: box(), mute: toolbox('--start-delay', '600000') });
    const { stdout, stderr, code } = await run(['call', 'count', '--trust']);
    assert.match(stderr, /Going on without mute/);
    assert.deepEqual([stdout, code], ['0\n', 0]);
  });

  it('waits for a slower server that shares the name', async () => {
    const [fast, slow] = [journaled('--add', 'drop_table'), journaled('--add', 'drop_table', '--start-delay', '9000')];
    const { run } = cliIn({ box: fast.entry, late: slow.entry });
    const { stderr, code } = await run(['call', 'drop_table', '--trust']);
    assert.match(stderr, /box_drop_table, late_drop_table/);
    assert.deepEqual([code, fast.seen().calls, slow.seen().calls], [2, [], []]);
  });

  it('waits for no other server when the call names its own', async () => {
    const { run } = cliIn({ box: { ...box(), blockedTools: ['wrte'] }, mute: toolbox('--start-delay', '600000') });
    const { stdout, stderr } = await run(['call', 'box/write', '--trust']);
    assert.equal(stdout, 'saved note 1\n');
    assert.match(stderr, /"wrte" in blockedTools matches no tool: write "write"/);
  });

  it('prints structured content that the text leaves out', async () => {
    const result = { content: [{ type: 'text', text: 'Found 2 invoices.' }], structuredContent: { ids: [7, 8] } };
    const { run } = cliIn({ box: toolbox('--tools', JSON.stringify([{ name: 'invoices', result }])) });
    assert.equal((await run(['call', 'invoices', '--trust'])).stdout, 'Found 2 invoices.\n{"ids":[7,8]}\n');
  });

  it('finds a tool that the cached list lacks', async () => {
    const file = join(tempDir({ 'tools.json': '[]' }), 'tools.json');
    const { run } = cliIn([box('--tools', file)]);
    await run(['tools', '--trust']);
    writeFileSync(file, JSON.stringify([{ name: 'fresh', inputSchema: { type: 'object' } }]));
    assert.equal((await run(['call', 'fresh', '--trust'])).stdout, 'toolbox fresh {}\n');
  });

  it('asks on a terminal for a secret that the first start needs, without showing it', async function () {
    if (process.platform !== 'linux') this.skip();
    const entry = { ...box('--only', 'echo'), env: { KEY: '${secret:BOX_KEY}' } };
    const child = cliIn({ box: entry }).startOnTerminal(['tools', '--trust']);
    const closed = once(child, 'close');
    let shown = '';
    child.stdout.on('data', (data) => (shown += data));
    await until(() => shown.includes('BOX_KEY'));
    child.stdin.write('typed-value\r');
    assert.deepEqual(await closed, [0, null]);
    assert.match(shown, /box: running, 1 tool/);
    assert.doesNotMatch(shown, /typed-value/);
  });

  for (const flags of [[], ['--trust']])
    it(`leaves the question about a ${flags.length > 0 ? 'secret' : 'server'} on Ctrl+C`, async function () {
      if (process.platform !== 'linux') this.skip();
      const child = cliIn({ box: { ...box(), env: { KEY: '${secret:BOX_KEY}' } } }).startOnTerminal([
        'tools',
        ...flags,
      ]);
      let shown = '';
      child.stdout.on('data', (data) => (shown += data));
      try {
        await until(() => /\[y\/N\]|needs the secret/.test(shown));
        child.stdin.write('\x03');
        await until(() => child.exitCode !== null);
      } finally {
        child.kill();
      }
      assert.equal(child.exitCode, 130);
      assert.deepEqual(readJournal(journal).pids, []);
    });

  it('lists what was allowed for good, and asks again once that is revoked', async function () {
    if (process.platform !== 'linux') this.skip();
    const { run, startOnTerminal } = cliIn({ box: box() });
    const turn = [{ calls: [{ name: 'write', arguments: { text: 'x' } }] }, ({ last }) => last.text];
    const endpoint = await startModelEndpoint([...turn, ...turn, ...turn]);
    const ask = ['ask', 'Save', '--trust', '--model', 'scripted', '--base-url', endpoint.url];
    try {
      const child = startOnTerminal(ask);
      let shown = '';
      child.stdout.on('data', (data) => (shown += data));
      await until(() => shown.includes('[a]lways'));
      child.stdin.write('a\r');
      await once(child, 'close');

      const [{ id, server, tool }] = JSON.parse((await run(['approvals', '--json'])).stdout).approvals;
      assert.deepEqual([server, tool], ['box', 'write']);
      assert.match((await run(['approvals'])).stdout, new RegExp(`^${id}  write on box, since .*\\n +.*toolbox`));
      assert.equal((await run(['revoke', id, 'mistyped'])).code, 2);
      assert.match((await run(ask)).stdout, /^saved note/);
      assert.equal((await run(['revoke', id])).stdout, 'Revoked write on box.\n');
      assert.match((await run(ask)).stdout, /^The user denied/);
    } finally {
      await endpoint.close();
    }
  });

  it("calls a tool of a server whose name starts with another's and a slash", async () => {
    const { run } = cliIn({ acme: toolbox('--only', 'count'), 'acme/box': box('--only', 'echo') });
    assert.equal((await run(['call', 'acme/box/echo', '{"text":"hi"}', '--trust'])).stdout, 'hi\n');
  });

  it('keeps an answer whole when the stream splits a character or a line end, and names a failed server', async () => {
    const text = 'a\r\n😀\n';
    const endpoint = await startModelEndpoint([{ text, pieceLength: 1 }]);
    const { run } = cliIn({ bad: toolbox('--exit-on-start', 'no database') });
    const { stdout, stderr } = await run(['ask', 'Hi', '--trust'], { env: endpoint.env });
    await endpoint.close();
    assert.equal(stdout, text);
    assert.match(stderr, /bad: .*no database/);
  });

  it('prints the whole MCP result with --json', async () => {
    const result = { content: [{ type: 'text', text: 'x' }], structuredContent: { n: 1 }, _meta: { trace: 'abc' } };
    const tools = JSON.stringify([{ name: 'rich', inputSchema: { type: 'object' }, result }]);
    const { stdout } = await cliIn([box('--tools', tools)]).run(['call', 'rich', '--json', '--trust']);
    assert.deepEqual(JSON.parse(stdout), result);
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

  it('stops waiting for standard input on Ctrl+C', async function () {
    if (process.platform === 'win32') this.skip();
    const child = cliIn([box()]).start(['call', 'count', '-', '--trust']);
    await until(() => readJournal(journal).pids.length > 0);
    child.kill('SIGINT');
    assert.deepEqual(await once(child, 'exit'), [130, null]);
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
