import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { tempDir, until } from '../../fixtures/ports';
import { readJournal, toolbox } from '../../fixtures/servers/toolbox';

const isGone = (pid) => {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
};

describe('the extension in its host', () => {
  const extension = vscode.extensions.getExtension('mcp-agent.vscode-mcp-agent');
  const setServers = (value) => vscode.workspace.getConfiguration('mcpAgent').update('servers', value, true);
  const aliases = async () => (await api.listTools()).map(({ alias }) => alias);
  let api;
  before(async () => (api = await extension.activate()));
  after(() => setServers(undefined));

  it('registers every command that it declares', async () => {
    const registered = await vscode.commands.getCommands();
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it('adds, calls and removes a server through the API', async () => {
    const journal = join(tempDir(), 'journal');
    let changes = 0;
    const listener = api.onDidChangeTools(() => changes++);
    assert.equal(await api.addServer({ name: 'box', ...toolbox('--only', 'echo', '--journal', journal) }), 'box');
    assert.deepEqual(await aliases(), ['echo']);
    assert.deepEqual((await api.callTool('echo', { text: 'hi' })).content, [{ type: 'text', text: 'hi' }]);
    await assert.rejects(api.callTool('echo', {}), /text is required/);
    await assert.rejects(api.addServer({ name: 'box', ...toolbox() }), /already named/);
    api.removeServer('box');
    listener.dispose();
    assert.deepEqual([await aliases(), changes], [[], 2]);
    await until(() => isGone(readJournal(journal).pids[0]));
  });

  it("keeps a server and the other listeners going when an extension's listener fails", async () => {
    let changes = 0;
    const listeners = [
      () => assert.fail('thrown on purpose'),
      () => Promise.reject(new Error('rejected on purpose')),
      () => changes++,
    ].map((listener) => api.onDidChangeTools(listener));
    try {
      await api.addServer({ name: 'box', ...toolbox('--only', 'echo') });
      assert.equal((await api.callTool('echo', { text: 'hi' })).content[0].text, 'hi');
      api.removeServer('box');
      assert.equal(changes, 2);
    } finally {
      for (const listener of listeners) listener.dispose();
    }
  });

  it('connects later when asked to, and adds nothing that fails', async () => {
    const journal = join(tempDir(), 'journal');
    const name = await api.addServer(toolbox('--only', 'count', '--journal', journal), { connect: false });
    assert.deepEqual([await aliases(), readJournal(journal).pids], [[], []]);
    await api.startServer(name);
    assert.deepEqual(await aliases(), ['count']);
    api.removeServer(name);
    await assert.rejects(api.addServer('stream+http://127.0.0.1/mcp'), /streamable\+http/);
    await assert.rejects(api.addServer({ name: 'bad', ...toolbox('--exit-on-start', 'no database') }), /no database/);
    assert.throws(() => api.removeServer('bad'), /No server named/);
  });

  it('leaves a server stopped that the user has stopped, also when it is added again', async () => {
    const entry = { name: 'held', ...toolbox('--only', 'count', '--label', 'held') };
    await api.addServer(entry);
    await vscode.commands.executeCommand('mcpAgent.stopServer', 'held');
    api.removeServer('held');
    await api.addServer(entry);
    await assert.rejects(api.startServer('held'), /is stopped/);
    await assert.rejects(api.callTool('count'), /is stopped/);
    api.removeServer('held');
  });

  it('restarts only the server whose setting changed', async () => {
    const server = (...flags) => toolbox('--only', 'info', ...flags);
    const pidOf = async (name) => JSON.parse((await api.callTool(`${name}_info`)).content[0].text).pid;
    await setServers({ a: server('--label', 'a'), b: server() });
    await until(async () => (await aliases()).length === 2);
    const before = [await pidOf('a'), await pidOf('b')];
    await setServers({ a: server('--label', 'a'), b: server('--add', 'more') });
    await until(async () => (await aliases()).includes('more'));
    assert.equal(await pidOf('a'), before[0]);
    assert.notEqual(await pidOf('b'), before[1]);
  });

  it('takes { tool, arguments } from a keybinding', async () => {
    const outcome = await vscode.commands.executeCommand('mcpAgent.callTool', { tool: 'more', arguments: { n: 1 } });
    assert.equal(outcome.result.content[0].text, 'toolbox more {"n":1}');
  });
});
