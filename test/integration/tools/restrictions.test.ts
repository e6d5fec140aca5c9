// A restriction holds until the user lifts it, whatever else is renamed, added or reloaded.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsApproval } from '../../../src/core/tools/approval/policy';
import { pathToFileURL } from 'node:url';
import { resultText } from '../../../src/shared/results';
import { calling, statuses } from '../../fixtures/chat';
import { testPorts, tempDir, until } from '../../fixtures/ports';
import { journaled } from '../../fixtures/registry';
import { toolbox } from '../../fixtures/servers/toolbox';
import { filesystem, useWindows } from '../../fixtures/window';

const small = (label, ...flags) => toolbox('--only', 'echo,write', '--label', label, ...flags);

describe('the folders of a server', () => {
  const open = useWindows();
  const files = { 'docs/a.md': 'A', 'other/b.md': 'B', 'private.txt': 'Private' };

  it('stay those that the filesystem server is given, inside the workspace or outside', async () => {
    const outside = tempDir({ 'c.md': 'C' });
    const window = await open({ user: { files: filesystem('docs', outside) }, files });
    const read = (path) => ['read_text_file', { path }];
    const paths = [join(window.folder, 'docs/a.md'), join(outside, 'c.md'), join(window.folder, 'private.txt')];
    await until(() => window.ports.logged.some(({ text }) => /\bRoots\b|from MCP roots/.test(text)));
    await window.ask(calling(...paths.map(read)));
    assert.deepEqual(statuses(window.chat), ['ok', 'ok', 'error']);
  });

  const cases = [
    ['names none', {}, ['.']],
    ['names a file', { args: ['private.txt'] }, ['.']],
    ['names the workspace', { args: ['${workspaceFolder}'] }, ['.']],
    ['names a folder', { args: ['docs'] }, 'none'],
    ['names folders in an option', { args: ['--dirs=docs,other'] }, 'none'],
    ['names a folder that is not there yet', { args: ['x', './later'] }, 'none'],
    ['names a folder in a variable', { env: { ALLOWED_DIRS: 'docs' } }, 'none'],
    ['sets "roots"', { args: ['docs'], roots: ['${workspaceFolder}/other'] }, ['other']],
    ['sets "roots" to false', { roots: false }, 'none'],
    ['sets "roots" to an empty list', { roots: [] }, 'none'],
  ];
  for (const [name, { args = [], ...options }, expected] of cases) {
    it(`are offered as ${String(expected)} when its entry ${name}`, async () => {
      const window = await open({ user: { box: { ...toolbox('--roots', ...args), ...options } }, files });
      const { roots } = JSON.parse(resultText((await window.call('roots')).result));
      const uriOf = (path) => pathToFileURL(join(window.folder, path)).href;
      assert.deepEqual(roots?.map(({ uri }) => uri) ?? 'none', expected === 'none' ? 'none' : expected.map(uriOf));
    });
  }
});

