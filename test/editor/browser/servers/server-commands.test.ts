import assert from 'node:assert/strict';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { tempDir, until } from '../../../fixtures/ports';
import { readJournal, toolbox, TOOLBOX } from '../../../fixtures/servers/toolbox';
import { closeWebServers, webServer } from '../../../fixtures/servers/web';
import { useEditor } from '../../editor.mjs';

const SETTINGS = '.vscode/settings.json';
const CALLS = '.vscode/mcp-calls.json';
const KEY = 'mcpAgent.servers';

const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const clearNotifications = (editor) => editor.command('Notifications: Clear All Notifications');

async function fromMenu(editor, row, item) {
  await editor.row(row).click({ button: 'right' });
  await editor.menuItem(item);
}

describe('changing an entry', () => {
  const journal = join(tempDir(), 'journal');
  const box = toolbox('--only', 'count,echo,sleep', '--add', 'greet', '--journal', journal);
  const memo = {
    name: 'memo',
    inputSchema: {
      type: 'object',
      properties: { title: { type: 'string' }, note: { type: 'string' } },
      required: ['title'],
    },
  };
  const editor = useEditor({
    settings: { [KEY]: [`node "${TOOLBOX}" --only big`] },
    files: {
      [SETTINGS]: `{\n  "${KEY}": {\n    // Ours.\n    "box": ${JSON.stringify(box)}, // Beside.\n    "broken": { "comand": "x" }\n  }\n}\n`,
      '.mcp.json': {
        mcpServers: {
          box: { ...box, disabledTools: ['sleep'], timeout: 9000 },
          shared: { ...toolbox('--only', '', '--tools', JSON.stringify([memo])), headersHelper: 'get-token' },
        },
      },
      [CALLS]: { calls: [{ server: 'box', tool: 'count' }] },
    },
  });
  const saved = () => parse(editor.read(SETTINGS))[KEY];
  // Rows that are out of view are not drawn.
  before(() => editor.page.locator('.part.sidebar .pane-header h3', { hasText: 'Chat' }).click());

  it('ticks the first step of the walkthrough for servers that no command added', async () => {
    await editor.command('Welcome: Open Walkthrough...');
    await editor.pick('Get started with MCP Agent', { filter: 'MCP Agent' });
    await editor.page
      .locator('.getting-started-step', { hasText: 'Add a server' })
      .locator('.codicon.complete')
      .waitFor();
    await editor.command('View: Close All Editors');
  });

  it('shows under a server what is lost with a key', async () => {
    await editor.row('workspace servers').click();
    await button(editor.dialog, 'Allow').click();
    await editor.row(/^box.*running.*3 tools/).waitFor();
    await editor.row(/^shared.*running.*1 warning/).waitFor();
    await editor.row('"headersHelper" is ignored').waitFor();
  });

  it('removes a broken entry', async () => {
    await editor.command('MCP Agent: Remove server');
    await editor.quickRow('"comand" is not a key').waitFor();
    await editor.page.keyboard.press('Escape');
    await fromMenu(editor, /^broken/, 'Remove server');
    await button(editor.dialog, 'Remove').click();
    await editor.row(/^broken/).waitFor({ state: 'hidden' });
    assert.deepEqual(saved(), { box });
  });

  it('disables and enables from the tree, without a second review', async () => {
    await fromMenu(editor, /^box/, 'Disable server');
    await editor.row(/^box.*disabled/).waitFor();
    assert.deepEqual(saved(), { box: { ...box, disabled: true } });
    await editor.screenshot('server-disabled');
    await editor.rowAction(/^box/, 'Enable server');
    await editor.row(/^box.*(ready|running)/).waitFor();
    assert.deepEqual(saved(), { box });
  });

  it('renames a running server, which keeps its process, switches and borrowed restrictions', async () => {
    await editor.command('MCP Agent: Restart server');
    await editor.pick(/^box/);
    await editor.row(/^box.*running/).waitFor();
    await editor.row(/^echo/).getByRole('checkbox').click();
    const starts = () => readJournal(journal).pids.length;
    const before = starts();
    await fromMenu(editor, /^box/, 'Rename server');
    await editor.answer('shared', { prompt: 'Rename box' });
    await editor.quickInput.getByText('Another server has this name.').waitFor();
    await editor.answer('crate');
    await editor.row(/^crate.*running.*3 tools/).waitFor();
    await editor.row(/^echo/).getByRole('checkbox', { checked: false }).waitFor();
    assert.equal(starts(), before);
    assert.deepEqual(saved(), { crate: { ...box, blockedTools: ['sleep'] } });
    assert.match(editor.read(SETTINGS), /\/\/ Ours\.\n {4}"crate": .*\/\/ Beside\./);
    await editor.notification('box stood in for an entry in .mcp.json').waitFor();
    await editor.screenshot('server-renamed');
    await button(editor.notification('box is still named by 1 saved call'), 'Update').click();
    await until(() => editor.read(CALLS).includes('"crate"'));
    await clearNotifications(editor);
  });

  it("renames and disables a string in the user's list from the palette", async () => {
    const server = editor.userSettings()[KEY][0];
    await editor.command('MCP Agent: Rename server');
    await editor.pick('User settings');
    await editor.answer('mine', { prompt: 'Rename toolbox' });
    await editor.row(/^mine/).waitFor();
    await editor.command('MCP Agent: Disable server');
    await editor.pick('mine');
    await editor.row(/^mine.*disabled/).waitFor();
    assert.deepEqual(editor.userSettings()[KEY], [{ server, name: 'mine', disabled: true }]);
  });

  it('keeps the arguments on Escape from their JSON', async () => {
    const escapeFromJson = async (json) => {
      await editor.quickInput.getByText('as a JSON object').waitFor();
      assert.equal(await editor.quickInput.locator('.quick-input-box input').inputValue(), json);
      await editor.page.keyboard.press('Escape');
    };
    await editor.rowAction(/^memo/, 'Call MCP tool');
    await editor.quickInput.getByText('memo: title').waitFor();
    await editor.page.keyboard.type('Hi');
    await button(editor.quickInput, 'Enter the arguments as JSON').click();
    await escapeFromJson('{"title":"Hi"}');
    await editor.quickInput.getByText('memo: title').waitFor();
    await editor.page.keyboard.press('Enter');
    await editor.pick('Edit as JSON');
    await escapeFromJson('{"title":"Hi"}');
    await editor.pick('Run');
    await editor.panel.getByText('memo {"title":"Hi"}').first().waitFor();
  });

  it("offers to stop a server of another client's file, which it leaves alone", async () => {
    const before = editor.read('.mcp.json');
    await fromMenu(editor, /^shared/, 'Disable server');
    await button(editor.dialog, 'Stop it here').click();
    await editor.row(/^shared.*stopped/).waitFor();
    assert.equal(editor.read('.mcp.json'), before);
  });
});

