import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { calling } from '../../fixtures/chat';
import { until } from '../../fixtures/ports';
import { toolbox } from '../../fixtures/servers/toolbox';
import { filesystem } from '../../fixtures/window';
import { callTo, useChat } from '../chat.mjs';

const SUM = 'export function sum(a, b) {\n  return a - b;\n}\n';
const NOTES = Array.from({ length: 40 }, (_, line) => `Note ${line}\n`).join('');
const tool = (name, properties = {}) => ({ name, inputSchema: { type: 'object', properties } });
const TOOLS = [
  tool('browser_navigate'),
  tool('browser_click'),
  tool('git_commit'),
  tool('book', { nights: { type: 'integer', minimum: 1 } }),
];

describe('approval cards', () => {
  const chat = useChat(() => ({
    viewport: { width: 1280, height: 1100 },
    files: { 'src/sum.js': SUM, 'notes.md': NOTES, 'packages/shop/src/checkout/payment/refund.js': '' },
    settings: {
      'files.autoSave': 'off',
      'mcpAgent.servers': { files: filesystem(), web: toolbox('--only', '', '--tools', JSON.stringify(TOOLS)) },
    },
  }));
  const { editor, ask, button, text } = chat;
  const path = (name) => join(editor.workspace, name);
  const cards = () => editor.chat.getByRole('form', { name: /^Approve/ });
  const write = (name, content = 'new') => ['write_file', { path: path(name), content }];
  const inEditor = (selector, hasText) => editor.page.locator(`.part.editor ${selector}`, { hasText }).first();
  before(async () => {
    await editor.row(/files.*14 tools/).waitFor();
    await editor.page.locator('.part.sidebar .pane-header', { hasText: 'Servers' }).click();
    await editor.setSidebarWidth(250);
  });

  it('show an edit as a diff, open it and its file, and warn of unsaved edits', async () => {
    const edits = [{ oldText: '  return a - b;\n}', newText: '  return a + b;\n}' }];
    await ask('Fix sum', callTo('edit_file', { path: path('src/sum.js'), edits, dryRun: 'false' }), 'Fixed.');
    assert.match(await cards().locator('.removed').innerText(), /^-\s+return a - b;$/);
    await text('dryRun was text, and became false').waitFor();
    await chat.press(button('Open diff'));
    await inEditor('.monaco-diff-editor .modified', /function\ssum.*a\s\+\sb/s).waitFor();
    await editor.screenshot('approval-diff-view');

    await button('src/sum.js').click();
    await inEditor('.tab.active', /^sum\.js$/).waitFor();
    await inEditor('.view-line', /export/).click();
    await editor.page.keyboard.type('x');
    const warning = cards().getByRole('alert').getByText('src/sum.js has unsaved edits');
    await warning.waitFor();
    await button('More rules').click();
    await chat.inThemes('approval-edit');
    await editor.command('File: Revert File');
    await warning.waitFor({ state: 'detached' });

    await button('Show JSON').click();
    assert.deepEqual(JSON.parse(await cards().getByLabel('Arguments as JSON').innerText()), {
      path: path('src/sum.js'),
      edits,
      dryRun: false,
    });
    await button('Allow once').click();
    await text('Fixed.').waitFor();
    assert.equal(editor.read('src/sum.js'), SUM.replace('-', '+'));
    await editor.command('View: Close All Editors');
  });

  it('set new content against the file as it changes, and answer all but a touched card at once', async () => {
    const calls = [write('notes.md', NOTES.replace('Note 20', 'Twenty')), write('b.txt', 'one\ntwo'), write('c.txt')];
    await ask('Write', calling(...calls), 'Written.');
    await cards().locator('.removed', { hasText: 'Note 20' }).waitFor();
    await chat.inThemes('approval-many');
    editor.write({ 'notes.md': `${NOTES}Mine\n` });
    await cards().locator('.removed', { hasText: 'Mine' }).waitFor();
    await button('⋯ 17 unchanged lines').click();
    await text('Note 0').waitFor();

    await cards().nth(2).getByRole('button', { name: 'Give a reason' }).click();
    await editor.chat.getByText('2 calls wait').waitFor();
    await chat.press(button('Allow all'));
    await until(async () => existsSync(path('b.txt')) && (await cards().count()) === 1);
    await button('Deny').click();
    await text('Written.').waitFor();
    assert.equal(existsSync(path('c.txt')), false);
  });

  it('take one click for twenty calls, which fold, but never with one that waits', async () => {
    const clicks = Array.from({ length: 18 }, (_, n) =>
      callTo('browser_click', { ref: `e${n}`, element: `Button ${n}` }),
    );
    const commit = callTo('git_commit', { repo_path: editor.workspace, message: 'Fix the sum' });
    await ask(
      'Browse',
      callTo('browser_navigate', { url: 'http://localhost/' }),
      ...clicks,
      commit,
      calling(write('src/d.txt')),
      'Browsed.',
    );
    await button('Allow all tools of web in this chat').click();
    await editor.chat.getByRole('form', { name: 'Approve write_file on files' }).waitFor();
    assert.equal(await editor.chat.locator('article.call').count(), 1);
    await chat.inThemes('approval-folded', ['dark']);
    await chat.press(button(/^20 calls/));
    assert.match(await button(/^git_commit/).innerText(), /^git_commit Fix the sum · web · /);
    assert.ok((await button(/^git_commit/).boundingBox()).height < 34);
    await button(/^git_commit/).click();
    await chat.inThemes('approval-unfolded');

    await button('More rules').click();
    await chat.press(button('Always allow write_file inside src'));
    await text('Browsed.').waitFor();
    await editor.command('MCP Agent: Manage tool approvals');
    await editor.quickRow('all tools of web').waitFor();
    await editor.pick(`write_file inside ${path('src')}`);
    await editor.screenshot('approval-rules');
    await editor.page.keyboard.press('Enter');
    await editor.page.locator('.statusbar-item', { hasText: 'Revoked 1 approval' }).waitFor();
  });

  it("of a script's calls are set in under its own", async () => {
    const code =
      'for (const n of [1, 2, 3]) await tools.browser_click({ n });\nawait tools.git_commit({ message: "Done" });';
    await ask('Script', callTo('run_script', { code }), 'Scripted.');
    await button('Allow for this chat').click();
    const waiting = editor.chat.getByRole('article', { name: 'git_commit on web, from a script: Needs approval' });
    await waiting.waitFor();
    assert.ok((await button(/^3 calls/).boundingBox()).x > (await button(/^run_script/).boundingBox()).x);
    await chat.inThemes('approval-script', ['dark']);
    await button('Deny').click();
    await text('Scripted.').waitFor();
  });

  it('are not needed to send invalid arguments anyway, from the palette or the panel', async () => {
    await editor.command('MCP Agent: Call MCP tool');
    await editor.pick('book', { filter: 'book' });
    await editor.pick('nights');
    await editor.answer('0', { prompt: 'book: nights' });
    await editor.pick('Run');
    await editor.pick('Send anyway');
    await editor.panel.getByText('toolbox book {"nights":0}').waitFor();

    const press = (name) => editor.panel.getByRole('button', { name, exact: true }).click();
    await editor.panel.getByLabel('nights').first().fill('-1');
    await press('Run');
    await press('Send anyway');
    await editor.panel.getByText('toolbox book {"nights":-1}').waitFor();
    await editor.panel.getByText(/Sent although.*at least 1/).waitFor();
    await editor.screenshot('send-anyway');
    assert.deepEqual(await editor.axe(editor.panel), []);
    await press('Save call…');
    await editor.answer('No nights', { prompt: 'Name the call' });
    await editor.pick('The call succeeds');
    await editor.notification('Saved in').waitFor();
    assert.equal(JSON.parse(editor.read('.vscode/mcp-calls.json')).calls[0].sendAnyway, true);
  });

  it('keep their diff when their server is renamed', async () => {
    await editor.command('View: Close All Editors');
    await ask('Write', calling(write('src/sum.js')), 'Left.');
    await button('Open diff').waitFor();
    await editor.command('MCP Agent: Rename server');
    await editor.pick(/^files/);
    await editor.answer('disk', { prompt: 'Rename files' });
    await until(() => editor.userSettings()['mcpAgent.servers'].disk);
    await button('Open diff').click();
    await inEditor('.tab.active', 'sum.js (proposed)').waitFor();
    await button('Deny').click();
    await text('Left.').waitFor();
  });

  it('stand above a message box that shows the end of a long attached path', async () => {
    await chat.box().pressSequentially('@refund');
    await editor.chat.getByRole('option', { name: /refund\.js/ }).click();
    const chip = button('packages/shop/src/checkout/payment/refund.js');
    const [outer, inner] = [await chip.boundingBox(), await chip.locator('bdi').boundingBox()];
    await editor.screenshot('attached-path', editor.page.locator('.part.sidebar'));
    assert.ok(inner.width > outer.width && inner.x + inner.width <= outer.x + outer.width);
  });
});
