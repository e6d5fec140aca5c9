import assert from 'node:assert/strict';
import { startCollector } from '../../fixtures/collector';
import { until } from '../../fixtures/ports';
import { useEditor } from '../editor.mjs';
import { everything, panelOf } from '../workbench.mjs';

describe('tracing in the editor', () => {
  let users, workspaces;
  const editor = useEditor(async () => {
    [users, workspaces] = await Promise.all([startCollector(), startCollector()]);
    return {
      files: { '.vscode/settings.json': { 'mcpAgent.otlpEndpoint': workspaces.url } },
      settings: { 'mcpAgent.servers': { everything } },
      machineSettings: { 'mcpAgent.otlpEndpoint': users.url },
    };
  });
  const { open, field, run } = panelOf(editor);
  after(() => [users, workspaces].forEach((collector) => collector.close()));

  it("sends a call's span to the user's collector, and nothing to the workspace's", async () => {
    await editor.row('running').waitFor();
    await open('echo');
    await field('message').fill('PRIVATE');
    await run('Echo: PRIVATE');
    await until(() => users.sent().includes('tools/call echo'));
    assert.ok(!users.sent().includes('PRIVATE'));
    assert.equal(workspaces.sent().length, 0);
  });
});
