import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, testPorts, until } from '../../fixtures/ports';
import { isRunning } from '../../fixtures/processes';
import { call, journaled, useRegistries } from '../../fixtures/registry';
import { confinedShell } from '../../fixtures/sandbox';
import { toolbox } from '../../fixtures/servers/toolbox';

describe('two windows on one folder', () => {
  const open = useRegistries();

  async function openTwo(servers, options = {}) {
    const one = await open(servers, options);
    return [one, await open(servers, { ...options, ports: one.ports, folder: one.folder })];
  }

  it('share a Stop from the next call on, and the Start that lifts it', async () => {
    const { entry, seen } = journaled();
    const [one, two] = await openTwo({ box: entry });
    await call(two.server, 'count');
    await one.server.stop();
    await assert.rejects(call(two.server, 'count'), /is stopped/);
    assert.equal(two.server.state.kind, 'stopped');
    await until(() => !seen().pids.some(isRunning));
    await one.server.start();
    assert.equal(await call(two.server, 'echo', { text: 'hi' }), 'hi');
  });

  const occasions = {
    'an edit of its entry': ({ configure }, entry) => configure({ box: { ...entry, env: { X: '1' } } }),
    'a likely call': ({ server }) => server.warm(),
    'a possible call': ({ server }) => server.wake(),
    'a refresh': ({ server }) => server.refresh(),
    'the focus': ({ registry }) => registry.catchUp(),
  };
  for (const [occasion, act] of Object.entries(occasions)) {
    it(`start no server that the other has stopped, on ${occasion}`, async () => {
      const { entry, seen } = journaled();
      const [one, two] = await openTwo({ box: entry }, { later: occasion.includes('edit') ? [] : ['box'] });
      await one.server.stop();
      const starts = seen().pids.length;
      await act(two, entry);
      assert.deepEqual([two.server.state.kind, seen().pids.length], ['stopped', starts]);
    });
  }

  it('keep a Stop that the disk refused', async () => {
    const ports = testPorts({ storageDir: tempDir({ stopped: 'not a folder' }) });
    const { server, registry } = await open({ box: toolbox() }, { ports });
    await server.stop();
    registry.catchUp();
    await assert.rejects(call(server, 'count'), /is stopped/);
  });

  it('share a sandbox from the next call on', async function () {
    if (process.platform === 'win32') this.skip();
    const [one, two] = await openTwo({ box: confinedShell({ sandboxEnabled: false }) });
    const outside = tempDir();
    const touch = (name) => call(two.server, 'run', { code: `touch ${join(outside, name)}` }).catch(() => {});
    await touch('before');
    await one.registry.setSandbox(one.server, { isOn: true });
    await touch('after');
    assert.deepEqual([existsSync(join(outside, 'before')), existsSync(join(outside, 'after'))], [true, false]);
  });

  it('share a review, together with its sandbox', async () => {
    const [one, two] = await openTwo({ box: toolbox() }, { scope: 'workspace', later: ['box'] });
    const specs = [one.server.spec];
    const accepted = (await one.registry.review(specs)).accept(specs);
    while (two.server.state.kind === 'unaccepted') {
      await new Promise(setImmediate);
      two.registry.catchUp();
    }
    assert.deepEqual(two.server.spec.ownSandbox, { isOn: true });
    await accepted;
  });

  it('redraw nothing on the focus when nothing has changed', async () => {
    const { registry, server } = await open({ box: toolbox() }, { later: ['box'] });
    await registry.setSandbox(server, { isOn: true });
    registry.onChange(() => assert.fail('It told of a change.'));
    registry.catchUp();
  });
});
