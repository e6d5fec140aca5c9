// Invariants 3 and 6, from where the user stands: a whole turn, judged by the servers' journals.
import assert from 'node:assert/strict';
import { calling, statuses, useChats } from '../fixtures/chat';
import { journaled } from '../fixtures/registry';
import { toolbox } from '../fixtures/servers/toolbox';

const unasked = (entry, options = {}) => ({ ...entry, approvalMode: 'never_require', ...options });

describe('a fault in a turn', () => {
  const open = useChats();

  for (const [fault, call] of Object.entries({ 'a crash': ['crash', {}], 'a timeout': ['sleep', { ms: 60_000 }] }))
    it(`does not repeat a call that ended in ${fault}`, async () => {
      const { entry, seen } = journaled('--only', 'crash,sleep');
      const { chat } = await open([calling(call), 'Done.'], { servers: { box: unasked(entry, { timeout: 1 }) } });
      await chat.send('Go');
      assert.deepEqual(statuses(chat), ['failed']);
      assert.deepEqual(
        seen().calls.map(({ name }) => name),
        [call[0]],
      );
    });

  it('leaves the model every sound tool beside a failed server and a malformed schema', async () => {
    const malformed = JSON.stringify([{ name: 'odd', inputSchema: { type: 'string' } }]);
    const { entry, seen } = journaled('--only', 'echo', '--tools', malformed);
    const servers = { broken: toolbox('--exit-on-start', 'no database'), box: unasked(entry) };
    const { chat, requests } = await open([calling(['echo', { text: 'hi' }]), 'Done.'], { servers });
    await chat.send('Go');
    assert.deepEqual(requests[0].tools, ['echo']);
    assert.deepEqual(
      seen().calls.map((sent) => sent.arguments),
      [{ text: 'hi' }],
    );
    assert.equal(requests[1].last.text, 'hi');
  });
});
