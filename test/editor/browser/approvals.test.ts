import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../../fixtures/ports';
import { readJournal, toolbox } from '../../fixtures/servers/toolbox';
import { useEditor } from '../editor.mjs';

describe("another extension's calls", () => {
  const journal = join(tempDir(), 'journal');
  const echo = { name: 'echo', inputSchema: { type: 'object' } };
  const editor = useEditor({
    helper: join(__dirname, '../../fixtures/api-caller'),
    settings: {
      'mcpAgent.servers': { box: toolbox('--only', '', '--tools', JSON.stringify([echo]), '--journal', journal) },
    },
  });
  const sent = () => readJournal(journal).calls.map((call) => call.arguments.text);
  const answer = (name) => editor.dialog.getByRole('button', { name }).click();

  async function call(text) {
    editor.write({ 'text.txt': text });
    await editor.command('Notifications: Clear All Notifications');
    await editor.command('Call through the API');
  }

  it('ask first, with hidden characters spelt out', async () => {
    await call('a\u202eb');
    await editor.dialog.getByText(String.raw`"a\u{202e}b"`).waitFor();
    await editor.screenshot('api-approval');
    await answer('Cancel');
    await editor.notification('Refused').waitFor();
    assert.deepEqual(sent(), []);
  });

  it('show long arguments whole, in an editor', async () => {
    await call('long '.repeat(400));
    await editor.page.locator('.editor-instance', { hasText: /long\slong/ }).waitFor();
    await editor.screenshot('api-approval-long');
    await editor.pick('Allow once');
    await editor.notification('Answered').waitFor();
    assert.deepEqual(sent(), ['long '.repeat(400)]);
  });

  it('run unasked after "Always allow", until that is revoked', async () => {
    await call('granted');
    await answer('Always allow');
    await editor.notification('granted').waitFor();
    await call('unasked');
    await editor.notification('unasked').waitFor();

    await editor.command('MCP Agent: Manage tool approvals');
    await editor.pick('echo');
    await editor.screenshot('manage-approvals');
    await editor.page.keyboard.press('Enter');
    await editor.page.locator('.statusbar-item', { hasText: 'Revoked 1 approval' }).waitFor();
    await call('revoked');
    await answer('Cancel');
    await editor.notification('Refused').waitFor();
    assert.deepEqual(sent().slice(1), ['granted', 'unasked']);
  });

  it('are not imitated by the button in the title of the view, which always asks for the tool', async () => {
    await editor.row('echo').click();
    const header = editor.page.locator('.part.sidebar .pane-header', { hasText: 'Servers' });
    await header.hover();
    await header.getByRole('button', { name: 'Call MCP tool' }).click();
    await editor.quickInput.getByPlaceholder('Select a tool').waitFor({ timeout: 10_000 });
  });
});
