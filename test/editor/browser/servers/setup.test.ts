import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { tempDir, until } from '../../../fixtures/ports';
import { toolbox, TOOLBOX } from '../../../fixtures/servers/toolbox';
import { useEditor } from '../../editor.mjs';

const SETTINGS = '.vscode/settings.json';
const KEY = 'mcpAgent.servers';
const TOKEN = 'marker-token-1234';

const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const clearNotifications = (editor) => editor.command('Notifications: Clear All Notifications');

async function paste(editor, text) {
  await editor.quickInput.filter({ hasText: 'Add MCP server' }).waitFor();
  await editor.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await editor.page.keyboard.press('ControlOrMeta+V');
  await editor.quickInput.getByText('Enter adds').waitFor();
  await editor.screenshot('setup-paste');
  await editor.page.keyboard.press('Enter');
}

const BULB = '.lightBulbWidget, [class*=gutter-lightbulb]';

/** Runs in the page. */
function isBulbOnLine([selector, line]) {
  const number = [...document.querySelectorAll('.line-numbers')].find(({ textContent }) => textContent === line);
  const box = number?.getBoundingClientRect();
  return [...document.querySelectorAll(selector)]
    .filter((bulb) => bulb.checkVisibility({ visibilityProperty: true }))
    .some((bulb) => box && Math.abs(bulb.getBoundingClientRect().top - box.top) < box.height / 2);
}

// The editor's own search for fixes, 250 ms after the cursor moves, cancels a Ctrl+. that is under way then.
// The bulb makes no request: it shows the fixes that are already found.
async function fixOnLine({ page }, line, fix) {
  await page.waitForFunction(isBulbOnLine, [BULB, line]);
  await page.locator(BULB).filter({ visible: true }).click();
  await page.locator('.action-widget .monaco-list-row.focused', { hasText: fix }).waitFor();
  await page.keyboard.press('Enter');
}

describe('a first call with the sample server', () => {
  const editor = useEditor({ showViews: false, trusted: false });

  it('takes four actions, even in an untrusted folder', async () => {
    await editor.showViews();
    await button(editor.page.locator('.part.sidebar .welcome-view'), 'Try the sample server').click();
    await button(editor.notification('sample is connected, with 1 tool'), 'Call it').click();
    await editor.answer('Paris', { prompt: 'get_weather: city' });
    await editor.panel.getByText('Paris: Sunny').first().waitFor();
    await editor.screenshot('setup-sample');
    assert.deepEqual(editor.userSettings()[KEY], { sample: '${extensionFolder}/dist/sample-server.js' });
  });

  it('adds it only once, and removes it again', async () => {
    await editor.command('MCP Agent: Try the sample server');
    // The command moves the focus to the tree, which would close a palette that was opened before.
    await editor.page.locator('.part.sidebar [role=tree]:focus').waitFor();
    // The editor shows no toast for a message in a quick run of them, but always lists it.
    await editor.command('Notifications: Show Notifications');
    await editor.notification('sample is connected').waitFor();
    await editor.command('Notifications: Clear All Notifications');
    assert.deepEqual(Object.keys(editor.userSettings()[KEY]), ['sample']);
    await editor.command('MCP Agent: Remove server');
    await editor.pick('sample');
    await button(editor.dialog, 'Remove').click();
    await editor.page.getByText('import from another client').waitFor();
    assert.deepEqual(editor.userSettings()[KEY], {});
  });

  it('has a walkthrough', async () => {
    await editor.command('View: Toggle Primary Side Bar Visibility');
    await editor.command('Welcome: Open Walkthrough...');
    await editor.pick('Get started with MCP Agent', { filter: 'MCP Agent' });
    // With a server, the first step is ticked and the second is open.
    await editor.page.locator('.getting-started-step .step-title', { hasText: 'Add a server' }).click();
    const page = editor.page.frameLocator('iframe.webview.ready:not([src*="extensionId=mcp-agent"])');
    await page.frameLocator('#active-frame').getByText('needs nothing installed').waitFor();
    await editor.screenshot('setup-walkthrough');
  });
});

