import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { save } from '../../fixtures/authoring';
import { pause, running, SHELL } from '../../fixtures/changes';
import { calling, itemsOf, mirror, plainCopy } from '../../fixtures/chat';
import { changedByTurn, undo } from '../../fixtures/pairs';
import { useWindows } from '../../fixtures/window';

const KEY = 'sk-0123456789abcdef';

describe("an app's own call", () => {
  const open = useWindows();

  /** A chat with one card, and a way to call as that card's app. */
  async function withApp(more = {}) {
    const window = await open({ user: { shell: { ...SHELL, env: { API_TOKEN: KEY }, ...more } } });
    await window.ask(calling(['look', { code: 'true' }]));
    const card = () => itemsOf(window.chat, 'call')[0];
    function call(name, code) {
      const tool = window.catalog.find(name);
      const chat = { id: window.chat.id, title: '' };
      const caller = { kind: 'app', server: tool.server, chat, sessions: new Map(), excludes: () => false };
      const { signal } = new AbortController();
      return window.chat.callForApp(card().id, { tool, arguments: { code }, caller, signal });
    }
    return { window, card, call };
  }

  it('is on its card and in the export, masked, and can be undone after a reload', async () => {
    const { window, card, call } = await withApp();
    const view = mirror(window.chat);
    await call('look', 'true');
    await call('run', `touch saved # ${KEY}`);
    assert.deepEqual(view, plainCopy(window.chat.transcript));
    const { appCalls } = card();
    assert.match(appCalls.latest.join(), /^run \{"code":"touch saved # \[masked:\w+\]"\}$/);
    await window.reload();
    assert.deepEqual(card().appCalls, appCalls);
    assert.match(await window.chats.exportMarkdown(window.chat.id), /app made 1 call[^]*touch saved/);
    assert.deepEqual((await undo(window.chat)).restored, ['saved']);
    assert.deepEqual(readdirSync(window.folder), []);
  });

  it('is not listed if it was never sent', async () => {
    const { card, call } = await withApp({ maxCallsPerMinute: 1 });
    assert.equal((await call('run', 'true')).status, 'failed');
    assert.equal(card().appCalls, undefined);
  });

  it('is named to the model only once its answer is replaced, and without its arguments', async () => {
    const { window, call } = await withApp();
    await call('run', 'echo typed');
    window.model.script(['Again']);
    await window.chat.regenerate();
    assert.match(window.model.requests.at(-1).raw, /run on shell: called by an app/);
    assert.doesNotMatch(window.model.requests.at(-1).raw, /typed/);
  });

  it("holds up no undo and takes none of the user's edits when it polls", async () => {
    const { window, card, call } = await withApp();
    const middle = pause();
    const poll = () => call('run', `[ -e slow ] || exit 0; ${middle.code}`);
    await poll();
    save(window.folder, 'slow', '');
    const waiting = poll();
    await middle.reached();
    save(window.folder, 'mine', '');
    await undo(window.chat);
    middle.release();
    await waiting;
    assert.deepEqual([await changedByTurn(window.chat), card().appCalls.total], [[[]], 2]);
  });

  it("leaves a later turn's changes under that turn while it runs", async () => {
    const { window, call } = await withApp();
    const middle = pause();
    const waiting = call('run', `touch early; ${middle.code}`);
    await middle.reached();
    await window.ask(running('touch late'));
    middle.release();
    await waiting;
    assert.deepEqual(await changedByTurn(window.chat), [['added early'], ['added late']]);
  });
});
