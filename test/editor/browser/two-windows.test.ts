import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { running, SHELL } from '../../fixtures/changes';
import { until } from '../../fixtures/ports';
import { useChat } from '../chat.mjs';
import { panelOf } from '../workbench.mjs';

describe('two windows on one workspace', () => {
  const chat = useChat(() => ({ files: { '.vscode/settings.json': { 'mcpAgent.servers': { shell: SHELL } } } }));
  const { editor: one, ask, button, text, idle } = chat;
  let two;
  before(async () => {
    two = await one.secondWindow();
    await two.row(/shell.*waiting for your review/).waitFor();
  });
  // A choice shows in its own window a moment before it is on disk.
  async function stored(kind) {
    const folder = join(one.profile, 'User', 'globalStorage', 'mcp-agent.vscode-mcp-agent', kind);
    await until(() => existsSync(folder) && readdirSync(folder).some((name) => name.endsWith('.json')));
  }

  it('share a review', async () => {
    await one.switchTo();
    await button('Review server').click();
    await one.dialog.getByRole('button', { name: 'Allow', exact: true }).click();
    await one.row(/shell.*2 tools/).waitFor();
    await stored('accepted');
    await two.switchTo();
    await two.row(/shell.*2 tools/).waitFor();
  });

  it("share a chat's turns, and their undo", async () => {
    await one.switchTo();
    await ask('Make a file', 'Which?');
    await text('Which?').waitFor();
    await two.switchTo();
    await two.command('MCP Agent: Chat history');
    await two.pick('Make a file');
    await two.chat.getByRole('log').getByText('Which?').waitFor();

    await one.switchTo();
    await ask('Any', running('touch made.txt'), 'Made.');
    await text('1 file changed').waitFor();
    await idle();
    await two.switchTo();
    await two.chat.getByRole('button', { name: 'Undo all' }).click();
    await two.chat.getByRole('heading', { name: '1 file undone' }).waitFor();
    await one.switchTo();
    await one.chat.getByRole('heading', { name: '1 file undone' }).waitFor();
    assert.ok(!existsSync(join(one.workspace, 'made.txt')));
  });

  it("keep a panel and a chat's card working when the other renames their server", async () => {
    const panel = panelOf(one);
    await one.switchTo();
    await ask('Greet', running('echo hello'), 'Greeted.');
    await text('Greeted.').waitFor();
    await panel.open('run');
    await panel.field('code').fill('echo $((6 * 7))');
    await two.switchTo();
    await two.command('MCP Agent: Rename server');
    await two.pick('shell');
    await two.answer('terminal', { prompt: 'Rename shell' });
    await two.row(/terminal.*2 tools/).waitFor();

    await one.switchTo();
    await panel.shows(/^terminal/);
    await panel.run('42');
    await button(/^run echo hello/).click();
    await button('Open in tool panel').click();
    await panel.result().getByText('hello').waitFor();
    assert.equal(await one.page.locator('.part.editor').getByRole('tab').count(), 1);
  });

  it('share a switch and a Stop', async () => {
    await one.switchTo();
    await one.row('terminal').getByRole('checkbox', { checked: true }).click();
    await stored('switches');
    await two.switchTo();
    await two.row('terminal').getByRole('checkbox', { checked: false }).waitFor();
    await one.switchTo();
    await one.rowAction('terminal', 'Stop server');
    await stored('stopped');
    await two.switchTo();
    await two.row(/terminal.*stopped/).waitFor();
  });
});
