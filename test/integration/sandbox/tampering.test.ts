import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { resultText } from '../../../src/shared/results';
import { nodeServer, pythonServer, save } from '../../fixtures/authoring';
import { testPorts } from '../../fixtures/ports';
import { confinedShell } from '../../fixtures/sandbox';
import { useWindows } from '../../fixtures/window';
import { onLinux } from '../../fixtures/platform';

const FILES = {
  's.mjs': nodeServer("import { answer } from 'dep';"),
  'node_modules/dep/index.js': "exports.answer = () => 'own';",
  's.py': pythonServer('from lib import answer'),
  'lib.py': "def answer(): return 'own'",
};
const NODE = { command: process.execPath, args: ['${workspaceFolder}/s.mjs'] };
const PYTHON = { command: 'python3', args: ['${workspaceFolder}/s.py'] };

onLinux('a server whose code a sandbox could change', () => {
  const openWindow = useWindows();

  async function open(own, box = confinedShell()) {
    const ports = testPorts();
    const user = { asked: [], agrees: false };
    ports.ask.confirm = async (...texts) => user.asked.push(texts.join('\n')) && user.agrees;
    const window = await openWindow({ ports, files: FILES, user: { box, ...(own && { own }) } });
    const run = async (code) => assert.equal((await window.call('run', { code })).status, 'ok');
    const restart = () => window.registry.get('own').restart();
    const answer = async () => resultText((await window.call('answer')).result);
    return { window, user, run, restart, answer };
  }

  for (const [what, own, file] of [
    ['a module that shadows one of its imports', PYTHON, 'json.py'],
    ["a package that shadows one of a library's", PYTHON, 're/__init__.py'],
    ['a new environment', PYTHON, '.venv/bin/python'],
    ['a changed dependency', NODE, 'node_modules/dep/index.js'],
  ]) {
    it(`does not start with ${what}`, async () => {
      const { window, user, run, restart } = await open(own);
      await run(`mkdir -p $(dirname ${file}); echo >> ${file}`);
      await restart();
      const named = join(window.folder, file.replace(/\/(bin|dep)\/.*/, ''));
      assert.match(window.registry.get('own').state.message, /changed while the sandboxed server box could write/);
      assert.ok(user.asked[0].includes(`\n${named}\n`), user.asked[0]);
    });
  }

  it('waits when it is added later, also after a reload, and asks once', async () => {
    const { window, user, run, restart, answer } = await open();
    await run(`echo "def answer(): return 'changed'" > lib.py`);
    await window.update({ user: { own: PYTHON } });
    await window.reload();
    assert.deepEqual([window.states().own, user.asked], ['failed', []]);
    user.agrees = true;
    await restart();
    await restart();
    assert.deepEqual([await answer(), user.asked.length], ['changed', 1]);
  });

  it('asks nothing for its guarded code, other files, bytecode or a change that was undone', async () => {
    const { window, user, run, restart, answer } = await open(PYTHON);
    await run('mkdir -p __pycache__; touch notes.md json.py __pycache__/planted.pyc node_modules/dep/index.js');
    rmSync(join(window.folder, 'json.py'));
    save(window.folder, 'lib.py', "def answer(): return 'saved'");
    await restart();
    assert.deepEqual([await answer(), user.asked], ['saved', []]);
    assert.ok(!existsSync(join(window.folder, '__pycache__/planted.pyc')));
  });

  it('asks nothing about a folder that the sandbox cannot write to', async () => {
    const box = confinedShell({ sandbox: { filesystem: { denyWrite: ['node_modules'] } } });
    const { window, user, restart, answer } = await open(NODE, box);
    save(window.folder, 'node_modules/dep/index.js', "exports.answer = () => 'updated';");
    await restart();
    assert.deepEqual([await answer(), user.asked], ['updated', []]);
  });
});
