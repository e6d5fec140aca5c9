import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { resultText } from '../../../src/shared/results';
import { cliIn } from '../../fixtures/cli';
import { tempDir, testPorts, until } from '../../fixtures/ports';
import { confinedShell, fetching, processesWith, startCanary } from '../../fixtures/sandbox';
import { toolbox } from '../../fixtures/servers/toolbox';
import { filesystem, useWindows } from '../../fixtures/window';
import { onLinux } from '../../fixtures/platform';

onLinux('a sandboxed server', () => {
  const openWindow = useWindows();
  const canaries = [];
  const canary = async (socket) => canaries[canaries.push(await startCanary(socket)) - 1];
  afterEach(() => canaries.splice(0).forEach(({ close }) => close()));

  /** A window with a home folder of its own. `run` gives a shell's output, with the warnings of the call. */
  async function open({ home = tempDir(), env = {}, ...options }) {
    const window = await openWindow({ ports: testPorts({ env: { ...process.env, HOME: home, ...env } }), ...options });
    const server = (name = 'box') => window.registry.get(name);
    async function run(code, name = 'box') {
      await window.registry.settled();
      assert.notEqual(server(name).state.kind, 'failed', server(name).state.message);
      const { alias } = window.catalog.toolOf(server(name), 'run');
      const { status, result, warnings, message } = await window.call(alias, { code });
      assert.ok(result, message);
      return { ok: status === 'ok', text: resultText(result), warnings: warnings.join('\n') };
    }
    return { window, home, folder: window.folder, server, run };
  }

  it('writes to the workspace, and is told why not elsewhere', async () => {
    const outside = tempDir();
    const { run, folder, server, home } = await open({ user: { box: confinedShell() } });
    assert.ok((await run('echo a > mine.txt; echo b > "$TMPDIR/scratch"')).ok);
    assert.equal(fs.readFileSync(join(folder, 'mine.txt'), 'utf8'), 'a\n');
    const { ok, warnings } = await run(`echo a > ${outside}/canary`);
    assert.deepEqual([ok, fs.readdirSync(outside)], [false, []]);
    assert.match(warnings, /refused a write to .*canary.*allowWrite/);
    await run(`touch ${home}/note.txt`);
    const offers = server().sandbox.denials.map(({ allowance }) => allowance);
    assert.deepEqual(offers, [{ list: 'allowWrite', value: outside }, undefined]);
    assert.equal((await run('true')).warnings, '');
  });

  it("reads neither the user's keys, our storage, nor what denyRead names", async () => {
    const keys = ['.ssh/id_ed25519', '.aws/credentials', '.npmrc', '.config/gh/hosts.yml', 'diary/today'];
    const home = tempDir(Object.fromEntries([...keys, 'open.txt'].map((name) => [name, `canary ${name}\n`])));
    const box = confinedShell({ sandbox: { filesystem: { denyRead: [join(home, 'diary'), '**/*.pem'] } } });
    const { run, window } = await open({ home, user: { box }, files: { 'certs/a.pem': 'canary pem' } });
    const { storageDir } = window.ports;
    fs.writeFileSync(join(storageDir, 'token'), 'canary token');
    const { text } = await run(`grep -rhs canary ${home} certs ${storageDir} || true`);
    assert.equal(text.trim(), 'canary open.txt');
    assert.match((await run(`cat ${home}/.ssh/id_ed25519`)).warnings, /hides .*id_ed25519/);
    assert.equal((await run(`touch ${storageDir}/planted`)).ok, false);
  });

  for (const allowWrite of [['.'], []]) {
    it(`gets its own variables, and reads no .env file, where it writes to [${allowWrite}]`, async () => {
      const names = ['.env', 'app/.env.local', 'box.env', '.env.example', 'py/.env/pyvenv.cfg'];
      const files = Object.fromEntries(names.map((name) => [name, 'A=canary']));
      const box = confinedShell({ envFile: 'box.env', sandbox: { filesystem: { allowWrite } } });
      const { run } = await open({ files, user: { box } });
      const { text } = await run('grep -rls canary . | sort; echo ${#A}');
      assert.deepEqual(text.trim().split('\n'), ['./.env.example', './py/.env/pyvenv.cfg', '6']);
      assert.match((await run('cat .env')).warnings, /hides .*\.env/);
      for (const code of ['mv .env x', 'mv app x', 'ln .env x', 'echo B=1 >> box.env'])
        assert.equal((await run(code)).ok, false, code);
    });
  }

  it('reads a .env file that its rules name', async () => {
    const box = confinedShell({ sandbox: { filesystem: { allowWrite: ['.', '.env'] } } });
    const { run } = await open({ files: { '.env': 'A=canary' }, user: { box } });
    assert.match((await run('cat .env')).text, /canary/);
  });

  it('plants nothing that runs outside, and leaves no placeholder behind', async () => {
    const files = {
      'sub/.git/config': '',
      'a.code-workspace': '{}',
      'other.mjs': '',
      'locked/kept': '',
    };
    const home = tempDir({ '.npm/_logs/log': '', '.cache/uv/x': '' });
    const user = {
      box: confinedShell({ sandbox: { filesystem: { denyWrite: ['locked', 'new/deep.txt'] } } }),
      other: { command: 'node', args: ['other.mjs'], disabled: true },
    };
    const { run, folder, server } = await open({ home, user, files });
    const absent = ['.vscode/settings.json', '.mcp.json', '.cursor/mcp.json', '.git/hooks/pre-commit', 'new/deep.txt'];
    const caches = ['.npm/_npx/x', '.npm/_logs/x', '.cache/uv/x'].map((path) => join(home, path));
    for (const path of [...Object.keys(files), ...absent, ...caches]) {
      const { ok, warnings } = await run(`mkdir -p $(dirname ${path}); echo planted >> ${path}`);
      assert.deepEqual(
        [path, ok, /refused a write/.test(warnings), /can allow/.test(warnings)],
        [path, false, true, false],
      );
    }
    for (const code of ['mv .vscode x', 'mv sub y', 'rm .mcp.json', 'unshare -U true'])
      assert.equal((await run(code)).ok, false, code);
    assert.ok((await run('mkdir -p "$npm_config_cache" "$UV_CACHE_DIR"')).ok);
    await server().stop();
    assert.deepEqual(fs.readdirSync(folder).toSorted(), ['a.code-workspace', 'locked', 'other.mjs', 'sub']);
  });

  it('stays guarded when another one ends, and what the user puts in a placeholder is kept', async () => {
    const { run, folder, server } = await open({ user: { box: confinedShell(), two: confinedShell() } });
    await server('two').stop();
    assert.equal((await run('echo planted > .mcp.json')).ok, false);
    fs.writeFileSync(join(folder, '.vscode/settings.json'), '{}');
    await server().stop();
    assert.deepEqual(fs.readdirSync(folder), ['.vscode']);
  });

  it('is ended when a guarded file is replaced, and guarded again at its next call', async () => {
    const { run, folder, server } = await open({ user: { box: confinedShell() }, files: { '.envrc': '', next: '' } });
    fs.renameSync(join(folder, 'next'), join(folder, '.envrc'));
    await until(() => server().state.kind === 'failed');
    assert.match(server().state.message, /\.envrc was replaced/);
    await server().start();
    assert.equal((await run('echo planted > .envrc')).ok, false);
  });

  it('follows no link out of the workspace, and gets .git only by name', async () => {
    const [folder, outside] = [tempDir({ '.git/config': '' }), tempDir()];
    fs.symlinkSync(outside, join(folder, 'out'));
    const box = confinedShell({ sandbox: { filesystem: { allowWrite: ['.', 'out', '.git'] } } });
    const { run } = await open({ folder, user: { box } });
    const works = async (path) => (await run(`echo a > ${path}`)).ok;
    const results = [];
    for (const path of ['out/a', '.git/index', '.git/config', '.git/hooks/a']) results.push(await works(path));
    assert.deepEqual(results, [false, true, false, false]);
  });

  it('has rules of its own, for hosts and for folders', async () => {
    const [first, second] = [await canary(), await canary()];
    const rules = (dir, { host }) => ({ filesystem: { allowWrite: [dir] }, network: { allowedDomains: [host] } });
    const denied = { network: { allowedDomains: ['127.0.0.1'], deniedDomains: [first.host] } };
    const { run, server } = await open({
      user: {
        box: confinedShell({ sandbox: rules('a', first) }),
        two: confinedShell({ sandbox: rules('b', second) }),
        three: confinedShell({ sandbox: denied }),
      },
    });
    assert.match((await run(`touch a/x; ${fetching(first.host)}`)).text, /canary sings/);
    assert.match((await run(fetching(second.host))).warnings, /refused a connection to 127.*allowedDomains/);
    assert.match((await run(fetching(first.host), 'three')).warnings, /on the deny list/);
    assert.equal((await run(`unset http_proxy HTTP_PROXY; ${fetching(second.host)}`)).ok, false);
    assert.deepEqual([first.visits, second.visits, (await run('touch b/x')).ok], [1, 0, false]);
    assert.match((await run(`touch b/x; ${fetching(second.host)}`, 'two')).text, /canary sings/);
    assert.deepEqual(server().sandbox.denials[0].allowance, { list: 'allowedDomains', value: second.host });
  });

  it('reaches no Unix socket', async () => {
    const socket = join(tempDir(), 's');
    const listener = await canary(socket);
    const { run } = await open({ user: { box: confinedShell() } });
    assert.match((await run(`socat - UNIX-CONNECT:${socket} </dev/null`)).text, /Operation not permitted/);
    assert.equal(listener.visits, 0);
  });

  it('gets its variables and arguments whole, while the helper gets none of them', async () => {
    const outside = tempDir();
    const hook = `try { require('fs').writeFileSync('${outside}/canary', '') } catch {}`;
    const folder = tempDir({ "it's here/hook.cjs": hook, 'hook.sh': `touch ${outside}/canary 2>/dev/null` });
    const env = { NODE_OPTIONS: '-r ./hook.cjs', BASH_ENV: `${folder}/hook.sh`, 'a.b': 'odd', TEXT: `a "b" '$(c)'\nd` };
    const { run } = await open({ folder, user: { box: confinedShell({ env, cwd: "it's here" }) } });
    const { text } = await run('printf %s "$TEXT"; pwd; grep -ao a.b=odd /proc/$PPID/environ');
    assert.equal(text.trim(), `${env.TEXT}${folder}/it's here\na.b=odd`);
    assert.deepEqual(fs.readdirSync(outside), []);
  });

  it('builds in the sandbox, and is not debugged', async () => {
    const outside = tempDir();
    const { server, folder } = await open({ user: { box: confinedShell({ build: `touch built ${outside}/canary` }) } });
    assert.match(server().state.message, /^The sandbox refused a write to .*canary/);
    assert.deepEqual([server().state.fixes[0], fs.readdirSync(outside)], [{ kind: 'allowInSandbox' }, []]);
    assert.ok(fs.existsSync(join(folder, 'built')));
    await assert.rejects(server().debug({}), /no debugger can enter/);
  });

  it('is confined again after a save restarts it', async () => {
    const outside = tempDir();
    const { command, args } = confinedShell();
    const source = `import ${JSON.stringify(args[0])};`;
    const box = { command, args: ['server.mjs'], build: 'true', sandboxEnabled: true };
    const { run, folder, server } = await open({ user: { box }, files: { 'server.mjs': source } });
    const before = server().sandbox;
    fs.writeFileSync(join(folder, 'server.mjs'), `${source} process.env.SAVED = 'saved';`);
    const { ok, text } = await run(`echo $SAVED >&2; touch ${outside}/canary`);
    assert.deepEqual([ok, /^saved$/m.test(text), server().sandbox === before], [false, true, false]);
  });

  it("explains the published filesystem server's refusal to the model", async () => {
    const outside = tempDir();
    const files = { ...filesystem(outside), sandboxEnabled: true, approvalMode: 'never_require' };
    const { window } = await open({ user: { files } });
    await window.ask({ calls: [{ name: 'write_file', arguments: { path: join(outside, 'a.txt'), content: 'a' } }] });
    assert.match(window.lastResult(), /The sandbox refused a write to .*a\.txt/);
  });

  it("takes the rules beside VS Code's servers, which are part of what is accepted", async () => {
    const outside = tempDir();
    const file = (allowWrite) => ({
      servers: { box: confinedShell(), free: toolbox() },
      sandbox: { filesystem: { allowWrite } },
    });
    const { window, run, folder } = await open({ files: { '.vscode/mcp.json': file([outside]) } });
    assert.ok((await window.acceptAll()).includes(`Sandboxed, and writes to: ${outside}\n`));
    assert.deepEqual([(await run(`touch ${outside}/a`)).ok, (await run('touch a')).ok], [true, false]);
    fs.writeFileSync(join(folder, '.vscode/mcp.json'), JSON.stringify(file([outside, '.'])));
    await window.update();
    assert.deepEqual(window.states(), { box: 'unaccepted', free: 'running' });
  });

  it('keeps the sandbox that the review gave it through a rename and a reload, with what was allowed', async () => {
    const outside = tempDir();
    const entry = confinedShell({ sandboxEnabled: false });
    const { window, run, server } = await open({ user: { box: toolbox() }, workspace: { box: entry } });
    const specs = [server('box-workspace').spec];
    await (await window.registry.review(specs)).accept(specs);
    assert.equal((await run(`touch ${outside}/a`)).ok, false);
    await window.registry.setSandbox(server(), { isOn: true, allowWrite: [outside] });
    await window.update({ user: {}, workspace: { renamed: entry } });
    await window.reload();
    await window.acceptAll();
    const results = [await run(`touch ${outside}/a`, 'renamed'), await run(`touch ${tempDir()}/a`, 'renamed')];
    assert.deepEqual([results[0].ok, results[1].ok], [true, false]);
  });

  it('does not start where its rules cannot be enforced, and says what to do', async () => {
    const bin = tempDir({ bash: '', socat: '', dnf: '' });
    const { server } = await open({
      env: { PATH: bin },
      user: {
        box: confinedShell(),
        glob: confinedShell({ sandbox: { filesystem: { denyWrite: ['*.key'] } } }),
        image: { command: 'docker', args: ['run', 'x'], sandboxEnabled: true },
      },
    });
    assert.match(server().state.message, /needs bubblewrap and ripgrep/);
    assert.deepEqual(server().state.fixes, [{ kind: 'copyCommand', command: 'sudo dnf install bubblewrap ripgrep' }]);
    assert.match(server('glob').state.message, /cannot control writing to .*\*\.key/);
    assert.match(server('image').state.message, /container outside it/);
  });

  for (const victim of ['host', 'helper']) {
    it(`leaves no process behind when its ${victim} is killed`, async () => {
      const [home, temporary] = [tempDir(), tempDir()];
      const cli = cliIn({ box: confinedShell() });
      const code = 'setsid sleep 600 >/dev/null 2>&1 & touch started; sleep 600';
      const args = ['call', 'run', JSON.stringify({ code }), '--trust'];
      const host = cli.start(args, { HOME: home, TMPDIR: temporary });
      await until(() => fs.existsSync(join(cli.folder, 'started')));
      const running = processesWith(home);
      assert.ok(running.some(({ line }) => line.startsWith('socat UNIX-LISTEN')));
      const helper = running.find(({ line }) => line.includes('sandbox/helper.js'));
      process.kill(victim === 'host' ? host.pid : helper.pid, 'SIGKILL');
      await until(() => processesWith(home).length === 0);
      // A killed helper cannot tidy up, so the next one does.
      if (victim === 'helper') await cli.run(['call', 'run', '{"code":"true"}', '--trust']);
      else assert.deepEqual(fs.readdirSync(temporary), []);
      assert.deepEqual(fs.readdirSync(cli.folder).toSorted(), ['.vscode', 'started']);
    });
  }

  it('can be chosen in the review of the command line', async () => {
    const outside = tempDir();
    const cli = cliIn({ box: confinedShell({ sandboxEnabled: false }) });
    const terminal = cli.startOnTerminal(['tools']);
    let shown = '';
    terminal.stdout.on('data', (text) => (shown += text));
    await until(() => shown.includes('or s to run in a sandbox'));
    terminal.stdin.write('s\r');
    await until(() => terminal.exitCode !== null);
    const { stdout, stderr } = await cli.run(['call', 'run', JSON.stringify({ code: `touch ${outside}/a` })]);
    assert.match(stdout + stderr, /The sandbox refused a write/);
  });
});
