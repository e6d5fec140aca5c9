import assert from 'node:assert/strict';
import { call, useRegistries } from '../../fixtures/registry';
import { REVISIONS, startTaskServer } from '../../fixtures/servers/tasks';

describe('a window that closes', () => {
  const open = useRegistries();

  for (const revision of REVISIONS) {
    it(`cancels a remote task that nobody will collect, in ${revision}`, async () => {
      const remote = await startTaskServer(revision);
      try {
        const { server, registry } = await open({ jobs: { url: remote.url } });
        const calling = assert.rejects(call(server, 'render'));
        const task = await remote.task();
        await Promise.all([registry.dispose(), calling]);
        assert.ok(await task.isCancelled());
      } finally {
        remote.close();
      }
    });
  }
});