describe('a restriction', () => {
  const open = useWindows();

  it('that asks for a sandbox which cannot be had keeps its server from starting, with the reason', async function () {
    if (process.platform === 'darwin') this.skip();
    const { entry, seen } = journaled();
    const servers = {
      on: { ...entry, sandboxEnabled: true },
      rules: { ...entry, env: { A: '1' }, sandbox: { network: { allowedDomains: [] } } },
      off: { ...toolbox(), sandboxEnabled: false, sandbox: {} },
    };
    // Linux lacks its programs then, and Windows has none.
    const ports = testPorts({ env: { ...process.env, PATH: '/nowhere' } });
    const window = await open({ ports, files: { '.vscode/mcp.json': { servers } } });
    await window.acceptAll();
    await window.registry.get('on').start();
    assert.deepEqual([window.states(), seen().pids], [{ on: 'failed', rules: 'failed', off: 'running' }, []]);
    assert.match(window.registry.get('on').state.message, /not started, since .*sandbox/);
  });

  it('takes wildcards in every list of tools, and reports a name that matches none', async () => {
    const entry = {
      ...toolbox('--only', '', '--add', 'write_file,write_db,read_file,read_db,a.b,other'),
      allowedTools: ['*_*', 'a.*'],
      blockedTools: ['write_*', 'a?b', 'box_other'],
      approvalMode: { never_require: ['r*_d*b', 'raed_file'] },
    };
    const window = await open({ user: { box: entry } });
    const { catalog, registry } = window;
    const grants = await window.grants();
    assert.deepEqual(
      catalog.all.map((tool) => [tool.tool.name, needsApproval(tool, grants)]),
      [
        ['read_file', true],
        ['read_db', false],
        ['a.b', true],
      ],
    );
    assert.deepEqual(catalog.warningsOf(registry.get('box')), [
      '"a?b" in blockedTools matches no tool: write "a.b".',
      '"box_other" in blockedTools matches no tool: write "other".',
      '"raed_file" in never_require matches no tool: write "read_file".',
    ]);
  });

  it("on one chat holds through a reload before its first message, namesakes, a rename and the server's new tools", async () => {
    const window = await open({ user: { a: small('A') } });
    window.chat.chooseTools(window.catalog.offered, []);
    await window.reload();
    await window.update({ user: { a: small('A'), b: small('B') } });
    assert.deepEqual(await window.offered(), ['b_echo', 'b_write']);
    await window.update({ user: { c: small('A'), b: { ...small('B'), disabled: true } } });
    await window.update({ user: { c: small('A', '--add', 'new') } });
    await window.reload();
    assert.deepEqual(await window.offered(), []);
    window.chat.chooseTools(window.catalog.offered, [window.catalog.find('echo')]);
    assert.deepEqual(await window.offered(), ['echo']);
  });

  it('on one chat outlives a choice that is made while its server is stopped', async () => {
    const window = await open({ user: { a: small('A'), b: small('B') } });
    const choose = (...aliases) =>
      window.chat.chooseTools(
        window.catalog.offered,
        aliases.map((alias) => window.catalog.find(alias)),
      );
    choose('a_echo', 'b_echo');
    await window.registry.get('a').stop();
    choose('b_echo', 'b_write');
    await window.registry.get('a').start();
    assert.deepEqual(await window.offered(), ['a_echo', 'b_echo', 'b_write']);
  });

  it('by a switch follows a rename, also one made while no window was open, and spares a new server of the old name', async () => {
    const window = await open({ user: { a: small('A') } });
    await window.catalog.switch(window.registry.get('a'), [window.catalog.find('write').tool], false);
    await window.update({ user: { b: small('A') } });
    assert.deepEqual(await window.offered(), ['echo']);
    await window.registry.dispose();
    await window.update({ user: { c: { ...small('A'), env: { X: '1' } }, a: small('other') } });
    await window.reload();
    assert.deepEqual(await window.offered(), ['c_echo', 'a_echo', 'a_write']);
  });

  it('by a switch binds another open window, and is not undone by its switches', async () => {
    const one = await open({ user: { a: small('A') } });
    const two = await open({ user: { a: small('A') }, ports: one.ports, folder: one.folder });
    const switchOff = ({ catalog, registry }, alias) =>
      catalog.switch(registry.get('a'), [catalog.find(alias).tool], false);
    assert.deepEqual(await two.offered(), ['echo', 'write']);
    await switchOff(one, 'echo');
    await switchOff(two, 'write');
    await (await one.grants()).allowAlways(one.catalog.find('write'));
    await one.ask(calling(['write', {}]));
    assert.match(one.lastResult(), /switched off/);
    assert.deepEqual([await one.offered(), await two.offered()], [[], []]);
  });

  it('by Stop holds through edits, a rename, a typo, trust, a diagnosis and a reload, until Start', async () => {
    const { entry, seen } = journaled();
    const window = await open({ user: { a: entry } });
    await window.registry.get('a').stop();
    const edited = { ...entry, env: { X: '1' } };
    for (const user of [{ a: edited }, { b: edited }, { b: { ...edited, disabled: true } }, {}, { b: edited }])
      await window.update({ user });
    for (const trusted of [false, true]) {
      window.place.trusted = trusted;
      await window.reload();
    }
    assert.deepEqual([window.states(), seen().pids.length], [{ b: 'stopped' }, 1]);
    await window.registry.get('b').diagnose();
    assert.deepEqual(window.states(), { b: 'stopped' });
    await window.registry.get('b').start();
    await window.reload();
    assert.equal((await window.call('count')).status, 'ok');
  });

  it('by Stop outlives what a window with other servers stores about the same folder', async () => {
    const one = await open({ user: { a: small('A') } });
    const two = await open({ user: { a: small('A'), b: small('B') }, ports: one.ports, folder: one.folder });
    await two.registry.get('b').stop();
    await two.update({ user: { a: small('A'), renamed: small('B') } });
    await two.reload();
    await one.update({ user: { c: small('A') } });
    await one.registry.dispose();
    await two.reload();
    assert.equal(two.states().renamed, 'stopped');
  });

  it('by Stop outlives a diagnosis that fails', async () => {
    const { registry } = await open({ user: { a: toolbox('--exit-on-start', 'no database') } });
    await registry.get('a').stop();
    assert.match((await registry.get('a').diagnose()).failure.message, /no database/);
    assert.equal(registry.get('a').state.kind, 'stopped');
  });

  it('is not needed to keep a server as it is while its namesake comes and goes', async () => {
    const [one, two] = [journaled(), journaled()];
    const window = await open({ workspace: [one.entry, two.entry] });
    await window.acceptAll();
    const { name } = window.registry.servers[1].spec;
    await window.update({ workspace: [two.entry] });
    assert.deepEqual([window.states(), two.seen().pids.length], [{ [name]: 'running' }, 1]);
    await window.reload();
    assert.deepEqual([window.states(), window.registry.get('toolbox').spec.name], [{ [name]: 'idle' }, name]);
  });

  it('holds for the window when nothing can be stored', async () => {
    const window = await open({ user: { a: small('A'), b: small('B') } });
    for (const folder of ['switches', 'stopped']) writeFileSync(join(window.ports.storageDir, folder), 'in the way');
    await assert.rejects(window.catalog.switch(window.registry.get('a'), 'all', false));
    await window.registry.get('b').stop();
    await window.update({ user: { c: small('A'), d: small('B') } });
    assert.deepEqual([await window.offered(), window.states().d], [[], 'stopped']);
  });
});
