import assert from 'node:assert/strict';
import { calling, statuses, useChats } from '../../fixtures/chat';
import { toolbox } from '../../fixtures/servers/toolbox';

const BUILT_INS = ['search_tools', 'call_tool', 'run_script'];
const DEFERRING = [
  { api: 'responses', models: ['gpt-5.4'] },
  { api: 'anthropic', models: ['claude-sonnet-4-5'] },
];

const serverOf = (descriptions, ...flags) => {
  const tools = Object.entries(descriptions).map(([name, description]) => ({
    name,
    description,
    inputSchema: { type: 'object' },
  }));
  return { ...toolbox('--only', '', '--tools', JSON.stringify(tools), ...flags), approvalMode: 'never_require' };
};
const weather = serverOf({ forecast: 'Tells the weather.', pollen: 'Counts pollen.' });
const ledger = serverOf({ balance: `Sums an account. ${'Debits come first. '.repeat(300)}` });

/** The servers' tools that the first request of a chat defines. */
const listed = ([{ body }]) =>
  body.tools
    .filter((tool) => !tool.defer_loading)
    .map((tool) => tool.name ?? tool.function.name)
    .filter((name) => !BUILT_INS.includes(name));

describe('the tools that a chat begins with', () => {
  const open = useChats({ weather, ledger });

  it("are the first message's matches in a large set, so that the first call needs no search", async () => {
    const servers = { weather, ledger, large: serverOf({}, '--many', '300') };
    const { chat, requests } = await open([calling(['forecast']), 'Sunny.', 'Nothing.'], { servers });
    await chat.send('What will the weather be?');
    assert.deepEqual([listed(requests), statuses(chat)], [['forecast', 'pollen'], ['ok']]);
    assert.match(requests[0].system, /# Tool index\n.*\n"ledger": balance\n"large": tool_0/);
    await chat.send('And my balance?');
    assert.deepEqual(requests.at(-1).body.tools, requests[0].body.tools);
  });

  it('leave out a match that is too long to send on a guess', async () => {
    const { chat, requests } = await open('OK', { servers: { ledger, large: serverOf({}, '--many', '300') } });
    await chat.send('What is my balance?');
    assert.deepEqual(listed(requests), []);
  });

  for (const options of DEFERRING)
    it(`leave out the servers that the message has nothing to do with, for ${options.models[0]}`, async () => {
      const script = [calling(['search_tools', { names: ['balance'] }]), calling(['balance']), 'Done.'];
      const { chat, requests } = await open(script, options);
      await chat.send('What will the weather be?');
      assert.deepEqual(
        [listed(requests), statuses(chat)],
        [
          ['forecast', 'pollen'],
          ['ok', 'ok'],
        ],
      );
    });

  for (const [message, expected] of [
    ['Put the weather in today.md.', ['forecast', 'pollen', 'save']],
    ['Mail the weather to ada@example.com. At 10.30.', ['forecast', 'pollen']],
  ])
    it(`include the server for files only if one is named: ${message}`, async () => {
      const servers = { weather, ledger, disk: serverOf({ save: 'Writes a file.' }) };
      const { chat, requests } = await open('OK', { ...DEFERRING[0], servers });
      await chat.send(message);
      assert.deepEqual(listed(requests), expected);
    });

  for (const [why, message, options] of [
    ['the model has no deferred tools', 'What will the weather be?', {}],
    ['nothing matches', 'Sut mae?', DEFERRING[0]],
    ['little would be saved', 'What is my balance?', DEFERRING[0]],
  ])
    it(`are all of a small set if ${why}`, async () => {
      const { chat, requests } = await open('OK', options);
      await chat.send(message);
      assert.deepEqual(listed(requests), ['forecast', 'pollen', 'balance']);
    });
});
