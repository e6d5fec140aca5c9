import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startFrameServer } from '../../src/core/apps/frame-server';
import { policyOf, readDomains } from '../../src/core/apps/policy';
import { AppSession } from '../../src/core/apps/session';
import { calling, itemsOf } from '../fixtures/chat';
import { testPorts, until } from '../fixtures/ports';
import { toolbox } from '../fixtures/servers/toolbox';
import { useWindows } from '../fixtures/window';

const LOOK = { theme: 'dark', variables: {}, locale: 'en', timeZone: 'UTC', width: 200 };
const SITE = 'https://tiles.example.test';
const apps = (more = {}, sites = [SITE]) => ({
  command: process.execPath,
  args: [join(__dirname, '../fixtures/servers/apps.mjs'), ...sites],
  ...more,
});
const text = (words) => [{ type: 'text', text: words }];

describe('MCP Apps', () => {
  const openWindow = useWindows();
  const sessions = [];
  let frames;
  before(() => (frames = startFrameServer(async (url) => url)));
  afterEach(() => sessions.splice(0).forEach((session) => session.dispose()));

  /** Opens the app of the chat's last call, and plays its frame. */
  async function openApp(window) {
    const item = itemsOf(window.chat, 'call').at(-1);
    const { app: link, result } = item.state.outcome;
    const app = { state: undefined, heard: [], added: [] };
    const place = {
      mode: 'inline',
      show: (state) => (app.state = state),
      relay: (message) => app.heard.push(message),
      addToChat: async (addition) => app.added.push(addition),
    };
    const call = { link, result, tool: item.tool, arguments: JSON.parse(item.arguments), chat: window.chat };
    const session = new AppSession(window, { ...call, itemId: item.id }, place, LOOK);
    sessions.push(session);
    void session.open(frames);
    await until(() => app.state);
    let lastId = 0;
    const post = (message) => session.handle({ action: 'relay', json: JSON.stringify({ jsonrpc: '2.0', ...message }) });
    async function request(method, params) {
      const id = ++lastId;
      await post({ id, method, params });
      return until(() => app.heard.find((message) => message.id === id && !message.method));
    }
    const question = (kind) => until(() => app.state.question?.kind === kind && app.state.question);
    if (app.state.phase === 'shown') {
      const appInfo = { name: 'test', version: '1' };
      await request('ui/initialize', { protocolVersion: '2026-01-26', appInfo, appCapabilities: {} });
      await post({ method: 'ui/notifications/initialized' });
    }
    return Object.assign(app, {
      session,
      request,
      question,
      told: async (name) => (await until(() => app.heard.find(({ method }) => method?.endsWith(name)))).params,
      call: (name, args) => request('tools/call', { name, arguments: args }),
      answer: async (kind, answer) => session.handle({ action: 'answer', question: (await question(kind)).id, answer }),
    });
  }

  async function show(tool = 'show', { args = {}, user = { apps: apps() }, ports = testPorts() } = {}) {
    const window = await openWindow({ user, ports });
    await window.ask(calling([tool, args]));
    return { window, app: await openApp(window) };
  }

  const status = async (window) => JSON.parse((await window.call('status')).result.content[0].text);

  it('are announced to servers only where they are shown', async () => {
    const editor = await openWindow({ user: { apps: apps() }, ports: { ...testPorts(), showsApps: true } });
    const terminal = await openWindow({ user: { apps: apps() } });
    const offer = async (window) => (await status(window)).extensions?.['io.modelcontextprotocol/ui'];
    assert.deepEqual(await offer(editor), { mimeTypes: ['text/html;profile=mcp-app'] });
    assert.equal(await offer(terminal), undefined);
  });

  it('get their input and whole result after a reload and a rename, without the tool running again', async () => {
    const { window } = await show('show', { args: { rows: 50_000 } });
    assert.doesNotMatch(JSON.stringify(window.model.requests), /run 1|ui:\/\//);
    await window.update({ user: { renamed: apps() } });
    await window.reload();
    const app = await openApp(window);
    assert.deepEqual(await app.told('tool-input'), { arguments: { rows: 50_000 } });
    const { _meta, structuredContent, content } = await app.told('tool-result');
    assert.deepEqual(
      [_meta, structuredContent.rows.length, content],
      [{ note: 'run 1' }, 50_000, text('Text of show')],
    );
    assert.equal((await status(window)).runs, 0);

    await window.chats.deleteResults(window.chat.id);
    assert.match((await openApp(window)).state.message, /deleted in a clean-up/);
  });

  it('keep their own tools from the model, scripts and other extensions', async () => {
    const window = await openWindow({ user: { apps: apps({ approvalMode: 'never_require' }) } });
    assert.deepEqual((await window.offered()).slice(-2), ['think', 'status']);
    await window.ask(calling(['save', { text: 'a' }]));
    assert.match(window.lastResult(), /no tool named "save"/);
    await window.ask(calling(['run_script', { code: 'await tools.show({}); return tools.save({ text: "a" })' }]));
    assert.match(window.lastResult(), /^Error/);
    assert.equal(itemsOf(window.chat, 'call').find(({ tool }) => tool === 'show').state.outcome.app, undefined);
    const [tool, signal] = [window.catalog.find('save'), new AbortController().signal];
    const outcome = await window.gate.call({ tool, arguments: { text: 'a' }, caller: { kind: 'extension' }, signal });
    assert.match(outcome.message, /only for its server's apps/);
    assert.equal((await status(window)).saves, 0);
  });

  it("call their own server's tools alone, and only as the user allows", async () => {
    const { window, app } = await show('show', { user: { apps: apps(), box: toolbox() } });
    assert.match((await app.call('echo', {})).error.message, /no tool "echo"/);
    assert.match((await app.call('think')).error.message, /not among the tools that this app may call/);
    const caller = { kind: 'app', server: window.registry.get('apps') };
    const [tool, signal] = [window.catalog.find('echo'), new AbortController().signal];
    assert.match((await window.gate.call({ tool, arguments: {}, caller, signal })).message, /not among the tools/);

    const denied = app.call('save', { text: 'a' });
    assert.deepEqual((await app.question('call')).request.arguments, { text: 'a' });
    await app.answer('call', false);
    assert.match((await denied).error.message, /denied/);
    const both = [app.call('save', { text: 'b' }), app.call('save', { text: 'c' })];
    await app.answer('call', 'chat');
    await Promise.all(both);
    assert.equal(app.state.question, undefined);
    assert.equal((await status(window)).saves, 2);
    assert.deepEqual(itemsOf(window.chat, 'call')[0].appCalls.latest, ['save {"text":"b"}', 'save {"text":"c"}']);
  });

  it('are held by switches, exclusions, blocks and Stop', async () => {
    const entry = apps({ approvalMode: 'never_require' });
    const { window, app } = await show('show', { user: { apps: entry } });
    const { catalog, chat, registry } = window;
    const save = async () => (await app.call('save', { text: 'a' })).error?.message ?? 'ran';
    chat.chooseTools(catalog.offered, []);
    assert.match(await save(), /off for this chat/);
    assert.match((await app.request('resources/read', { uri: 'ui://apps/show' })).error.message, /switched off/);
    chat.chooseTools(catalog.offered, [catalog.find('show')]);
    assert.equal(await save(), 'ran');
    assert.match((await app.call('status')).error.message, /off for this chat/);
    assert.equal((await app.request('resources/read', { uri: 'ui://apps/show' })).result.contents.length, 1);
    await catalog.switch(registry.get('apps'), [catalog.find('save').tool], false);
    assert.match(await save(), /switched off/);
    await window.update({ user: { apps: { ...entry, blockedTools: ['save'] } } });
    assert.match(await save(), /settings block it/);
    const { url } = app.state;
    await registry.get('apps').stop();
    assert.match(app.state.message, /is stopped/);
    assert.equal((await fetch(url)).status, 404);
  });

  it('never run a call whose question was open when they closed', async () => {
    const { window, app } = await show();
    void app.call('save', { text: 'a' }).catch(() => {});
    const { id } = await app.question('call');
    await app.session.handle({ action: 'close' });
    await app.told('resource-teardown');
    await app.session.handle({ action: 'answer', question: id, answer: 'once' });
    assert.equal((await status(window)).saves, 0);
  });

  it('open links, send messages and add context only with consent', async () => {
    const opened = [];
    const ports = testPorts();
    ports.browser = { ...ports.browser, open: async (url) => opened.push(url) > 0 };
    const { app } = await show('show', { ports });
    for (const url of ['command:workbench.action.quit', 'file:///etc', 'javascript:1', 'nonsense'])
      assert.match((await app.request('ui/open-link', { url })).error.message, /Only http and https/);
    for (const answer of [false, 'once']) {
      const reply = app.request('ui/open-link', { url: SITE });
      await app.answer('link', answer);
      assert.equal((await reply).result.isError, !answer);
    }
    assert.deepEqual(opened, [`${SITE}/`]);

    await app.request('ui/update-model-context', { content: text('First') });
    const stale = await app.question('context');
    await app.request('ui/update-model-context', { structuredContent: { picked: 2 } });
    await app.session.handle({ action: 'answer', question: stale.id, answer: 'once' });
    const denied = app.request('ui/message', { role: 'user', content: text('No') });
    await app.answer('message', false);
    assert.deepEqual([(await denied).result, app.added], [{ isError: true }, []]);

    const sent = app.request('ui/message', { role: 'user', content: text('Yes')[0] });
    const { message } = await app.question('message');
    await app.answer('message', 'once');
    await sent;
    assert.deepEqual([message.text, message.attachments.map((one) => one.text)], ['Yes', ['{"picked":2}']]);
    assert.deepEqual(app.added, [{ ...app.added[0], ...message, send: true }]);
  });

  for (const tool of ['connected', 'listed'])
    it(`are served only once their sites are allowed, until that is taken back (${tool})`, async () => {
      const { window, app } = await show(tool, { user: { apps: apps({}, [SITE, '*']) } });
      assert.deepEqual(app.state, { phase: 'consent', sites: [SITE] });
      await app.session.handle({ action: 'allowSites' });
      const response = await fetch(await until(() => app.state.url));
      assert.match(await response.text(), /<title>Probe/);
      assert.ok(response.headers.get('content-security-policy').includes(`; connect-src ${SITE}; `));
      await window.reload();
      const again = await openApp(window);
      assert.equal(again.state.phase, 'shown');
      await again.session.handle({ action: 'forgetSites' });
      assert.equal((await openApp(window)).state.phase, 'consent');
    });

  it('say why they cannot be shown', async () => {
    const { window, app } = await show('mistyped');
    assert.match(app.state.message, /not of the type text\/html;profile=mcp-app/);
    await window.ask(calling(['show']));
    const running = await openApp(window);
    await window.update({ user: { apps: apps({}, []) } });
    assert.match(running.state.message, /changed in the settings/);
    await window.update({ user: {} });
    assert.match((await openApp(window)).state.message, /no longer in the settings/);
  });

  it('can declare single sites, but no keyword, scheme or directive, and not the editor', () => {
    const good = [SITE, 'https://*.example.test', 'wss://example.test:444', 'http://localhost:3000', 'example.test/a/'];
    const bad = ['*', 'https:', 'https://*', 'https://*.com', "'self'", `${SITE}; sandbox`, `${SITE} *`, `${SITE},`, 7];
    const editor = ['http://localhost:8080', '127.0.0.1:8080/x', 'http://localhost:*'];
    const { domains, refused } = readDomains(
      { frameDomains: [...good, ...bad, ...editor] },
      new URL('http://127.0.0.1:8080'),
    );
    assert.deepEqual([domains.frameDomains, refused], [good, [...bad, ...editor]]);
    assert.doesNotMatch(policyOf(domains), /'self'|same-origin/);
    const hosted = ['https://*.example.test', 'code.example.test:443'];
    assert.deepEqual(readDomains({ connectDomains: hosted }, new URL('https://code.example.test')).refused, hosted);
  });
});
