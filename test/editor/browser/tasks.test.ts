import assert from 'node:assert/strict';
import { until } from '../../fixtures/ports';
import { startTaskServer } from '../../fixtures/servers/tasks';
import { callTo, useChat } from '../chat.mjs';
import { panelOf } from '../workbench.mjs';

describe('a task on a remote server', () => {
  let server;
  before(async () => (server = await startTaskServer('2025-11-25')));
  after(() => server.close());
  const chat = useChat(() => ({
    settings: { 'mcpAgent.servers': { jobs: { url: server.url, approvalMode: 'never_require' } } },
  }));
  const { editor, ask, button, text } = chat;

  it('shows its status, and delivers its result across a reload', async () => {
    await ask('Render the film', callTo('render', { film: 'dunes' }), ({ last }) => `It said: ${last.text}`);
    const task = await server.task();
    await task.say('Frame 1 of 2');
    await text('Task: Frame 1 of 2').waitFor();
    await editor.reload();
    await task.say('Frame 2 of 2');
    await text('Task: Frame 2 of 2').waitFor();
    await editor.screenshot('task-resumed');
    await task.finish('Rendered 2 frames');
    await text('The task has ended').waitFor();
    await editor.screenshot('task-arrived');
    await button('Continue').click();
    await text('It said: Rendered 2 frames').waitFor();
    assert.deepEqual([server.count('tools/call'), server.count('tasks/cancel')], [1, 0]);
  });

  it('lands in its own chat when another is in view', async () => {
    await ask('Render the sequel', callTo('render', { film: 'more dunes' }));
    const task = await server.task(1);
    await text('Running as a task').waitFor();
    await chat.startNew();
    await editor.reload();
    await task.finish('Rendered the sequel');
    await editor.page.getByRole('button', { name: 'Show chat' }).click();
    await text('Render the sequel').waitFor();
    await text('The task has ended').waitFor();
  });

  it('runs from the tool panel, which shows its status and question', async () => {
    const panel = panelOf(editor);
    const index = server.begun.length;
    await panel.open('maybe');
    await panel.button('Run').click();
    const task = await server.task(index);
    await task.say('Mixing');
    await panel.shows(/^Task: Mixing/);
    await editor.screenshot('task-panel');
    const asking = task.ask('Whose film?');
    await panel.field('name').fill('Ada');
    await panel.button('Send').click();
    await task.finish(`Film of ${(await asking).content.name}`);
    await panel.shows('Film of Ada');
  });

  it('runs on when the window of its tool panel closes, which the restored panel says', async () => {
    const panel = panelOf(editor);
    const index = server.begun.length;
    await panel.button('Run').click();
    const task = await server.task(index);
    await panel.shows('Running as a task');
    // Unlike `editor.reload`, this restores the tabs.
    await Promise.all([editor.page.waitForEvent('load'), editor.command('Developer: Reload Window')]);
    await panel.shows('The window closed before this call ended');
    assert.equal(await task.isCancelled(), false);
  });

  it('runs from the palette, whose notification cancels it', async () => {
    const index = server.begun.length;
    await editor.command('MCP Agent: Call MCP tool');
    await editor.quickRow('render').first().click();
    const task = await server.task(index);
    const toast = editor.page.locator('.notification-toast', { hasText: 'Running as a task' });
    await toast.getByRole('button', { name: 'Cancel' }).click();
    await until(task.isCancelled);
  });
});
