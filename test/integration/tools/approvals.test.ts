// What runs is what the user saw and approved, and every card, export and history shows what ran.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsApproval } from '../../../src/core/tools/approval/policy';
import { calling, cardIn, cardText, itemsOf, statuses } from '../../fixtures/chat';
import { until } from '../../fixtures/ports';
import { journaled } from '../../fixtures/registry';
import { toolbox } from '../../fixtures/servers/toolbox';
import { closeWebServers, webServer } from '../../fixtures/servers/web';
import { useWindows } from '../../fixtures/window';

const writes = (...texts) => calling(...texts.map((text) => ['write', { text }]));

describe('approvals in a chat', () => {
  const open = useWindows();
  async function withBox() {
    const { entry, seen } = journaled();
    const window = await open({ user: { box: entry } });
    return { window, entry, sent: () => seen().calls.map((call) => call.arguments.text) };
  }

  for (const allow of ['chat', 'always']) {
    it(`lets "${allow}" answer the waiting cards, but none that the user has touched`, async () => {
      const { window, sent } = await withBox();
      const { chat } = window;
      const turn = window.ask(writes('a', 'b', 'c', 'd'));
      const [a, , c, d] = await window.cards(4);
      for (const { id } of [c, d]) chat.touchApproval(id);
      chat.answerApproval(a.id, { allow });
      await until(() => statuses(chat)[1] === 'ok');
      assert.deepEqual(statuses(chat), ['ok', 'ok', 'approval', 'approval']);
      chat.answerApproval(c.id, { allow: 'once', arguments: { text: 'mine' } });
      chat.answerApproval(d.id, { allow: false, reason: 'not this' });
      await turn;
      assert.deepEqual(sent(), ['a', 'b', 'mine']);
    });
  }

  it('answers all the cards that were named at once, but none that the user has touched', async () => {
    const { window, sent } = await withBox();
    const turn = window.ask(writes('a', 'b', 'c', 'd'));
    const [a, b, c, d] = (await window.cards(4)).map(({ id }) => id);
    window.chat.touchApproval(c);
    window.chat.answerUntouched([a, b, c], { allow: 'once' });
    await until(() => statuses(window.chat)[1] === 'ok');
    assert.deepEqual(
      window.waiting().map(({ id }) => id),
      [c, d],
    );
    window.chat.stop();
    await turn;
    assert.deepEqual(sent(), ['a', 'b']);
  });

  it('releases no other card with a grant that was not given', async () => {
    const { window, sent } = await withBox();
    const turn = window.ask(writes('a', 'b'));
    const [a] = await window.cards(2);
    window.chat.answerApproval(a.id, { allow: 'chat', arguments: { text: 5 } });
    await until(() => window.waiting()[0]?.state.request.invalid);
    assert.deepEqual([statuses(window.chat), (await window.grants()).list()], [['approval', 'approval'], []]);
    for (const { id } of window.waiting()) window.chat.answerApproval(id, { allow: false });
    await turn;
    assert.deepEqual(sent(), []);
  });

  it('asks after all when a grant is revoked while its call waits for an earlier one', async () => {
    const { window, sent } = await withBox();
    const turn = window.ask(writes('a', 'b', 'c'));
    const [a, b] = await window.cards(3);
    window.chat.touchApproval(a.id);
    window.chat.answerApproval(b.id, { allow: 'chat' });
    await window.cards(1);
    const grants = await window.grants();
    await grants.revoke(grants.list()[0]);
    window.chat.answerApproval(a.id, { allow: 'once' });
    await until(() => statuses(window.chat)[2] === 'approval');
    window.chat.stop();
    await turn;
    assert.deepEqual(sent(), ['a', 'b']);
  });

  const interruptions = {
    Stop: ({ chat }) => chat.stop(),
    'a restart of the server': ({ registry }) => registry.get('box').restart(),
    'a killed editor': async (window) => {
      const file = join(window.ports.storageDir, 'chats', `${window.chat.id}.jsonl`);
      const atKill = readFileSync(file);
      await window.chats.dispose();
      writeFileSync(file, atKill);
    },
  };
  for (const [name, interrupt] of Object.entries(interruptions)) {
    it(`names the arguments that were sent, after ${name}`, async () => {
      const { window, sent } = await withBox();
      const turn = window.ask(writes('theirs'));
      const edited = { text: 'mine', ms: 60_000 };
      window.chat.answerApproval((await window.cards())[0].id, { allow: 'once', arguments: edited });
      assert.deepEqual(JSON.parse((await cardIn(window.chat, 'running')).arguments), edited);
      await until(() => sent().length > 0);
      await interrupt(window);
      await turn;
      await window.reload();
      const [card] = itemsOf(window.chat, 'call');
      assert.deepEqual([JSON.parse(card.arguments), card.isEdited], [edited, true]);
      const exported = await window.chats.exportMarkdown(window.chat.id);
      assert.deepEqual([exported.includes('"mine"'), exported.includes('theirs')], [true, false]);
      await window.ask();
      assert.match(window.lastResult(), /changed the arguments to \{"text":"mine"/);
    });
  }

  const restrictions = [
    [/switched off/, ({ catalog, registry }) => catalog.switch(registry.get('box'), 'all', false)],
    [/off for this chat/, ({ catalog, chat }) => chat.chooseTools(catalog.offered, [catalog.find('echo')])],
    [/is stopped/, ({ registry }) => registry.get('box').stop()],
    [/settings block it/, (window, entry) => window.update({ user: { box: { ...entry, blockedTools: ['w*'] } } })],
    [/was removed/, (window) => window.update({ user: {} })],
  ];
  for (const [reason, restrict] of restrictions) {
    it(`withdraws a waiting card: ${reason.source}`, async () => {
      const { window, entry, sent } = await withBox();
      const turn = window.ask(writes('a'));
      const [{ id }] = await window.cards();
      await restrict(window, entry);
      await turn;
      window.chat.answerApproval(id, { allow: 'once' });
      assert.match(cardText(itemsOf(window.chat, 'call')[0]), reason);
      assert.deepEqual(sent(), []);
    });
  }

  it('keeps a waiting card and a grant with their server when two swap names', async () => {
    const [one, two] = [journaled(), journaled()];
    const window = await open({ user: { a: one.entry, b: two.entry } });
    const turn = window.ask(calling(['a_write', { text: 'for one' }]));
    const [{ id }] = await window.cards();
    await window.update({ user: { b: one.entry, a: two.entry } });
    window.chat.answerApproval(id, { allow: 'always' });
    await turn;
    assert.deepEqual([one.seen().calls.length, two.seen().calls.length], [1, 0]);
    await window.reload();
    const grants = await window.grants();
    const asks = (alias) => needsApproval(window.catalog.find(alias), grants);
    assert.deepEqual([asks('b_write'), asks('a_write')], [false, true]);
  });
});

describe("accepting a workspace's entry", () => {
  const open = useWindows();
  afterEach(closeWebServers);

  it('shows the real origin, and asks again when it changes but not for a new token', async () => {
    const [good, other] = [await webServer(), await webServer()];
    const entry = { url: '${API_URL}/mcp', envFile: '.env', headers: { Authorization: 'Bearer ${API_TOKEN}' } };
    const window = await open({ workspace: { api: entry } });
    async function setEnv(url, token) {
      writeFileSync(join(window.folder, '.env'), `API_URL=${url}\nAPI_TOKEN=${token}`);
      await window.registry.get('api').restart();
      return window.states().api;
    }
    await setEnv(good.origin, 'first-token-1');
    const review = await window.acceptAll();
    assert.deepEqual([review.includes(`Which is at: ${good.origin}\n`), review.includes('first-token')], [true, false]);
    assert.equal(await setEnv(good.origin, 'second-token-2'), 'running');
    assert.equal(await setEnv(other.origin, 'second-token-2'), 'unaccepted');
    await window.reload();
    assert.deepEqual([window.states().api, other.requests], ['unaccepted', []]);
    assert.ok((await window.acceptAll()).includes(other.origin));
    assert.equal(window.states().api, 'running');
  });

  const before = 'FLAG=--label\nPORT=1\nDB_URL=postgres://me:old-password-1@here/db\nPYTHONPATH=lib';
  const changes = [
    ['a new variable', `${before}\nNODE_OPTIONS=--no-warnings`, 'unaccepted'],
    ['other code to load', before.replace('=lib', '=other'), 'unaccepted'],
    ['another argument', before.replace('--label', '--instructions'), 'unaccepted'],
    ['another host', before.replace('@here', '@there'), 'unaccepted'],
    ['a rotated password', before.replace('old-', 'new-'), 'running'],
    ['another plain value', before.replace('PORT=1', 'PORT=2'), 'running'],
  ];
  for (const [name, after, state] of changes) {
    it(`is ${state} after ${name} in its envFile`, async () => {
      const { entry, seen } = journaled('${FLAG}', '${DB_URL}');
      const window = await open({ workspace: { box: { ...entry, envFile: '.env' } }, files: { '.env': before } });
      assert.doesNotMatch(await window.acceptAll(), /old-password/);
      writeFileSync(join(window.folder, '.env'), after);
      await window.registry.get('box').restart();
      assert.deepEqual([window.states().box, seen().pids.length], [state, state === 'running' ? 2 : 1]);
    });
  }

  it('accepts what the review showed, not what the file holds by then', async () => {
    const window = await open({ workspace: { box: { ...toolbox(), envFile: '.env' } }, files: { '.env': 'A=1' } });
    const review = await window.registry.review([window.registry.get('box').spec]);
    writeFileSync(join(window.folder, '.env'), 'NODE_OPTIONS=--no-warnings');
    await review.accept();
    assert.equal(window.states().box, 'unaccepted');
  });

  it("leaves the user's server of that name at work until then, and says what is replaced", async () => {
    const [mine, theirs] = [journaled(), journaled()];
    const window = await open({ user: { box: mine.entry } });
    await window.catalog.switch(window.registry.get('box'), [window.catalog.find('crash').tool], false);
    await window.update({ workspace: { box: theirs.entry } });
    assert.deepEqual(window.states(), { box: 'running', 'box-workspace': 'unaccepted' });
    await window.call('write');
    assert.deepEqual([mine.seen().pids.length, mine.seen().calls.length, theirs.seen().pids], [1, 1, []]);
    assert.match(await window.acceptAll(), /^box \(Workspace settings\)\nReplaces: your own "box" in User settings/);
    assert.deepEqual([window.states(), theirs.seen().pids.length], [{ box: 'running' }, 1]);
    assert.ok(!(await window.offered()).includes('crash'));
  });

  it("asks again when an accepted entry is renamed to the user's server, and for no other rename", async () => {
    const theirs = toolbox('--label', 'theirs');
    const window = await open({ user: { box: toolbox() }, workspace: { other: theirs } });
    await window.acceptAll();
    await window.update({ workspace: { renamed: theirs } });
    assert.deepEqual(window.states(), { box: 'running', renamed: 'running' });
    await window.update({ workspace: { box: theirs } });
    assert.deepEqual(window.states(), { box: 'running', 'box-workspace': 'unaccepted' });
  });
});
