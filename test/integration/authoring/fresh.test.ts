import assert from 'node:assert/strict';
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from '../../../src/core/config/sources/read';
import { connectionKey, definitionHash } from '../../../src/core/config/sameness';
import { nodeServer, pythonServer, save, startsIn } from '../../fixtures/authoring';
import { cliIn } from '../../fixtures/cli';
import { tempDir, until } from '../../fixtures/ports';
import { call, toolNames, useRegistries } from '../../fixtures/registry';
import { closeWebServers, webServer } from '../../fixtures/servers/web';

const says = (word) => `globalThis.about = '${word}'; export const answer = () => '${word}';`;
const twoFiles = () => ({ 's.mjs': nodeServer("import { answer } from './lib.mjs';"), 'lib.mjs': says('one') });
const about = (server) => server.listing.tools[0]?.description;

describe('a server whose code is in the workspace', () => {
  const open = useRegistries();
  afterEach(closeWebServers);

  it('answers with the saved module at once, with no watcher, and restarts for nothing else', async () => {
    const folder = tempDir(twoFiles());
    const { server, ports } = await open({ s: 's.mjs' }, { folder });
    for (const [name, text] of Object.entries({ 'data.json': '{}', 'other.mjs': '', 'lib.mjs': says('one') }))
      save(folder, name, text);
    assert.deepEqual([await call(server, 'answer'), startsIn(ports)], ['one', 1]);
    save(folder, 'lib.mjs', says('two'));
    assert.deepEqual(await Promise.all([call(server, 'answer'), call(server, 'answer')]), ['two', 'two']);
    assert.equal(startsIn(ports), 2);
    save(folder, 'lib.mjs', 'export const = ;');
    await assert.rejects(call(server, 'answer'), /SyntaxError/);
  });

  it("does not run Python's bytecode of a module that was saved within the same second", async () => {
    const module = (word) => `def answer(): return "${word}"`;
    const folder = tempDir({ 'app/__main__.py': pythonServer('from .lib import answer'), 'app/lib.py': module('one') });
    const inOneSecond = () => utimesSync(join(folder, 'app/lib.py'), 1e9, 1e9);
    inOneSecond();
    const { server } = await open({ s: 'python3 -m app' }, { folder });
    save(folder, 'app/lib.py', module('two'));
    inOneSecond();
    assert.equal(await call(server, 'answer'), 'two');
  });

  it('lets a call finish on the old code while the next waits for the new', async () => {
    const waits = `import { existsSync } from 'node:fs';
      export const answer = async () => { while (!existsSync('go')) await new Promise((r) => setTimeout(r, 10)); return 'old'; };`;
    const folder = tempDir({ ...twoFiles(), 'lib.mjs': waits });
    const { server } = await open({ s: 's.mjs' }, { folder });
    const first = call(server, 'answer');
    save(folder, 'lib.mjs', says('new'));
    const second = call(server, 'answer');
    setTimeout(() => save(folder, 'go', ''), 300);
    assert.deepEqual(await Promise.all([first, second]), ['old', 'new']);
  });

  it('takes a save during its start, and is not kept starting by a module that it writes itself', async () => {
    const saves = `import { writeFileSync } from 'node:fs'; writeFileSync('lib.mjs', ${JSON.stringify(says('two'))}); ${says('one')}`;
    const once = await open({ s: 's.mjs' }, { folder: tempDir({ ...twoFiles(), 'lib.mjs': saves }), later: ['s'] });
    assert.equal(await call(once.server, 'answer'), 'two');
    const writes = `import './made.mjs'; import { appendFileSync } from 'node:fs'; appendFileSync('made.mjs', ';'); ${says('one')}`;
    const { server, ports } = await open(
      { s: 's.mjs' },
      { folder: tempDir({ ...twoFiles(), 'lib.mjs': writes, 'made.mjs': '' }) },
    );
    assert.deepEqual([await call(server, 'answer'), startsIn(ports)], ['one', 3]);
  });

  it('follows a new import without a call, also one whose file comes later', async () => {
    const folder = tempDir(twoFiles());
    const { server } = await open({ s: 's.mjs' }, { folder, watch: true });
    save(folder, 'lib.mjs', "export * from './new/tools.mjs';");
    await until(() => server.state.kind === 'failed');
    save(folder, 'new/tools.mjs', says('two'));
    await until(() => about(server) === 'two');
    save(folder, 'new/tools.mjs', says('three'));
    await until(() => about(server) === 'three');
  });

  it('stays as it is with "watch": false, or once stopped', async () => {
    const folder = tempDir(twoFiles());
    const { registry } = await open(
      { fixed: { server: 's.mjs', watch: false }, stopped: 's.mjs -x' },
      { folder, watch: true },
    );
    await registry.get('stopped').stop();
    save(folder, 'lib.mjs', says('two'));
    assert.equal(await call(registry.get('fixed'), 'answer'), 'one');
    await assert.rejects(call(registry.get('stopped'), 'answer'), /is stopped/);
  });

  it('starts in a reopened window only if its code has changed', async () => {
    const folder = tempDir(twoFiles());
    const { registry, ports } = await open({ s: 's.mjs' }, { folder });
    await registry.dispose();
    save(folder, 'other.mjs', '');
    save(folder, 's.mjs', twoFiles()['s.mjs']);
    await open({ s: 's.mjs' }, { folder, ports });
    assert.equal(startsIn(ports), 1);
    save(folder, 'lib.mjs', says('two'));
    assert.equal(about((await open({ s: 's.mjs' }, { folder, ports })).server), 'two');
  });

  it('has its new tools listed on the command line', async () => {
    const { folder, run } = cliIn({ s: 's.mjs' }, twoFiles());
    assert.match((await run(['tools', '--trust'])).stdout, /answer +one/);
    save(folder, 'lib.mjs', says('two'));
    assert.match((await run(['tools', '--trust'])).stdout, /answer +two/);
  });

  describe('with a build', () => {
    const BUILD = `import fs from 'node:fs';
      fs.appendFileSync('builds.log', 'x');
      if (fs.readFileSync('src/lib.mjs', 'utf8') === 'broken') { console.log('Compiling\\nsrc/lib.mjs:1:1: error: broken'); process.exit(2); }
      fs.rmSync('dist', { recursive: true, force: true });
      fs.cpSync('src', 'dist', { recursive: true });
      fs.appendFileSync('dist/lib.mjs', '//' + Math.random());`;
    const project = () => tempDir({ 'build.mjs': BUILD, 'src/s.mjs': twoFiles()['s.mjs'], 'src/lib.mjs': says('one') });
    const entry = { server: 'dist/s.mjs', build: 'node "${workspaceFolder}/build.mjs" && echo done' };
    const builds = (folder) => readFileSync(join(folder, 'builds.log'), 'utf8').length;

    for (const watch of [[], ['**/*.mjs']])
      it(`builds once for each save, and never runs old code after a failure (watch: [${watch.join()}])`, async () => {
        const folder = project();
        const { server } = await open({ s: { ...entry, watch } }, { folder, watch: true });
        assert.deepEqual([await call(server, 'answer'), builds(folder)], ['one', 1]);
        save(folder, 'src/lib.mjs', 'broken');
        await assert.rejects(
          call(server, 'answer'),
          /^Error: The build failed with code 2: src\/lib.mjs:1:1: error: broken/,
        );
        save(folder, 'src/lib.mjs', says('two'));
        await until(() => about(server) === 'two');
        assert.deepEqual([await call(server, 'answer'), builds(folder)], ['two', 3]);
      });

    it('neither builds nor starts in a reopened window', async () => {
      const folder = project();
      const { registry, ports } = await open({ s: entry }, { folder });
      await registry.dispose();
      const { server } = await open({ s: entry }, { folder, ports });
      assert.deepEqual([about(server), builds(folder), startsIn(ports)], ['one', 1, 1]);
    });

    it('builds again after a save during the build', async () => {
      const folder = project();
      save(folder, 'next', says('two'));
      const { server } = await open({ s: { ...entry, build: 'node build.mjs && cp next src/lib.mjs' } }, { folder });
      assert.deepEqual([await call(server, 'answer'), builds(folder)], ['two', 2]);
    });

    it('gives up on a build that does not end', async () => {
      const { server } = await open({ s: { ...entry, build: 'sleep 60', startTimeout: 0.2 } }, { folder: project() });
      assert.match(server.state.message, /build took over 0.2 s.*watch mode/);
    });

    it('is shown for review, and a changed one waits for another', async () => {
      const folder = project();
      const { registry, server, configure } = await open({ s: entry }, { folder, scope: 'workspace' });
      const review = await registry.review([server.spec]);
      assert.ok(review.text.includes(`Builds first with: ${entry.build}`));
      await review.accept();
      await registry.settled();
      await configure({ s: { ...entry, build: 'node build.mjs' } });
      assert.deepEqual([server.state.kind, builds(folder)], ['unaccepted', 1]);
    });
  });

  it('keeps its acceptance and tool list with dev.debug, unless that names a program', () => {
    const specOf = (dev) =>
      readConfig([{ scope: 'user', folder: '/', servers: { s: { command: 'x', dev } } }], {
        folders: [],
        trusted: true,
      }).servers[0];
    const keys = (dev) => [definitionHash(specOf(dev)), connectionKey(specOf(dev))];
    assert.deepEqual(specOf({ debug: { type: 'node' } }).debugger, { type: 'node' });
    assert.deepEqual(keys({ debug: { type: 'node' } }), keys({}));
    assert.notDeepEqual(keys({ debug: { type: 'debugpy', debugpyPath: './x' } }), keys({}));
  });

  for (const watch of [false, true])
    it(`is listed anew after a restart over HTTP, ${watch ? 'unasked' : 'at its next use'}`, async () => {
      const web = await webServer();
      const { server } = await open({ s: `${web.origin}/mcp` }, { watch });
      await call(server, 'grow');
      await until(() => toolNames(server).includes('extra'));
      web.sessions.clear();
      web.http.closeAllConnections();
      await until(async () => {
        if (!watch) await server.connect();
        return !toolNames(server).includes('extra');
      });
    });
});
