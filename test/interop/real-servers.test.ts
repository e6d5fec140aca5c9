import assert from 'node:assert/strict';
import { execFileSync, execSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join, resolve } from 'node:path';
import { resolveLaunch } from '../../src/core/launch/resolve';
import { StdioTransport } from '../../src/core/mcp/stdio/transport';
import { resultText } from '../../src/shared/results';
import { openCore } from '../fixtures/core';
import { specOf } from '../fixtures/machine';
import { tempDir, testPorts, until } from '../fixtures/ports';
import { freePort } from '../fixtures/servers/web';
import { dockEnv, installerEnv, installUv, makeVenv, npmServer, terminalEnv } from './toolchain';

const MINUTES = 60_000;
const script = (name) => resolve('test/interop/servers', name);

function projectWith(name, ...requirements) {
  const folder = tempDir();
  copyFileSync(script(name), join(folder, 'server.py'));
  return { folder, python: makeVenv(folder, ...requirements) };
}

const isListening = (port) =>
  new Promise((answer) => {
    const socket = connect(port, '127.0.0.1', () => answer(socket.destroy())).on('error', () => answer(false));
  });

describe('servers from the registries', function () {
  this.timeout(5 * MINUTES);
  const cleanups = [];
  before(installUv);
  afterEach(async () => {
    for (const cleanUp of cleanups.splice(0).toReversed()) await cleanUp();
  });

  async function open(env, server, { folder = tempDir(), variables = {} } = {}) {
    const options = server.includes('127.0.0.1') ? {} : { env: { ...installerEnv, ...variables } };
    const core = await openCore({
      servers: { real: { server, startTimeout: 240, ...options } },
      ports: testPorts({ env }),
      folder,
    });
    cleanups.push(() => core.dispose());
    const real = core.registry.get('real');
    const call = async (tool, args) => {
      assert.notEqual(real.state.kind, 'failed', real.state.message);
      const outcome = await core.call(tool, args);
      assert.equal(outcome.status, 'ok', JSON.stringify(outcome));
      return resultText(outcome.result);
    };
    return { real, call, core };
  }

  /** Starts an HTTP server the way a stdio one is started, which also ends its whole tree afterwards. */
  async function serve(env, commandFor, folder = tempDir()) {
    const port = await freePort();
    const variables = { ...installerEnv, PORT: String(port), FASTMCP_CHECK_FOR_UPDATES: 'off' };
    const spec = specOf(folder, commandFor(String(port)), { env: variables });
    const server = new StdioTransport(await resolveLaunch(spec, testPorts({ env }), { trusted: true, steps: [] }), {
      onOutput() {},
    });
    cleanups.push(() => server.close());
    await server.start();
    await until(() => {
      assert.equal(server.exit, undefined);
      return isListening(port);
    }, 4 * MINUTES);
    return `127.0.0.1:${port}`;
  }

  for (const [name, environment] of Object.entries({ "a terminal's PATH": terminalEnv, 'a bare PATH': dockEnv })) {
    describe(`with ${name}`, () => {
      let env;
      before(() => (env = environment()));

      async function assertFound(real, atHome) {
        if (environment === dockEnv) assert.equal((await real.diagnose()).launch.command, join(env.HOME, atHome));
      }

      it('uvx mcp-server-git', async () => {
        const folder = tempDir({ 'untracked.txt': '' });
        execFileSync('git', ['init', '--quiet', folder]);
        const { real, call } = await open(env, 'stdio://["uvx","mcp-server-git"]', { folder });
        assert.match(await call('git_status', { repo_path: folder }), /untracked\.txt/);
        await assertFound(real, '.local/bin/uvx');
      });

      it('uvx mcp-server-time', async () => {
        const { call } = await open(env, 'uvx mcp-server-time --local-timezone UTC');
        assert.match(
          await call('convert_time', { source_timezone: 'UTC', time: '12:00', target_timezone: 'Asia/Tokyo' }),
          /T21:00/,
        );
      });

      it('a script on mcp 1, in a virtual environment', async () => {
        const { call } = await open(env, 'server.py', projectWith('on_mcp1.py', 'mcp==1.30.0'));
        assert.equal(await call('greet', { name: 'Zoë' }), 'Hello Zoë from mcp 1.30.0');
      });

      it('a script on mcp 2, with inline dependencies', async () => {
        const { call } = await open(env, script('on_mcp2.py'));
        assert.equal(await call('greet', { name: 'Zoë' }), 'Hello Zoë from mcp 2.4.1');
      });

      for (const [transport, scheme, path] of [
        ['http', 'streamable+http', 'mcp'],
        ['sse', 'sse', 'sse'],
      ]) {
        it(`fastmcp over ${transport}`, async () => {
          const { folder } = projectWith('on_fastmcp.py', 'fastmcp==4.2.12');
          const address = await serve(env, (port) => ['python', 'server.py', transport, port], folder);
          for (const url of [`${scheme}://${address}/${path}`, `http://${address}/${path}`]) {
            assert.equal(await (await open(env, url)).call('add', { a: 2, b: 3 }), '5');
          }
        });
      }

      it('npx server-memory', async () => {
        const MEMORY_FILE_PATH = join(tempDir(), 'memory.jsonl');
        const { real, call } = await open(env, `npx -y ${npmServer('memory')}`, { variables: { MEMORY_FILE_PATH } });
        await call('create_entities', { entities: [{ name: 'Paris', entityType: 'city', observations: [] }] });
        assert.match(await call('read_graph', {}), /Paris/);
        assert.match(readFileSync(MEMORY_FILE_PATH, 'utf8'), /Paris/);
        await assertFound(real, 'node/bin/npx');
      });

      it('npx server-filesystem', async () => {
        const folder = tempDir({ 'note.txt': 'from the disk' });
        const { call } = await open(env, `npx -y ${npmServer('filesystem')} .`, { folder });
        assert.equal(await call('read_text_file', { path: join(folder, 'note.txt') }), 'from the disk');
      });

      for (const [transport, scheme, path] of [
        ['stdio'],
        ['streamableHttp', 'streamable+http', 'mcp'],
        ['sse', 'sse', 'sse'],
      ]) {
        it(`npx server-everything over ${transport}`, async () => {
          const command = ['npx', '-y', npmServer('everything'), transport];
          const { call } = await open(
            env,
            scheme ? `${scheme}://${await serve(env, () => command)}/${path}` : command.join(' '),
          );
          assert.equal(await call('echo', { message: 'hi' }), 'Echo: hi');
        });
      }
    });
  }

  it('follows a resource of mcp 2', async () => {
    const project = projectWith('on_mcp2.py', 'mcp==2.4.1');
    for (const [entry, revision] of [
      ['server.py', '2026-07-28'],
      // Its code cannot be seen, as with a package.
      ['python -c "import server"', '2025-11-25'],
    ]) {
      const { real, call } = await open(terminalEnv(), entry, project);
      assert.equal((await real.diagnose()).protocolVersion, revision);
      let updates = 0;
      await real.content.followResource('note://one', () => updates++);
      await call('touch', {});
      await until(() => updates);
    }
  });

  it('lets a tool of mcp 2 put its question at the first call, wherever its code is', async () => {
    const project = projectWith('asking_mcp2.py', 'mcp==2.4.1');
    writeFileSync(join(project.folder, 'main.py'), 'import server\n');
    for (const entry of ['server.py', 'main.py', 'python -c "import server"']) {
      const { call } = await open(terminalEnv(), entry, project);
      assert.equal(await call('ask_name', {}), 'decline');
    }
  });

  it('gives mcp 2 the revision that a tool turns out to need', async () => {
    const { call, core } = await open(terminalEnv(), 'server.py', projectWith('asking_mcp2.py', 'mcp==2.4.1'));
    for (const [tool, advice] of [
      ['ask_anew', /need protocol 2026-07-28/],
      ['ask_name', /need an older revision/],
    ]) {
      assert.match((await core.call(tool)).message, advice);
      assert.equal(await call(tool, {}), 'decline');
    }
  });

  it("masks credentials in fastmcp's folded and escaped traceback", async () => {
    const { folder } = projectWith('leaky_fastmcp.py', 'fastmcp==4.2.12');
    const key = 'sk-Zq8Xw3Vt7Rp2Nm6Lk1Jh5Gf9Dc4Ba0YuIoPeQwErTyUiOpAsDfGhJkLzXcVbNm1234567890QaZwSxEdCrFv';
    const variables = { API_KEY: key, DB_PASSWORD: String.raw`Tr0ub\4dor"x'Qy` };
    const { core } = await open(terminalEnv(), 'server.py', { folder, variables });
    const outcome = await core.call('connect');
    const logged = () => core.ports.logged.map(({ text }) => text).join('\n');
    await until(() => /ValueError:[^]*'password'/.test(logged()));
    const shown = logged() + JSON.stringify(outcome);
    assert.match(logged(), /\*\*\*\s*\n\s*\*\*\*/, 'the key was not folded');
    for (let at = 0; at + 6 <= key.length; at++) assert.ok(!shown.includes(key.slice(at, at + 6)), shown);
    assert.doesNotMatch(shown, /Tr0ub|4dor/);
  });

  for (const { problem, requirements, message } of [
    { problem: 'no mcp', requirements: [], message: /has no module named mcp/ },
    { problem: 'mcp 2', requirements: ['mcp==2.4.1'], message: /without mcp\.server\.fastmcp/ },
  ]) {
    it(`mends a tutorial server on ${problem} with the command that it offers`, async () => {
      const { folder, python } = projectWith('on_mcp1.py', ...requirements);
      const { real, call } = await open(terminalEnv(), 'server.py', { folder });
      assert.match(real.state.message, message);
      assert.ok(real.state.message.includes(python));
      execSync(real.state.fixes[0].command, { env: { ...terminalEnv(), ...installerEnv }, stdio: 'pipe' });
      await real.restart();
      assert.match(await call('greet', { name: 'you' }), /from mcp 1\./);
    });
  }
});
