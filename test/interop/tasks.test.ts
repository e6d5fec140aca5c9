import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CLOSING } from '../../src/core/tasks';
import { resultText } from '../../src/shared/results';
import { openCore } from '../fixtures/core';
import { tempDir, until } from '../fixtures/ports';
import { freePort } from '../fixtures/servers/web';
import { installUv, makeVenv } from './toolchain';

const SCRIPT = resolve('test/interop/servers/tasks_fastmcp.py');
const textOf = (outcome) => outcome.message ?? resultText(outcome.result);

describe("fastmcp's tasks", function () {
  this.timeout(300_000);
  let python;
  let http;
  let url;
  const cores = [];
  async function open(entry) {
    cores.push(await openCore({ servers: { bakery: entry } }));
    return cores.at(-1);
  }
  before(async () => {
    installUv();
    python = makeVenv(tempDir(), 'fastmcp[tasks]==4.2.10');
    const port = await freePort();
    url = `http://127.0.0.1:${port}/mcp`;
    http = spawn(python, [SCRIPT, String(port)], { stdio: 'ignore' });
    await until(() => fetch(url).catch(() => false), 120_000);
  });
  after(async () => {
    await Promise.all(cores.map((core) => core.dispose()));
    http?.kill();
  });

  for (const transport of ['stdio', 'HTTP']) {
    it(`run over ${transport}, required or optional, with their status and questions`, async () => {
      const { call } = await open(transport === 'stdio' ? { command: python, args: [SCRIPT] } : url);
      const shown = [];
      const onProgress = ({ message }) => shown.push(message);
      assert.equal(textOf(await call('bake', { seconds: 2 }, { onProgress })), 'Baked');
      assert.ok(shown.includes('Task: In the oven'), shown.join());
      assert.equal((await call('add', { a: 2, b: 3 })).result.structuredContent.result, 5);
      const elicit = async () => ({ action: 'accept', content: { name: 'Ada' } });
      assert.equal(textOf(await call('greet', {}, { elicit })), 'Hello, Ada');
    });
  }

  it('run at the second call where a script also asks in the older way', async () => {
    const ask =
      '@server.tool\nasync def ask(ctx: Context) -> str:\n    return (await ctx.elicit("Who?", str)).action\n\n\n';
    const folder = tempDir({ 'server.py': readFileSync(SCRIPT, 'utf8').replace('if len(sys.argv)', `${ask}$&`) });
    const { call } = await open({ command: python, args: [join(folder, 'server.py')] });
    assert.equal(textOf(await call('ask')), 'decline');
    assert.match(textOf(await call('bake', { seconds: 0 })), /need protocol 2026-07-28[^]*only as a task/);
    assert.equal(textOf(await call('bake', { seconds: 0 })), 'Baked');
  });

  for (const [how, reason, ending] of [
    ['outlive a window that closes', CLOSING, /^Baked$/],
    ['are cancelled by a stop', undefined, /cancelled on bakery/],
  ]) {
    it(String(how), async () => {
      const first = await open(url);
      const stop = new AbortController();
      let task;
      const calling = first.call('bake', { seconds: 5 }, { signal: stop.signal, onTask: (begun) => (task = begun) });
      await until(() => task);
      stop.abort(reason);
      await Promise.all([calling, first.dispose()]);
      assert.match(textOf(await (await open(url)).call('bake', {}, { task })), ending);
    });
  }
});
