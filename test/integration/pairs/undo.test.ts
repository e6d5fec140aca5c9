import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resultText } from '../../../src/shared/results';
import { nodeServer, save } from '../../fixtures/authoring';
import { running } from '../../fixtures/changes';
import { calling, statuses } from '../../fixtures/chat';
import { changedByTurn, scripting, undo, UPHEAVALS } from '../../fixtures/pairs';
import { tempDir, until } from '../../fixtures/ports';
import { confinedShell } from '../../fixtures/sandbox';
import { startTaskServer } from '../../fixtures/servers/tasks';
import { useWindows } from '../../fixtures/window';

const onLinux = process.platform === 'linux' ? it : it.skip;
const saying = (word) => `import { writeFileSync } from 'node:fs';
  export const answer = ({ path, text }) => (path && writeFileSync(path, text), '${word}');`;

describe('undo', () => {
  const open = useWindows();

  for (const [name, upheave] of Object.entries(UPHEAVALS)) {
    for (const sandboxEnabled of [false, true]) {
      const server = sandboxEnabled ? 'a sandboxed server' : 'a server';
      (sandboxEnabled ? onLinux : it)(`takes ${server} back to the code that it rewrote, after ${name}`, async () => {
        const files = { 's.mjs': nodeServer("import { answer } from './lib.mjs';"), 'lib.mjs': saying('old') };
        const folder = tempDir(files);
        const args = [join(folder, 's.mjs')];
        const entry = { command: process.execPath, args, approvalMode: 'never_require', sandboxEnabled };
        const window = await open({ folder, user: { own: entry } });
        const rewrite = JSON.stringify({ path: join(folder, 'lib.mjs'), text: saying('new') });
        await window.ask(scripting(`return [await tools.answer(${rewrite}), await tools.answer({})].join()`));
        assert.match(window.lastResult(), /^old,new/);
        await upheave(window, entry);
        assert.deepEqual(await changedByTurn(window.chat), [['modified lib.mjs']]);
        await undo(window.chat);
        assert.equal(resultText((await window.call('answer')).result), 'old');
        const path = join(tempDir(), 'outside');
        await window.call('answer', { path, text: '' });
        assert.equal(existsSync(path), !sandboxEnabled);
      });
    }
  }

  onLinux("does not take a sandbox's placeholders for changes when its server ends during a call", async () => {
    const window = await open({ user: { box: confinedShell({ approvalMode: 'never_require' }) } });
    const turn = window.ask(running('touch a; sleep 30'));
    await until(() => existsSync(join(window.folder, 'a')));
    await window.registry.get('box').stop();
    await turn;
    await window.chat.changes.catchUp();
    assert.deepEqual(await changedByTurn(window.chat), [['added a']]);
  });

  describe('after a task', () => {
    let server;
    beforeEach(async () => (server = await startTaskServer('2026-07-28')));
    afterEach(() => server.close());

    async function begin() {
      const window = await open({ user: { jobs: { url: server.url, approvalMode: 'never_require' } } });
      const turn = window.ask(calling(['render', { path: join(window.folder, 'film') }]));
      return { window, turn, task: await server.task() };
    }

    it('reverts what its call names, and asks about what else changed while it ran', async () => {
      const { window, turn, task } = await begin();
      for (const name of ['film', 'pulled']) save(window.folder, name, name);
      await assert.rejects(undo(window.chat), /still working/);
      task.finish('Rendered');
      await turn;
      const { restored, kept } = await undo(window.chat);
      assert.deepEqual([restored, kept.map(({ label }) => label)], [['film'], ['pulled']]);
      assert.match(kept[0].reason, /task/);
    });

    it('reverts what it wrote before a reload and after it', async () => {
      const { window, task } = await begin();
      save(window.folder, 'film', 'half');
      await window.reload();
      const polls = server.count('tasks/get');
      const collected = window.chat.collectTasks();
      await until(() => server.count('tasks/get') > polls + 1);
      for (const name of ['film', 'credits']) save(window.folder, name, 'whole');
      task.finish('Rendered');
      await collected;
      assert.deepEqual(statuses(window.chat), ['ok']);
      const { restored, kept } = await undo(window.chat);
      assert.deepEqual([restored, kept.map(({ label }) => label)], [['film'], ['credits']]);
    });

    it('asks about the file that it names if that changed while no window was open, and lists no other', async () => {
      const { window, task } = await begin();
      await window.dispose();
      for (const name of ['film', 'pulled']) save(window.folder, name, name);
      task.finish('Rendered');
      await window.reload();
      await window.chat.collectTasks();
      assert.deepEqual(await changedByTurn(window.chat), [['added film']]);
      assert.match((await undo(window.chat)).kept[0].reason, /while no window/);
    });

    it('does not take later edits for those of a call that the server answered with an error', async () => {
      const { window, turn, task } = await begin();
      task.fail('Out of film');
      await turn;
      save(window.folder, 'mine', '');
      await window.chat.changes.catchUp();
      assert.deepEqual(await changedByTurn(window.chat), [[]]);
    });
  });
});
