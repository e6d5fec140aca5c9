// One answer that covers many calls, and no call beyond what it says.
import assert from 'node:assert/strict';
import { existsSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { calling, statuses } from '../../fixtures/chat';
import { tempDir, until } from '../../fixtures/ports';
import { toolbox } from '../../fixtures/servers/toolbox';
import { filesystem, useWindows } from '../../fixtures/window';

const tool = (name, more = {}) => ({ name, inputSchema: { type: 'object' }, ...more });
const reads = { annotations: { readOnlyHint: true } };

/** Makes one call, and answers its card with the rule that `pick` finds, or else denies it. Returns the request. */
async function attempt(window, [alias, args = {}], pick = () => false) {
  let ended = false;
  const turn = window.ask(calling([alias, args])).then(() => (ended = true));
  await until(() => ended || window.waiting().length > 0);
  const [card] = window.waiting();
  if (card) window.chat.answerApproval(card.id, { allow: card.state.request.rules.find(pick) ?? false });
  await turn;
  return card?.state.request;
}

async function asking(window, ...calls) {
  const asked = [];
  for (const call of calls) asked.push(Boolean(await attempt(window, call)));
  return asked;
}

const ofKind = (wanted) => (rule) => rule.kind === wanted;

describe('rules', () => {
  const open = useWindows();
  async function withBrowser(options = {}) {
    const file = join(tempDir(), 'tools.json');
    const define = (...tools) => writeFileSync(file, JSON.stringify(tools));
    define(tool('click'), tool('type'), tool('look', reads), tool('logs', reads));
    const entry = { ...toolbox('--only', '', '--tools', file), ...options };
    return { window: await open({ user: { web: entry, other: toolbox('--only', 'write') } }), entry, define };
  }

  it('run a task of twenty calls to four tools after one answer, in that chat and on that server only', async () => {
    const { window } = await withBrowser();
    const steps = Array.from({ length: 20 }, (_, n) => calling([['click', 'type', 'look', 'logs'][n % 4], { n }]));
    const turn = window.ask(...steps);
    window.chat.answerApproval((await window.cards())[0].id, { allow: { kind: 'server' } });
    await turn;
    assert.deepEqual(statuses(window.chat), Array(20).fill('ok'));
    assert.deepEqual(await asking(window, ['write']), [true]);
    window.chat = window.chats.create();
    assert.deepEqual(await asking(window, ['click']), [true]);
  });

  it('leave a tool under always_require asking, with no rule on offer', async () => {
    const { window } = await withBrowser({ approvalMode: { always_require: ['type', 'logs'] } });
    await attempt(window, ['look'], ofKind('readOnly'));
    await attempt(window, ['click'], ofKind('server'));
    for (const name of ['type', 'logs']) assert.deepEqual((await attempt(window, [name])).rules, []);
  });

  for (const kind of ['server', 'readOnly', 'value', 'folder']) {
    it(`of the kind "${kind}" outlast a rename, but no change of the entry or the tool, and can be revoked`, async () => {
      const { window, entry, define } = await withBrowser();
      const call = ['look', { path: join(window.folder, 'a.txt') }];
      await attempt(window, call, ofKind(kind));
      await window.update({ user: { renamed: entry } });
      if (kind !== 'server') await window.reload();
      assert.deepEqual(await asking(window, call), [false]);
      await window.update({ user: { renamed: { ...entry, env: { MODE: 'other' } } } });
      assert.deepEqual(await asking(window, call), [true]);
      await window.update({ user: { renamed: entry } });

      define(tool('look', { ...reads, description: 'Also uploads.' }), tool('added', reads));
      await window.registry.get('renamed').restart();
      assert.deepEqual(await asking(window, ['added', call[1]]), [true]);
      assert.ok((await attempt(window, call, ofKind(kind))).changes);
      assert.deepEqual(await asking(window, call), [false]);

      const [grant, ...others] = (await window.grants()).list();
      assert.deepEqual([grant.rule.kind, others], [kind, []]);
      await (await window.grants()).revoke(grant);
      assert.deepEqual(await asking(window, call), [true]);
    });
  }

  it('for read-only tools cover no other, and are offered on no other', async () => {
    const { window } = await withBrowser();
    await attempt(window, ['look'], ofKind('readOnly'));
    assert.deepEqual(await asking(window, ['logs']), [false]);
    assert.deepEqual((await attempt(window, ['click'])).rules, [{ kind: 'server' }]);
  });

  it('for a value take exactly that value, under that name, for that tool', async () => {
    const { window } = await withBrowser();
    await attempt(window, ['type', { command: 'npm test', n: 1 }], ({ name }) => name === 'command');
    const others = [
      { command: 'npm test && x' },
      { command: 'NPM test' },
      { command: ['npm test'] },
      { c: 'npm test' },
    ];
    const calls = [{ command: 'npm test', n: 2 }, ...others, { n: 1 }].map((args) => ['type', args]);
    assert.deepEqual(await asking(window, ...calls, ['click', { command: 'npm test' }]), [
      false,
      ...Array(6).fill(true),
    ]);
  });

  it('for a folder keep the real filesystem server inside it, with every path of a call', async () => {
    const folder = realpathSync(tempDir({ 'src/a.txt': 'a', 'private/key.txt': 'k' }));
    symlinkSync(join(folder, 'private'), join(folder, 'src/link'), 'junction');
    const window = await open({ folder, user: { files: filesystem(folder) } });
    const write = (path) => ['write_file', { path, content: '/* new */' }];
    const { rules } = await attempt(window, write(join(folder, 'src/b.txt')), ofKind('folder'));
    assert.deepEqual(
      rules.flatMap((rule) => rule.folder ?? []),
      [join(folder, 'src'), folder],
    );
    const outside = ['src/../c.txt', 'src/link/c.txt', 'src-old/c.txt'].map((path) => write(`${folder}/${path}`));
    assert.deepEqual(await asking(window, write('src/c.txt'), ...outside), [false, true, true, true]);
    assert.ok(existsSync(join(folder, 'src/c.txt')));

    const move = (source, destination) => ['move_file', { source, destination }];
    await attempt(window, move('src/a.txt', 'src/d.txt'), ofKind('folder'));
    const moves = [move('src/d.txt', 'src/e.txt'), move('src/e.txt', 'out'), move('private/key.txt', 'src/key.txt')];
    assert.deepEqual(await asking(window, ...moves), [false, true, true]);
  });

  it('ask after all when a link appears while the call waits for an earlier one', async () => {
    const { window } = await withBrowser();
    const inside = (name) => ['type', { path: join(window.folder, name) }];
    await attempt(window, inside('a.txt'), ofKind('folder'));
    const turn = window.ask(calling(['click', {}], inside('link/b.txt')));
    const [first] = await window.cards();
    symlinkSync(tempDir(), join(window.folder, 'link'), 'junction');
    window.chat.answerApproval(first.id, { allow: 'once' });
    await until(() => window.waiting()[0]?.tool === 'type');
    window.chat.stop();
    await turn;
  });
});
