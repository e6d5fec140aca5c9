import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/paths.mjs';
import { calling } from '../../fixtures/chat';
import { until } from '../../fixtures/ports';
import { callTo, useChat } from '../chat.mjs';
import { panelOf } from '../workbench.mjs';

const node = (path, ...args) => ({ command: process.execPath, args: [join(ROOT, path), ...args] });
const published = (name) => node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, '--stdio');

describe('MCP Apps', () => {
  const reached = [];
  const canary = createServer(({ url }, response) => {
    reached.push(url);
    response.writeHead(200, { 'access-control-allow-origin': '*' }).end();
  });
  canary.on('upgrade', ({ url }, socket) => reached.push(url) && socket.destroy());
  let site;
  let inventory;
  let inventoryUrl;
  before(async () => {
    await once(canary.listen(0, '127.0.0.1'), 'listening');
    site = `http://127.0.0.1:${canary.address().port}`;
    inventory = spawn(process.execPath, ['--import', 'tsx', join(ROOT, 'examples/servers/inventory.ts'), '0']);
    [inventoryUrl] = /http:\S+/.exec(await once(inventory.stdout, 'data'));
  });
  after(() => {
    canary.close();
    inventory.kill();
  });

  const chat = useChat(() => ({
    viewport: { width: 1280, height: 1000 },
    settings: {
      'mcpAgent.servers': {
        apps: node('test/fixtures/servers/apps.mjs', site),
        budget: { ...published('budget-allocator'), approvalMode: 'never_require' },
        basic: published('basic-vanillajs'),
        inventory: { url: inventoryUrl, headers: { Authorization: 'Bearer sample-token' } },
      },
    },
  }));
  const { editor, ask, button, text } = chat;
  const panel = panelOf(editor);
  const frames = (page = editor.chat) => page.locator('iframe');
  const app = (page = editor.chat) => frames(page).last().contentFrame();
  const inApp = (work, argument) => app().locator('html').evaluate(work, argument);
  const press = (name) => app().getByRole('button', { name }).click();
  const status = async () => {
    await ask('Status', callTo('status'), 'Told.');
    await text('Told.').waitFor();
    return JSON.parse(
      chat
        .lastRequest()
        .messages.findLast(({ role }) => role === 'tool')
        .text.split('\n')[0],
    );
  };
  before(async () => {
    await editor.row(/apps.*8 tools/).waitFor();
    await editor.page.locator('.part.sidebar .pane-header', { hasText: 'Servers' }).click();
    await editor.setSidebarWidth(250);
    // Playwright would tell every frame that the theme is light.
    await editor.page.emulateMedia({ colorScheme: null });
  });

  async function look(name, themes = ['dark'], check = async (_theme) => {}) {
    for (const theme of themes) {
      await editor.setTheme(theme);
      await editor.chat.locator(`body.vscode-${theme === 'contrast' ? 'high-contrast' : theme}`).waitFor();
      await check(theme);
      await editor.screenshot(`app-${name}-${theme}`, editor.page.locator('.part.sidebar'));
      assert.equal(await chat.log().evaluate((log) => log.scrollWidth - log.clientWidth), 0);
    }
  }

  it('are not offered as attachments, however their type is spaced and quoted', async () => {
    await chat.box().fill('@ui://apps/');
    // The fixture lists this one without a type.
    await editor.chat.getByRole('option', { name: /^silent/ }).waitFor();
    assert.equal(await editor.chat.getByRole('option', { name: /^show/ }).count(), 0);
    await chat.box().fill('');
  });

  it('show the sample in each theme, and ask before its call', async () => {
    await ask('Umbrellas?', callTo('check_stock', { product: 'umbrella' }), 'London has most.');
    await button('Allow once').click();
    await app().getByText('480').waitFor();
    await app().getByLabel('Product').selectOption('raincoat');
    await editor.chat.getByRole('group', { name: 'The app wants to call check_stock on inventory' }).waitFor();
    await button('Allow once').and(editor.chat.locator(':enabled')).waitFor();
    const colourOf = (page) => page.locator('body').evaluate((body) => getComputedStyle(body).color);
    await look('sample', ['light', 'contrast', 'dark'], () =>
      until(async () => (await colourOf(app())) === (await colourOf(editor.chat))),
    );
    assert.deepEqual(await editor.axe(editor.chat), []);
    await button('Allow once').click();
    await app().getByText('75').waitFor();
  });

  it('run the published basic-vanillajs: its call, link and message', async () => {
    await ask('Time?', callTo('get-time'), 'There.');
    await button('Allow once').click();
    const time = app().locator('#server-time');
    const first = await time.filter({ hasText: /^\d{4}-/ }).innerText();
    await press('Get Server Time');
    await button('Allow once').click();
    await time.filter({ hasText: /^\d{4}-/, hasNotText: first }).waitFor();
    await button('The app made 1 call').click();
    await text('get-time {}').waitFor();

    await app().locator('#link-url').fill(`${site}/link`);
    await press('Open Link');
    await text(`${site}/link`).waitFor();
    await button('Deny').click();
    chat.model.script(['Heard the app.']);
    await chat.box().fill('My own words');
    await press('Send Message');
    await text('This is message text.').waitFor();
    await look('basic');
    await button('Send to chat').click();
    await text('Heard the app.').waitFor();
    assert.match(chat.lastRequest().messages.at(-1).text, /This is message text/);
    assert.equal(await chat.box().inputValue(), 'My own words');
    assert.deepEqual(reached, []);
  });

  it('run the published budget-allocator in the card, a tab, the tool panel and the chat as a tab', async () => {
    const hasSliders = async (page) => {
      await app(page).getByText('Allocated: $100,000 / $100,000').waitFor();
      assert.equal(await app(page).getByRole('slider').count(), 5);
    };
    await ask('Budget', callTo('get-budget-data'), 'Here it is.');
    await hasSliders(editor.chat);
    await until(async () => (await frames().boundingBox()).height === 600);
    assert.ok(await inApp(() => matchMedia('(prefers-color-scheme: dark)').matches));
    await look('budget');
    await button('Open in tab').click();
    await hasSliders(editor.panel);
    await app(editor.panel).getByRole('slider').first().fill('50');
    await app(editor.panel).getByText('Allocated: $125,000').waitFor();
    await editor.screenshot('app-tab');

    await panel.open('get-budget-data');
    await panel.run('Succeeded');
    await hasSliders(editor.panel);
    await editor.screenshot('app-panel');
    await editor.command('View: Close All Editors');
    await editor.command('MCP Agent: Open chat in editor');
    await hasSliders(editor.panel);
    await editor.command('View: Close All Editors');
  });

  it('contain an app, and take no forged message or approval from it', async () => {
    await ask('Two', calling(['show'], ['show']), callTo('get-time'), 'Refused.');
    await frames().first().contentFrame().getByText('Got run').waitFor();
    await app().getByText('Got run').waitFor();
    await button('Allow once').waitFor();
    const policy = await editor.chat.locator('meta[http-equiv]').getAttribute('content');
    assert.match(policy, /media-src data:; frame-src http\S+\/[\da-f-]{36}\/; form-action 'none'; base-uri 'none'$/);

    const readable = await inApp(() => {
      const reads = [() => parent.document, () => top.document, () => document.cookie];
      return [...reads, () => localStorage, () => acquireVsCodeApi].flatMap((read) => {
        try {
          read();
          return String(read);
        } catch {
          return [];
        }
      });
    });
    assert.deepEqual(readable, []);
    assert.equal(await inApp(() => parent.frames.length), 0);

    await inApp(() => void request('tools/call', { name: 'save', arguments: { text: 'a' } }));
    await text('The app wants to call save').waitFor();
    await inApp(async () => {
      parent.postMessage({ type: 'draft', text: 'Forged' }, '*');
      parent.postMessage({ type: 'app', isPageVisible: false }, '*');
      parent.postMessage({ type: 'app', action: 'answer', question: 1, answer: 'always' }, '*');
      parent.postMessage(
        { type: 'events', events: [{ type: 'put', item: { kind: 'notice', id: 'x', text: 'Forged' } }] },
        '*',
      );
      await request('ping');
    });
    assert.deepEqual([await chat.box().inputValue(), await text('Forged').count()], ['', 0]);
    await editor.chat
      .getByRole('group', { name: /call save/ })
      .getByRole('button', { name: 'Deny' })
      .click();
    await text('The app wants to call save').waitFor({ state: 'detached' });
    await button('Deny').click();
    await text('Refused.').waitFor();

    await inApp(async (html, canary) => {
      window.blocked = new Set();
      document.addEventListener('securitypolicyviolation', (event) => blocked.add(event.effectiveDirective));
      for (const tag of ['img', 'script', 'iframe', 'audio', 'link']) {
        const url = `${canary}/${tag}`;
        const element = Object.assign(document.createElement(tag), {
          src: url,
          href: url,

          rel: 'stylesheet',
        });
        html.append(element);
      }
      navigator.sendBeacon(`${canary}/beacon`);
      window.open(`${canary}/popup`);
      await new Promise((resolve) => (new WebSocket(canary.replace('http', 'ws')).onerror = resolve));
      await fetch(`${canary}/fetch`).catch(() => {});
    }, site);
    await until(() => inApp(() => blocked.size === 6));
    await inApp((_, canary) => void setTimeout(() => (location.href = `${canary}/away`)), site);
    await app().getByText('Got run').waitFor({ state: 'detached' });
    // A refused navigation leaves an error page, so the form is tried in the other app.
    const other = frames().first().contentFrame().getByText('Got run');
    await other.evaluate((out, canary) => {
      const form = Object.assign(document.createElement('form'), { action: `${canary}/form` });
      setTimeout(() => out.appendChild(form).submit());
    }, site);
    await other.waitFor({ state: 'detached' });
    assert.equal((await status()).saves, 0);
    assert.deepEqual(reached, []);
  });

  it('take no forged message in the tool panel', async () => {
    await panel.open('show');
    await panel.run('Succeeded');
    await app(editor.panel)
      .getByText('Got run')
      .evaluate(async () => {
        parent.postMessage({ run: null }, '*');
        await request('ping');
      });
    await panel.result().getByText('Text of show').waitFor();
    await editor.command('View: Close All Editors');
  });

  it('show declared sites before the first load, and add context with consent', async () => {
    await ask('Map', callTo('connected'), 'Mapped.');
    await text(site).waitFor();
    await text('Text of connected').waitFor();
    assert.equal(await frames().count(), 0);
    await look('sites');
    await button('Allow and load').click();
    await app().getByText('Got run').waitFor();
    await inApp(async (_, canary) => (await fetch(`${canary}/declared`)).status, site);
    assert.deepEqual(reached.splice(0), ['/declared']);

    await inApp(() => request('ui/update-model-context', { content: [{ type: 'text', text: 'Paris is selected' }] }));
    await text('Paris is selected').waitFor();
    await look('context');
    await button('Add to next message').click();
    await editor.chat.getByText('Context from the connected app').waitFor();
    await ask('Which?', 'Paris.');
    await text('Paris.').waitFor();
    assert.match(chat.lastRequest().messages.at(-1).text, /Paris is selected/);
  });

  it('leave the text result when the app floods the page', async () => {
    await ask('Flood', callTo('show'), 'Flooded.');
    await app().getByText('Got run').waitFor();
    await inApp(() => void setTimeout(() => Array.from({ length: 3000 }, () => parent.postMessage(0, '*'))));
    await text('messages in a second').waitFor();
    await text('Text of show').waitFor();
    await button('Try again').click();
    await app().getByText('Got run').waitFor();
    await button('Hide app').click();
    await text('Text of show').waitFor();
    await frames().waitFor({ state: 'detached' });
  });

  it('leave the text result when the app is broken', async () => {
    await ask('Break', calling(['mistyped'], ['silent']), 'Broken.');
    await text('is not of the type').waitFor();
    await text('Text of mistyped').waitFor();
    await text('It did not start').waitFor();
    await text('Text of silent').waitFor();
    assert.equal(await frames().count(), 0);
    await look('broken');
  });

  it('stay out of folds, have a frame only in view, and come back after a reload', async () => {
    const before = ['think', 'think', 'think'].map((name) => [name]);
    await ask('Show', calling(...before, ['show', { rows: 5000 }], ['think']), 'Shown.');
    const got = await app().getByText('Got run').innerText();
    await button(/^3 calls/).waitFor();
    await app()
      .locator('#out')
      .evaluate((out) => (out.style.height = '200px'));
    await until(async () => (await frames().boundingBox()).height === 200);

    await ask('More', Array.from({ length: 70 }, (_, line) => `Line ${line}`).join('\n\n'));
    await frames().waitFor({ state: 'detached' });
    await chat.log().evaluate((log) => (log.scrollTop = 0));
    await app().getByText(got).waitFor();
    assert.deepEqual(await inApp(() => heard[0].result.hostContext.viewState), { wasWarned: true });

    const page = await editor.chat.locator('body').elementHandle();
    await editor.command('View: Show Explorer');
    await until(() => page.evaluate((body) => !body.querySelector('.app-box')));

    await editor.reload();
    await text('Line 69').waitFor();
    await chat.log().evaluate((log) => (log.scrollTop = 0));
    await app().getByText(got).waitFor();
    const heardOf = (name) => inApp((_, end) => heard.find(({ method }) => method?.endsWith(end)).params, name);
    assert.deepEqual(await heardOf('tool-input'), { arguments: { rows: 5000 } });
    assert.equal((await heardOf('tool-result')).structuredContent.rows.length, 5000);
    assert.equal((await status()).runs, 0);
  });
});
