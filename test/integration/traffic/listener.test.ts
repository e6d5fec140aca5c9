import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { until } from '../../fixtures/ports';
import { call, useRegistries } from '../../fixtures/registry';
import { freePort } from '../../fixtures/servers/web';

describe('the process behind "listensAt"', () => {
  const open = useRegistries();

  it('has its output in the traffic, and says why it ended', async () => {
    const port = await freePort();
    const args = [resolve('test/fixtures/servers/listener.mjs'), '--port', String(port)];
    const { server } = await open([{ command: process.execPath, args, listensAt: `http://127.0.0.1:${port}/mcp` }]);
    await until(() => server.traffic.entries.some(({ kind, text }) => kind === 'stdout' && text.includes('ready')));
    process.kill(JSON.parse(await call(server, 'whoami')).pid, 'SIGKILL');
    await until(() => server.state.kind !== 'running');
    assert.match(server.state.message, /was ended by SIGKILL/);
  });
});