describe('a first call with a pasted README snippet', () => {
  const editor = useEditor({
    files: {
      [SETTINGS]: '{\n  // Keep this comment.\n  "editor.tabSize":   3\n}\n',
      'my tools/notes.mjs': readFileSync(TOOLBOX, 'utf8'),
    },
  });

  it('takes four actions, and keeps the token out of the file', async () => {
    const entry = JSON.stringify({ ...toolbox('--only', 'info'), env: { BOX_TOKEN: TOKEN } }, null, 2);
    await button(editor.page.locator('.part.sidebar .welcome-view'), 'Add server').click();
    await paste(editor, `"mcpServers": {\n  // from the README\n  "box": ${entry}\n}`);
    await editor.pick('Workspace settings');
    await button(editor.notification('box is connected, with 1 tool: info'), 'Call it').click();
    await editor.panel.getByText('BOX_TOKEN').first().waitFor();
    const text = editor.read(SETTINGS);
    assert.match(text, /^\{\n {2}\/\/ Keep this comment\.\n {2}"editor.tabSize": {3}3,\n/);
    assert.deepEqual(parse(text)[KEY].box.env, { BOX_TOKEN: '${secret:BOX_TOKEN}' });
  });

  it('clears and sets a secret', async () => {
    await editor.command('MCP Agent: Clear secret');
    await editor.pick('BOX_TOKEN');
    await editor.row('stopped').waitFor();
    await editor.command('MCP Agent: Set secret');
    await editor.pick('not set · used by box');
    await editor.answer('another-value', { prompt: 'secret storage' });
    await editor.rowAction('box', 'Start server');
    await editor.row('running').waitFor();
  });

  it('asks for what the README left open, and says why a server does not connect', async () => {
    await editor.command('MCP Agent: Add server');
    await paste(editor, `claude mcp add bad -e BAD_KEY=YOUR_KEY \\\n  -- node "${TOOLBOX}" --exit-on-start "<reason>"`);
    await editor.answer('no licence', { prompt: 'What should stand for <reason>' });
    await editor.pick('User settings');
    await editor.answer('typed-key', { prompt: 'needs the secret BAD_KEY' });
    await editor.notification('bad is saved, but did not connect').getByText('no licence').waitFor();
    await editor.screenshot('setup-failed');
    await clearNotifications(editor);
  });

  it('adds a script from the Explorer, and gives it an interpreter without a second prompt', async () => {
    await editor.command('View: Show Explorer');
    await editor.row('my tools').click();
    await editor.row('notes.mjs').click({ button: 'right' });
    await editor.menuItem('Add as MCP server');
    await editor.notification('notes is connected').waitFor();
    await clearNotifications(editor);
    await editor.command('MCP Agent: Choose interpreter');
    await editor.pick('notes');
    await editor.pick('On PATH');
    await editor.notification('notes is connected').waitFor();
    const { command, interpreter } = parse(editor.read(SETTINGS))[KEY].notes;
    assert.equal(command, 'my tools/notes.mjs');
    assert.match(interpreter, /node/);
  });
});

describe('a first call with an existing .vscode/mcp.json', () => {
  const file = {
    inputs: [{ id: 'label', type: 'promptString', description: 'Your label' }],
    servers: { box: toolbox('--only', 'count', '--add', 'greet', '--label', '${input:label}') },
  };
  const editor = useEditor({ files: { '.vscode/mcp.json': file } });

  it('takes four actions, its input included', async () => {
    await editor.row('Review 1 workspace server').click();
    await button(editor.dialog, 'Allow').click();
    await editor.answer('hello', { prompt: 'Your label' });
    await editor.rowAction('greet', 'Call MCP tool');
    await editor.panel.getByText('hello greet').first().waitFor();
  });

  it('shows the state over the entry, and leaves the file alone', async () => {
    await editor.command('MCP Agent: Remove server');
    await editor.pick('box');
    await button(editor.dialog, 'Open file').click();
    await editor.page.locator('.codelens-decoration', { hasText: 'box: running, 2 tools' }).waitFor();
    await editor.screenshot('setup-mcp-json');
    assert.deepEqual(JSON.parse(editor.read('.vscode/mcp.json')), file);
  });
});

describe('settings files and import', () => {
  const desktop = {
    mcpServers: { desk: { ...toolbox('--only', 'echo'), env: { DESK_TOKEN: TOKEN } }, odd: { url: 'ws://127.0.0.1' } },
  };
  const home = tempDir({
    '.cursor/mcp.json': desktop,
    '.codex/config.toml': '[mcp_servers.skipped]\ncommand = "none"\nenabled = false\n',
  });
  const servers = {
    good: { ...toolbox('--only', 'count'), env: { API_TOKEN: TOKEN } },
    scheme: 'stream+http://127.0.0.1:1/mcp',
    key: { comand: 'tool' },
    script: 'wether.py',
    variable: 'tool ${env:NOT_SET_ANYWHERE}',
  };
  const editor = useEditor({
    env: { HOME: home, USERPROFILE: home },
    files: {
      'servers/weather.py': '',
      'all.code-workspace': { folders: [{ path: '.' }], settings: { [KEY]: servers } },
    },
    open: 'all.code-workspace',
  });
  const saved = () => parse(editor.read('all.code-workspace')).settings[KEY];
  const problemRow = (text) => editor.page.locator('.markers-panel .monaco-list-row', { hasText: text });
  const lens = (text) => editor.page.locator('.codelens-decoration', { hasText: text });

  async function quickFix(problem, fix) {
    await editor.command('Problems: Focus on Problems View');
    const row = problemRow(problem);
    await row.dblclick();
    await editor.page.locator('.editor-instance .monaco-editor.focused').waitFor();
    await fixOnLine(editor, /Ln (\d+)/.exec(await row.innerText())[1], fix);
    await row.waitFor({ state: 'hidden' });
  }

  it('restarts a server from its lens', async () => {
    await editor.row('workspace servers').click();
    await button(editor.dialog, 'Allow').click();
    await editor.row(/good.*running/).waitFor();
    await editor.command('MCP Agent: Go to server setting');
    await editor.pick('good');
    await lens('good: running, 1 tool').getByText('Stop').click();
    await lens('good: stopped').getByText('Start').click();
    await lens('good: running').getByText('Restart').waitFor();
    await editor.screenshot('setup-diagnostics');
  });

  it('fixes a scheme, a key, a path and a variable', async () => {
    await quickFix('is not a transport', 'Change to streamable+http');
    await quickFix('"comand"', 'Change to command');
    await quickFix('wether.py does not exist', 'Change to servers/weather.py');
    await quickFix('NOT_SET_ANYWHERE is not set', 'Change to ${secret:NOT_SET_ANYWHERE}');
    await editor.page.keyboard.press('ControlOrMeta+A');
    await editor.page.keyboard.press('ControlOrMeta+C');
    const copied = await until(() => editor.page.evaluate(() => navigator.clipboard.readText()));
    const { scheme, key, script, variable } = parse(copied).settings[KEY];
    assert.deepEqual(
      [scheme, key, script, variable],
      [
        'streamable+http://127.0.0.1:1/mcp',
        { command: 'tool' },
        'servers/weather.py',
        'tool ${secret:NOT_SET_ANYWHERE}',
      ],
    );
    // Not saved: that would refresh the problems at a moment that the next quick fix cannot see.
    await editor.command('File: Revert File');
    await problemRow('is not a transport').waitFor();
  });

  it('moves a credential to secret storage, and the server goes on', async () => {
    await quickFix('credential in plain text', 'Move to secret storage');
    await until(() => saved()?.good.env.API_TOKEN === '${secret:GOOD_API_TOKEN}');
    await lens('good: running').waitFor();
  });

  it("imports another client's servers and leaves its file as it was", async () => {
    await editor.command('MCP Agent: Import servers');
    await editor.quickRow('cannot be imported').waitFor();
    await editor.screenshot('setup-import');
    assert.doesNotMatch(await editor.quickInput.innerText(), new RegExp(TOKEN));
    await button(editor.quickInput, 'OK').click();
    await editor.pick('User settings');
    await editor.notification('desk is connected, with 1 tool: echo').waitFor();
    assert.deepEqual(editor.userSettings()[KEY], {
      desk: { ...desktop.mcpServers.desk, env: { DESK_TOKEN: '${secret:DESK_TOKEN}' } },
    });
    assert.deepEqual(JSON.parse(readFileSync(join(home, '.cursor/mcp.json'), 'utf8')), desktop);
  });
});

describe("the user's own settings", () => {
  const editor = useEditor({ settings: { [KEY]: { own: { comand: 'tool' } } } });

  it('take a quick fix in the editor that shows them', async () => {
    await editor.row('own').waitFor();
    await editor.command('Preferences: Open User Settings (JSON)');
    await editor.page.locator('.editor-instance .squiggly-error').first().waitFor();
    const key = editor.page.locator('.editor-instance .view-line').getByText('"comand"');
    await key.click();
    await fixOnLine(editor, await editor.page.locator('.editor-instance .active-line-number').innerText(), 'Change to');
    await key.waitFor({ state: 'hidden' });
    await editor.page.keyboard.press('ControlOrMeta+S');
    await until(() => editor.userSettings()?.[KEY].own.command === 'tool');
  });
});
