import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { pause, running, SHELL } from '../../fixtures/changes';
import { itemsOf, lastItem, statuses } from '../../fixtures/chat';
import { changedByTurn, undo } from '../../fixtures/pairs';
import { testPorts } from '../../fixtures/ports';
import { useWindows } from '../../fixtures/window';

describe('two windows on one workspace', () => {
  const open = useWindows();

  async function openBoth(shell) {
    const one = await open({ user: { shell } });
    const ports = testPorts({ storageDir: one.ports.storageDir });
    const two = await open({ user: { shell }, folder: one.folder, ports });
    const join = async () => (two.chat = await two.chats.open(one.chat.id));
    return { one, two, join };
  }

  /** The first window waits for an approval with a message queued, and the second has opened that chat. */
  async function withQueuedMessage() {
    const { one, two, join } = await openBoth({ ...SHELL, approvalMode: 'auto' });
    const turn = one.ask(running('true'));
    const [card] = await one.cards();
    void one.chat.send('Queued');
    await join();
    async function finish() {
      one.chat.answerApproval(card.id, { allow: 'once' });
      await turn;
    }
    return { one, two, finish };
  }

  it('send a queued message once between them', async () => {
    const { one, two, finish } = await withQueuedMessage();
    two.model.script(['Answered']);
    await two.chat.sendQueued();
    await finish();
    assert.deepEqual([one.model.requests.length, two.model.requests.length], [1, 1]);
    assert.deepEqual([lastItem(one.chat).text, statuses(one.chat)], ['Answered', ['ok']]);
  });

  it('send no message that the other has withdrawn', async () => {
    const { one, two, finish } = await withQueuedMessage();
    two.chat.withdraw(two.chat.transcript.status.queued[0].id);
    await finish();
    assert.doesNotMatch(one.model.requests.at(-1).raw, /Queued/);
    assert.deepEqual([lastItem(one.chat).text, itemsOf(one.chat, 'notice')], ['Done', []]);
  });

  it("undo each other's turn once its call has ended, and the model is told", async () => {
    const { one, two, join } = await openBoth(SHELL);
    const middle = pause();
    const turn = one.ask(running(`touch a; ${middle.code}`));
    await middle.reached();
    await assert.rejects(undo(await join()), /still working/);
    middle.release();
    await turn;
    assert.deepEqual(await changedByTurn(two.chat), [['added a']]);
    await undo(two.chat);
    assert.deepEqual([readdirSync(one.folder), (await undo(one.chat)).restored], [[], []]);
    await one.ask();
    assert.match(one.model.requests.at(-1).raw, /a: change undone/);
  });

  it('share what is always allowed, and its revocation', async () => {
    const { one, two } = await openBoth({ ...SHELL, approvalMode: 'auto' });
    async function answer(allow) {
      const turn = one.ask(running('true'));
      one.chat.answerApproval((await one.cards())[0].id, { allow });
      await turn;
    }
    await answer('always');
    await two.ask(running('true'));
    const grants = await two.grants();
    await grants.revoke(grants.list()[0]);
    await answer(false);
    assert.deepEqual([statuses(one.chat), statuses(two.chat)], [['ok', 'denied'], ['ok']]);
  });
});
