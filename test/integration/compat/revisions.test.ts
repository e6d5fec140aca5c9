import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, until } from '../../fixtures/ports';
import { call, toolNames, useRegistries } from '../../fixtures/registry';

const SERVER = join(__dirname, '../../fixtures/servers/revisions.mjs');

describe('the revision over stdio', () => {
  const open = useRegistries();

  /** `python` is what a Python file among its sources holds. */
  async function start(kind, python = '') {
    const folder = tempDir({ kind, 'one.mjs': readFileSync(SERVER, 'utf8'), 'tools.py': python });
    const [KIND, script] = [join(folder, 'kind'), join(folder, 'one.mjs')];
    const { server, ports } = await open({
      one: { command: process.execPath, args: [script], watch: [join(folder, 'tools.py')], env: { KIND } },
    });
    const starts = () => ports.logged.filter(({ text }) => text.includes(script)).length;
    const outcome = async () => [await call(server, 'revision'), starts()];
    return { server, outcome, folder, become: (other) => writeFileSync(KIND, other) };
  }

  for (const [kind, revision] of [
    ['old', '2025-11-25'],
    ['silent', '2025-11-25'],
    ['2025-06-18', '2025-06-18'],
    ['2024-11-05', '2024-11-05'],
  ]) {
    it(`starts an older server (${kind}) once`, async () => {
      assert.deepEqual(await (await start(kind)).outcome(), [revision, 1]);
    });
  }

  it('gives the first refusal when no revision is taken', async () => {
    assert.match((await start('1999-01-01')).server.state.message, /Invalid params/);
  });

  it('starts a server with tasks again for the newest, remembers that, and forgets it after a downgrade', async () => {
    const { server, outcome, become } = await start('tasks');
    assert.deepEqual(await outcome(), ['2026-07-28', 2]);
    await server.restart();
    assert.deepEqual(await outcome(), ['2026-07-28', 3]);
    become('old');
    await server.restart();
    assert.deepEqual(await outcome(), ['2025-11-25', 5]);
    await server.restart();
    assert.deepEqual(await outcome(), ['2025-11-25', 6]);
  });

  it('keeps the older revision for a server of both kinds, so that its first question is put', async () => {
    const { server, outcome } = await start('both');
    assert.equal(await call(server, 'ask'), '2025-11-25');
    assert.deepEqual(await outcome(), ['2025-11-25', 1]);
  });

  it('gives the newest to code that asks nothing, until it gains a question', async () => {
    const { outcome, folder } = await start('both', 'server = MCPServer("one")');
    assert.deepEqual(await outcome(), ['2026-07-28', 2]);
    writeFileSync(join(folder, 'tools.py'), 'server = MCPServer("one")\nawait ctx.elicit("Who?")');
    assert.deepEqual(await outcome(), ['2025-11-25', 3]);
  });

  it('finds the changes that such a server does not report', async () => {
    const { server } = await start('both');
    let updates = 0;
    await server.content.followResource('tools://', () => updates++);
    await call(server, 'revision');
    await call(server, 'grow');
    assert.ok(toolNames(server).includes('grown'));
    await until(() => updates);
  });

  for (const { kind, tool, refusal, revision, starts } of [
    { kind: 'tasks', tool: 'ask', refusal: /older revision[^]*no back-channel/, revision: '2025-11-25', starts: 4 },
    {
      kind: 'both',
      tool: 'ask_anew',
      refusal: /need protocol 2026[^]*invalid result/,
      revision: '2026-07-28',
      starts: 3,
    },
  ]) {
    it(`keeps to ${revision} once a tool has needed it, without repeating the call`, async () => {
      const { server, outcome } = await start(kind);
      await assert.rejects(call(server, tool), refusal);
      assert.equal(await call(server, tool), revision);
      await server.restart();
      assert.deepEqual(await outcome(), [revision, starts]);
    });
  }

  it('remembers the revision through a start that fails', async () => {
    const { server, become } = await start('both');
    await assert.rejects(call(server, 'ask_anew'));
    become('1999-01-01');
    await server.restart();
    assert.equal(server.state.kind, 'failed');
    become('both');
    await server.restart();
    assert.equal(await call(server, 'ask_anew'), '2026-07-28');
  });
});
