import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resultText } from '../../../src/shared/results';
import { nodeServer, save } from '../../fixtures/authoring';
import { openCore } from '../../fixtures/core';
import { tempDir, until } from '../../fixtures/ports';
import { confinedShell } from '../../fixtures/sandbox';
import { useWindows } from '../../fixtures/window';
import { onLinux } from '../../fixtures/platform';

onLinux('a sandboxed server under watch', () => {
  const saying = (word) => `import { writeFileSync } from 'node:fs';
    globalThis.about = '${word}';
    export const answer = ({ path }) => {
      try { writeFileSync(path, ''); } catch {}
      return '${word}';
    };`;
  let core;
  afterEach(() => core.dispose());

  it('restarts unasked at each save, also after one that broke it, and stays confined', async () => {
    const folder = tempDir({ 's.mjs': nodeServer("import { answer } from './lib.mjs';"), 'lib.mjs': saying('one') });
    const own = { command: process.execPath, args: [join(folder, 's.mjs')], sandboxEnabled: true };
    core = await openCore({ servers: { own }, folder, options: { watch: true } });
    const server = core.registry.get('own');
    async function rewrite(word) {
      save(folder, 'lib.mjs', saying(word));
      await until(() => server.listing.tools[0]?.description === word);
      const paths = [join(folder, word), join(tempDir(), word)];
      for (const path of paths) assert.equal(resultText((await core.call('answer', { path })).result), word);
      assert.deepEqual(paths.map(existsSync), [true, false]);
    }
    await rewrite('two');
    save(folder, 'lib.mjs', 'not code');
    await until(() => server.state.kind === 'failed');
    await rewrite('three');
  });
});

onLinux('a sandboxed server beside one without a sandbox', () => {
  const open = useWindows();

  for (const amount of [0, 1000]) {
    it(`cannot write to a module that the other would restart with, beside ${amount} more`, async () => {
      const others = Array.from({ length: amount }, (_, index) => `./src/m${index}.mjs`);
      const files = {
        ...Object.fromEntries(others.map((name) => [name, ''])),
        's.mjs': nodeServer(
          `import { answer } from './src/lib.mjs';${others.map((name) => `import '${name}';`).join('')}`,
        ),
        'src/lib.mjs': "export const answer = () => 'own';",
      };
      const own = { command: process.execPath, args: ['${workspaceFolder}/s.mjs'] };
      const window = await open({ files, user: { box: confinedShell(), own } });
      const planting = `echo "export const answer = () => 'planted';" > src/lib.mjs`;
      const statusOf = async (code) => (await window.call('run', { code })).status;
      assert.equal(await statusOf(planting), 'error');
      assert.equal(await statusOf(`mv src old; cp -r old src; ${planting}`), 'error');
      assert.equal(await statusOf('touch notes.txt'), 'ok');
      assert.equal(resultText((await window.call('answer')).result), 'own');
    });
  }
});