describe('adding what is already there', () => {
  const account = (token) => ({ ...toolbox('--only', 'info'), env: { DESK_TOKEN: token } });
  const home = tempDir({
    '.copilot/mcp-config.json': { mcpServers: { work: account('work-token'), home: account('home-token') } },
  });
  const editor = useEditor({ env: { HOME: home, USERPROFILE: home } });
  let web;
  before(async () => {
    const intercept = (request, response) =>
      request.headers.authorization !== 'Bearer right-token' && response.writeHead(401).end();
    web = await webServer({ intercept });
  });
  after(closeWebServers);

  async function add(token) {
    await clearNotifications(editor);
    await editor.command('MCP Agent: Add server');
    const snippet = { web: { url: web.url, headers: { Authorization: `Bearer ${token}` } } };
    await editor.answer(JSON.stringify(snippet), { prompt: 'Add MCP server' });
  }

  it('does not take two pasted lines for one command', async () => {
    await editor.command('MCP Agent: Add server');
    await editor.quickInput.filter({ hasText: 'Add MCP server' }).waitFor();
    await editor.page.evaluate(() => navigator.clipboard.writeText('cd foo\npython -m foo'));
    await editor.page.keyboard.press('ControlOrMeta+V');
    await editor.quickInput.getByText('This is several commands').waitFor();
    await editor.page.keyboard.press('Escape');
  });

  it('takes Escape for an answer when it asks for a secret', async () => {
    await add('<your api key>');
    await editor.pick('Workspace settings');
    await editor.quickInput.getByText('web needs the secret WEB_TOKEN').waitFor();
    await editor.page.keyboard.press('Escape');
    await editor.notification('The secret WEB_TOKEN has no value').waitFor();
    assert.equal(await editor.quickInput.isVisible(), false);
  });

  it('offers Set secret after a 401', async () => {
    await button(editor.notification('WEB_TOKEN has no value'), 'Set secret').click();
    await editor.answer('wrong-token', { prompt: 'secret storage' });
    await editor.row('HTTP 401').waitFor();
    await editor.rowAction(/^web/, 'Restart server');
    await button(editor.notification('HTTP 401'), 'Set secret').waitFor();
  });

  it('updates the token from a snippet that is pasted again, and keeps it through a rename', async () => {
    await add('right-token');
    await editor.quickRow('Replaces WEB_TOKEN').waitFor();
    await editor.screenshot('setup-update');
    await editor.pick('Update web');
    await editor.notification('web is connected').waitFor();
    // While the tools are drawn, the server's row can be reused for one of them.
    await editor.row(/^grow/).waitFor();
    await fromMenu(editor, /^web.*running/, 'Rename server');
    await editor.answer('site', { prompt: 'Rename web' });
    await editor.row(/^site.*running/).waitFor();
    await add('right-token');
    await editor.notification('site is connected').waitFor();
    assert.deepEqual(parse(editor.read(SETTINGS))[KEY], {
      site: { url: web.url, headers: { Authorization: 'Bearer ${secret:WEB_TOKEN}' } },
    });
  });

  it('imports two accounts of one program, and then marks both as added', async () => {
    await editor.command('MCP Agent: Import servers');
    await editor.quickInput.getByText('2 Selected').waitFor();
    await button(editor.quickInput, 'OK').click();
    await editor.pick('Workspace settings');
    for (const name of [/^work.*running/, /^home.*running/]) await editor.row(name).waitFor();
    await editor.command('MCP Agent: Import servers');
    await editor.quickInput.getByText('0 Selected').waitFor();
    assert.equal(await editor.quickRow('already added').count(), 2);
  });
});
