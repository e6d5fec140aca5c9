import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { until } from '../../../fixtures/ports';
import { API_KEY, FAULTY, faulty } from '../../../fixtures/servers/faulty';
import { callTo, useChat } from '../../chat.mjs';
import { panelOf } from '../../workbench.mjs';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

describe('failed calls and traffic', () => {
  const { editor, ask, log } = useChat(() => ({
    files: {
      'shop.mjs': readFileSync(FAULTY, 'utf8'),
      '.vscode/mcp-calls.json': { calls: [{ server: 'shop', tool: 'fail' }] },
    },
    settings: { 'mcpAgent.servers': { shop: faulty({ command: 'node', args: ['shop.mjs'] }) } },
  }));
  const { open, run, field, button, result, shows } = panelOf(editor);
  const rows = () => editor.panel.getByRole('option');
  const tab = (name) => editor.page.locator('.part.editor').getByRole('tab', { name });
  const runWith = async (tool, args, text) => {
    await open(tool);
    await button('JSON').click();
    await field('Arguments as JSON').fill(JSON.stringify(args));
    await run(text);
  };

  it("shows an error's data and traceback in the panel, and opens a position by keyboard", async () => {
    await open('refuse');
    await run('Error: Refused with ***');
    await shows('"field"');
    await editor.screenshot('panel-traceback');
    assert.deepEqual(await editor.axe(editor.panel), []);
    await result().getByRole('link').first().press('Enter');
    await tab(/shop\.mjs/).waitFor();
    await editor.page.locator('.statusbar', { hasText: 'Ln 6,' }).waitFor();
    await button('Send result to chat').click();
    await editor.chat.getByText('refuse result').waitFor();
    await editor.command('View: Close All Editors');
  });

  it("shows the traceback on a chat's card", async () => {
    await ask('Try', callTo('fail'), 'It failed.');
    await log().getByText('No stock with ***').waitFor();
    await editor.screenshot('card-traceback');
    assert.deepEqual(await editor.axe(editor.chat), []);
    await log().getByRole('link').first().click();
    await tab(/shop\.mjs/).waitFor();
  });

  it('lists what has happened, and is read by keyboard', async () => {
    await open('chatty');
    await run('done');
    await button('Show traffic').click();
    await rows().filter({ hasText: 'initialize' }).first().waitFor();
    await field('Traffic').and(editor.panel.locator(':focus')).waitFor();
    await editor.page.keyboard.press('End');
    await editor.panel.getByRole('heading', { name: 'ping' }).waitFor();
    await rows().filter({ hasText: 'tools/call refuse' }).click();
    await editor.panel.getByRole('region', { name: 'Reply' }).getByText('Internal error').waitFor();
    for (const theme of ['light', 'contrast', 'dark']) {
      await editor.setTheme(theme);
      await editor.panel.locator(`body.vscode-${theme === 'contrast' ? 'high-contrast' : theme}`).waitFor();
      await editor.screenshot(`traffic-${theme}`);
      assert.deepEqual(await editor.axe(editor.panel), []);
    }
    await editor.screenshot('traffic-page', editor.page.locator('.part.editor'));
    await field('Traffic').press('ArrowDown');
    await editor.panel.getByRole('region', { name: 'Text' }).getByRole('link').first().waitFor();
    await field('Traffic').press('ArrowUp');
    await button('Open in tool panel').waitFor();
    await field('Traffic').press('Enter');
    await editor.panel.getByRole('heading', { name: 'refuse', exact: true }).waitFor();
    await shows('Internal error');
  });

  it('filters, copies, exports, follows a restart and clears', async () => {
    await editor.row('shop').click({ button: 'right' });
    await editor.menuItem('Show traffic');
    await field('Filter').fill('protocolVersion');
    await until(async () => (await rows().count()) === 1);
    await editor.command('MCP Agent: Restart server');
    await editor.pick('shop');
    await until(async () => (await rows().count()) === 2);
    await button('Copy all matching rows').click();
    await until(async () => /"initialize"/.test(await editor.page.evaluate(() => navigator.clipboard.readText())));
    await field('Filter').fill('');
    await rows().nth(5).waitFor();
    await button('Export all matching rows').click();
    await until(async () =>
      (await editor.quickInput.locator('.quick-input-box input').inputValue()).endsWith('.jsonl'),
    );
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await editor.notification('Exported').waitFor();
    const exported = editor.read('shop-traffic.jsonl');
    assert.ok(exported.includes('No stock with ***') && !exported.includes(API_KEY));
    await button('Clear').click();
    await shows('Nothing yet');
  });

  it('comes back after a reload', async () => {
    await editor.command('Developer: Reload Window');
    await editor.page.waitForEvent('load');
    await shows(/shop · ready/i);
  });

  it('keeps the table of 12,000 records, and unfolds a cell', async () => {
    await runWith('records', { count: 12_000 }, 'Showing 100 of 12,000 rows');
    await button('More').first().click();
    await result()
      .getByRole('cell', { name: /word last/ })
      .waitFor();
    await editor.screenshot('panel-large-table');
    await button('Content').click();
    await shows('of 12,000 blocks');
  });

  it('opens an image and a PDF as files', async () => {
    const resource = { uri: 'x://report', mimeType: 'application/pdf', blob: btoa('%PDF-1.4\n\0\0') };
    const content = [
      { type: 'resource', resource },
      { type: 'image', mimeType: 'image/png', data: PNG },
    ];
    await runWith('give', { result: { content } }, 'application/pdf');
    await button('Open in editor').click();
    await tab(/report\.pdf/).waitFor();
    await editor.notification('report.pdf').getByRole('button', { name: 'Save as…' }).waitFor();
    await editor.page.locator('.statusbar', { hasText: '1x1' }).waitFor();
  });

  it('shows the traceback of a saved call', async () => {
    await editor.command('View: Close All Editors');
    await editor.command('Test: Run All Tests');
    await editor.page.getByText('The tool reported an error').first().waitFor();
    await editor.command('Test: Peek Output');
    await editor.page
      .getByText(/shop\.mjs:6/)
      .first()
      .waitFor();
    await editor.screenshot('test-traceback');
  });
});
