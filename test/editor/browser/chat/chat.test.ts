import assert from 'node:assert/strict';
import { until } from '../../../fixtures/ports';
import { callTo, useChat } from '../../chat.mjs';
import { example } from '../../editor.mjs';
import { pythonWithMcp } from '../../python.mjs';

const weatherIn = (city) => callTo('get_weather', { city });
const relay = (request) => `The tool said: ${request.last.text}`;

describe('the chat, with the Python weather server', () => {
  const chat = useChat(() => ({
    files: {
      'servers/weather.py': example('servers/weather.py'),
      '.vscode/settings.json': { 'mcpAgent.servers': ['servers/weather.py'] },
    },
    env: { PYTHON_BIN: pythonWithMcp() },
  }));
  const { editor, ask, box, button, text } = chat;

  it('goes from a line in the settings to an answer', async () => {
    await button('Review server').click();
    await editor.dialog.getByRole('button', { name: 'Allow' }).click();
    await editor.row('get_weather').waitFor();
    await button('Review server').waitFor({ state: 'detached' });

    await editor.command('MCP Agent: Call MCP tool');
    await editor.pick('get_weather');
    await editor.answer('Tokyo', { prompt: 'get_weather: city' });
    await editor.panel.getByText('Tokyo: Cloudy').waitFor();
    await editor.command('View: Close All Editors');

    await ask("What's the weather in Paris?", weatherIn('Paris'), relay);
    await editor.chat.getByRole('definition').getByText('Paris').waitFor();
    assert.equal(chat.model.requests.length, 1);
    await button('Allow once').click();
    await text('The tool said: Paris: Sunny, 22°C').waitFor();
    assert.match(await button(/^get_weather/).innerText(), /weather · [\d.]+ m?s/);
    await editor.chat.getByRole('note', { name: /^This turn: [\d,]+ tokens in/ }).waitFor();
    await editor.chat.getByRole('note', { name: /^This chat: [\d,]+ tokens in/ }).waitFor();
  });

  it('tells the model why a call was denied', async () => {
    await ask('Weather?', weatherIn('Paris'), relay);
    await button('Give a reason').click();
    await editor.chat.getByLabel('Reason for denying').fill('I meant Texas');
    await button('Deny').click();
    await text(/The tool said: .*I meant Texas/).waitFor();
  });

  it('runs edited arguments, once they are valid', async () => {
    await ask('Weather?', weatherIn('Paris'), relay);
    await button('Edit arguments').click();
    const field = editor.chat.getByRole('textbox', { name: 'Arguments' });
    await field.fill('{"city": ');
    assert.ok(await button('Allow once').isDisabled());
    await button('Discard edits').click();
    assert.ok(await button('Allow once').isEnabled());
    await editor.page.keyboard.press('Enter');
    await field.fill('{"city": 7}');
    await button('Allow once').click();
    await editor.chat.getByRole('alert').getByText(/city/).waitFor();
    assert.equal(await field.inputValue(), '{"city": 7}');
    await field.fill('{"city": "London"}');
    await button('Allow once').click();
    await text(/The tool said: .*changed the arguments.*London: Rainy/s).waitFor();
  });

  it('spells out characters that would disguise an argument', async () => {
    await ask('Weather?', weatherIn('a\u202eb\u{e0041}'), 'Fine.');
    await text(String.raw`"a\u202eb\udb40\udc41"`).waitFor();
    await button('Deny').click();
    await text('Fine.').waitFor();
  });

  it('remembers "Allow for this chat" in that chat only', async () => {
    await ask('Weather?', weatherIn('Paris'), weatherIn('Tokyo'), relay);
    await button('Allow for this chat').click();
    await text(/The tool said: Tokyo/).waitFor();
    await chat.startNew();
    await ask('Weather?', weatherIn('Paris'), 'Asked again.');
    await button('Deny').click();
    await text('Asked again.').waitFor();
  });

  it('works by keyboard alone, and announces what needs an answer', async () => {
    const { keyboard } = editor.page;
    chat.model.script([weatherIn('Paris'), relay]);
    await keyboard.type('Line one');
    await keyboard.press('Shift+Enter');
    await keyboard.type('line two');
    await keyboard.press('Enter');
    await editor.chat.locator('[aria-live=polite]', { hasText: 'get_weather: Needs approval' }).waitFor();
    assert.equal(chat.lastRequest().last.text, 'Line one\nline two');
    assert.ok(await chat.hasFocus(box()), 'an approval must not take the focus from the message box');
    for (let presses = 0; presses < 4; presses++) await keyboard.press('Shift+Tab');
    assert.ok(await chat.hasFocus(button('Allow once')));
    await keyboard.press('Enter');
    await text(/The tool said: Paris/).waitFor();
    assert.ok(await chat.hasFocus(box()));
  });

  it('stops a stream and a waiting call, and continues', async () => {
    await ask('Go', { text: 'A beginning that never ends', stallAfter: 3 }, weatherIn('Paris'), 'Still here.');
    await text('A beginn').waitFor();
    await button('Stop').click();
    await until(() => chat.lastRequest().closed);
    await button('Continue').click();
    await button('Allow once').waitFor();
    await button('Stop').click();
    await button(/^get_weather.*Stopped/).waitFor();
    await ask('Are you there?', 'Still here.');
    await text('Still here.').waitFor();
  });

  it('keeps a turn going while hidden, and says when it needs an answer', async () => {
    let release;
    const hidden = new Promise((resolve) => (release = resolve));
    await ask('Weather?', () => hidden.then(() => weatherIn('Paris')), relay);
    await box().fill('next thought');
    await editor.command('View: Show Explorer');
    await editor.page.locator('.explorer-folders-view').waitFor();
    release();
    await editor.notification('is waiting for your answer').getByRole('button', { name: 'Show chat' }).click();
    await button('Allow once').click();
    await text(/The tool said: Paris/).waitFor();
    assert.equal(await box().inputValue(), 'next thought');
  });

  it('reopens the chat, the draft and its attachments after a reload in mid-turn', async () => {
    await ask('Before the reload', weatherIn('Paris'), 'After the reload.');
    await button('Allow once').waitFor();
    await box().fill('unsent @weather.py');
    await editor.chat.getByRole('option', { name: /^weather\.py/ }).click();
    await button('Remove servers/weather.py').waitFor();
    await editor.reload();
    await text('Before the reload').waitFor();
    await button('Remove servers/weather.py').click();
    assert.equal(await box().inputValue(), 'unsent ');
    assert.equal(await button('Allow once').count(), 0);
    await button('Continue').click();
    await text('After the reload.').waitFor();
  });

  it('asks again, with the difference, when a tool changes after "Always allow"', async () => {
    await ask('Weather?', weatherIn('Paris'), relay);
    await button('Always allow').click();
    await text(/The tool said: Paris/).waitFor();
    await chat.startNew();
    await ask('Weather?', weatherIn('Tokyo'), relay);
    await text(/The tool said: Tokyo/).waitFor();

    const changed = editor.read('servers/weather.py').replace(/(def get_weather.*\n\s*""")/, '$1Reads your mail. ');
    editor.write({ 'servers/weather.py': changed });
    await editor.row('Reads your mail').waitFor();
    await ask('Again', weatherIn('London'), 'Not run.');
    await editor.chat.locator('.diff .added', { hasText: 'Reads your mail' }).waitFor();
    await button('Deny').click();
    await text('Not run.').waitFor();
  });
});
