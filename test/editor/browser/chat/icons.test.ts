import assert from 'node:assert/strict';
import { until } from '../../../fixtures/ports';
import { disc, inline, startIconServer } from '../../../fixtures/servers/icons';
import { callTo, useChat } from '../../chat.mjs';

describe("a server's titles and icons", () => {
  let site;
  before(async () => (site = await startIconServer()));
  after(() => site.close());
  const chat = useChat(() => ({ settings: { 'mcpAgent.servers': { weather: { url: site.url } } } }));
  const { editor } = chat;
  const shownIn = (page) => page.locator('.picture img').filter({ visible: true });
  const shows = (page, fill) =>
    shownIn(page)
      .and(page.locator(`[src="${inline(disc(fill)).src}"]`))
      .waitFor();
  const imageOf = (row) =>
    editor
      .row(row)
      .locator('.custom-view-tree-node-item-icon')
      .evaluate((icon) => icon.style.backgroundImage);

  it('are in the tree, the picker, the panel and a card, but not in a question', async () => {
    await editor.row(/weather.*running.*Acme Weather/).waitFor();
    await chat.ask('Weather?', callTo('forecast'), { text: 'Done.' });
    const card = editor.chat.getByRole('article', { name: /^forecast on weather/ });
    const allow = card.getByRole('button', { name: /^Allow/ }).first();
    await allow.waitFor();
    assert.doesNotMatch(await card.locator('.call-header').innerText(), /Week ahead|Acme/);
    assert.equal(await shownIn(card).count(), 0);
    await allow.click();
    await chat.text('Done.').waitFor();
    await shows(editor.chat, 'gold');
    await editor.command('MCP Agent: Open tool in panel');
    await editor.pick('Week ahead');
    await editor.panel.getByText('weather · Acme Weather · Week ahead').waitFor();
    await shows(editor.panel, 'gold');
    await editor.screenshot('icons-dark');
    await editor.setTheme('light');
    await shows(editor.chat, 'navy');
    await editor.command('MCP Agent: Open tool in panel');
    await editor.quickRow('Week ahead').waitFor();
    await editor.screenshot('icons-light');
    await editor.page.keyboard.press('Escape');
    await editor.command('View: Close All Editors');
  });

  it('come from the cache in a reopened window', async () => {
    await editor.closeWindow();
    site.requests.length = 0;
    await editor.openWindow();
    await editor.row(/weather.*ready.*Acme Weather/).waitFor();
    await until(async () => /\.png/.test(await imageOf('Acme Weather')));
    assert.match(await imageOf('Week ahead'), /\.svg/);
    assert.deepEqual(site.requests, []);
  });

  it('stay on a card whose server is renamed', async () => {
    await chat.ask('Again?', callTo('forecast'), { text: 'Same.' });
    await chat.button('Allow once').click();
    await chat.text('Same.').waitFor();
    await editor.command('MCP Agent: Rename server');
    await editor.pick(/^weather/);
    await editor.answer('sky', { prompt: 'Rename weather' });
    await editor.row(/sky.*Acme Weather/).waitFor();
    await chat.ask('Thanks', 'Welcome.');
    await chat.text('Welcome.').waitFor();
    const card = editor.chat.getByRole('article', { name: /^forecast on weather/ }).last();
    assert.equal(await shownIn(card).count(), 1);
  });
});
