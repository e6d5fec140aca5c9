// test/fixtures/storage-v1 was written by version 0.1.0.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from '../../src/core/config/sources/read';
import { createCore } from '../../src/core/create';
import { calling, plainCopy, statuses } from '../fixtures/chat';
import { cliIn } from '../fixtures/cli';
import { scripting } from '../fixtures/pairs';
import { tempDir, testPorts } from '../fixtures/ports';
import { toolbox } from '../fixtures/servers/toolbox';
import { useWindows } from '../fixtures/window';

describe('what version 0.1 stored', () => {
  let storageDir;
  beforeEach(() => cpSync(join(__dirname, '../fixtures/storage-v1'), (storageDir = tempDir()), { recursive: true }));

  /** Opens a window on these entries without starting any, and closes it again. */
  async function look(scope, servers, read, env = {}) {
    const ports = testPorts({ storageDir, env });
    const workspace = { folders: ['/project'], trusted: true };
    const core = createCore({ ports, workspace: () => workspace });
    const { registry } = core;
    const config = readConfig([{ scope, folder: '/project', servers }], workspace);
    registry.update(config.servers, workspace, { later: Object.keys(servers) });
    const grants = await core.grants();
    const seen = registry.servers.map((server) => read(server, { ...core, grants }));
    await core.dispose();
    return seen;
  }

  // A grant is found by a hash of its server's definition, so a new default in a spec would silently drop them all.
  it('still allows its tools, and no others, also after a rename', async () => {
    const shop = { url: 'https://example.com/mcp', headers: { Authorization: 'Bearer ${secret:TOKEN}' } };
    const covered = (server, { grants }) =>
      ['Sends.', 'Sends twice.'].map((description) =>
        grants.covers({ server, tool: { name: 'send', description, inputSchema: { type: 'object' } } }),
      );
    for (const name of ['git', 'vcs'])
      assert.deepEqual(await look('runtime', { shop, [name]: 'uvx mcp-server-git' }, covered), [
        [true, false],
        [true, false],
      ]);
  });

  it('still accepts its entries, for where their variables lead at the upgrade', async () => {
    const servers = { git: 'uvx mcp-server-git', api: { url: '${API_URL}/mcp', blockedTools: ['drop'] }, new: 'other' };
    const statesWith = (API_URL) => look('workspace', servers, ({ state }) => state.kind, { API_URL });
    assert.deepEqual(await statesWith('https://a.test'), ['idle', 'idle', 'unaccepted']);
    assert.deepEqual(await statesWith('https://b.test'), ['idle', 'unaccepted', 'unaccepted']);
    assert.deepEqual(await statesWith('https://a.test'), ['idle', 'idle', 'unaccepted']);
  });

  it('still switches its tools off, also after a rename', async () => {
    const areOn = (server, { catalog }) => ['git_reset', 'git_log'].map((name) => catalog.isOn(server, { name }));
    for (const name of ['git', 'vcs'])
      assert.deepEqual(await look('workspace', { [name]: 'uvx mcp-server-git' }, areOn), [[false, true]]);
  });

  const open = useWindows();

  it("still leaves a chat's tools out, whichever alias they have now", async () => {
    const box = (label) => toolbox('--only', 'echo,write,count', '--label', label);
    const window = await open({ user: { a: box('A') } });
    const lines = [
      { type: 'chat', version: 1 },
      { type: 'user', id: 'u', text: 'Hello', attachments: [] },
      { type: 'exclude', tools: ['a_write', 'count'] },
    ];
    mkdirSync(join(window.ports.storageDir, 'chats'));
    writeFileSync(
      join(window.ports.storageDir, 'chats/old.jsonl'),
      lines.map((line) => JSON.stringify(line)).join('\n'),
    );
    window.chat = await window.chats.open('old');
    assert.deepEqual(await window.offered(), ['echo']);
    await window.update({ user: { renamed: box('A'), b: box('B') } });
    assert.deepEqual(await window.offered(), ['renamed_echo', 'b_echo', 'b_write']);
    const { catalog, chat } = window;
    chat.chooseTools(catalog.offered, [catalog.find('renamed_echo'), catalog.find('b_count')]);
    await window.reload();
    assert.deepEqual(await window.offered(), ['renamed_echo', 'b_count']);
  });

  it('opens its chat whole, which goes on with its results and tools, also after a reload', async () => {
    const server = { ...toolbox('--many', '150'), approvalMode: 'never_require' };
    const window = await open({ ports: testPorts({ storageDir }), user: { server } });
    const id = 'b41fc0c0e3ca';
    const file = join(storageDir, 'chats', `${id}.jsonl`);
    const written = readFileSync(file, 'utf8');
    window.chat = await window.chats.open(id);
    const before = plainCopy(window.chat.transcript.items);
    assert.deepEqual(statuses(window.chat), ['ok', 'ok', 'ok', 'ok', 'error', 'denied', 'invalid']);
    assert.deepEqual([before[0].text, before.at(-1).text], ['Try the tools', 'All tried.']);
    const code = `return [(await tools.read_result({ id: 'd37676407f0c' })).length, await tools.tool_7({})].join()`;
    await window.ask(scripting(code));
    assert.equal(window.lastResult(), '21000,toolbox tool_7 {}');
    const [first] = window.model.requests;
    assert.match(first.raw, /Try the tools.*Café.*It went wrong.*Not now.*All tried/);
    await window.ask(calling(['echo', { text: 'Loaded earlier' }]));
    assert.equal(window.lastResult(), 'Loaded earlier');
    await window.reload();
    assert.deepEqual(plainCopy(window.chat.transcript.items.slice(0, before.length)), before);
    assert.ok(readFileSync(file, 'utf8').startsWith(written));
  });

  it('replays its saved calls, in which ${…} is text', async () => {
    const { run } = cliIn({ box: toolbox() });
    const { code, stdout } = await run(['replay', join(storageDir, 'mcp-calls.jsonc'), '--trust']);
    assert.equal(code, 0, stdout);
    assert.match(stdout, /Literal[^]*Fails/);
  });
});
