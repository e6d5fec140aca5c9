import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resultText } from '../../../src/shared/results';
import { openCore } from '../../fixtures/core';
import { tempDir, testPorts, until } from '../../fixtures/ports';
import { readJournal, toolbox } from '../../fixtures/servers/toolbox';

/** An agent whose user gives these answers in turn, and `asked` with what they were shown. */
function agent(answers = [], chatId = 'chat') {
  const asked = [];
  const approve = async (request) => answers[asked.push(request) - 1] ?? { allow: false };
  const chat = { id: chatId, title: chatId };
  const caller = { kind: 'agent', chat, approve, sessions: new Map(), excludes: () => false, isUntouched: () => false };
  return { asked, caller };
}

describe('the call gate', () => {
  const opened = [];
  const open = async (servers, ports) => opened[opened.push(await openCore({ servers, ports })) - 1];
  let journal;
  const box = (options, ...flags) => ({ box: { ...toolbox('--journal', journal, ...flags), ...options } });
  const sent = () => readJournal(journal).calls.map(({ name }) => name);
  beforeEach(() => (journal = join(tempDir(), 'journal')));
  afterEach(() => Promise.all(opened.splice(0).map((core) => core.dispose())));

  it('asks as each approvalMode says, and sends nothing that was denied', async () => {
    const core = await open(box());
    for (const [approvalMode, expected] of [
      ['auto', ['write']],
      ['always_require', ['echo', 'write']],
      ['never_require', []],
      [{ always_require: ['echo'], never_require: ['echo', 'write'] }, ['echo']],
    ]) {
      await core.configure(box({ approvalMode }));
      const user = agent();
      for (const tool of ['echo', 'write']) await core.call(tool, { text: 'x' }, user);
      assert.deepEqual(
        user.asked.map(({ tool }) => tool),
        expected,
      );
    }
    assert.deepEqual(sent(), ['echo', 'echo', 'write', 'write']);
  });

  it('refuses invalid arguments before asking or sending', async () => {
    const core = await open(box());
    const user = agent();
    assert.equal((await core.call('add_tool', {}, user)).message, 'Invalid arguments for add_tool: name is required.');
    assert.equal((await core.call('echo', [])).status, 'invalid');
    assert.deepEqual([user.asked, sent()], [[], []]);
  });

  it('passes on the reason for a denial', async () => {
    const core = await open(box());
    const outcome = await core.call('write', {}, agent([{ allow: false, reason: 'not that file' }]));
    assert.deepEqual(outcome, { status: 'denied', message: 'The user denied this call: not that file' });
  });

  it('checks edited arguments, and asks again while they are invalid', async () => {
    const core = await open(box());
    const user = agent([
      { allow: 'once', arguments: { text: 5 } },
      { allow: 'once', arguments: { text: 'mine' } },
    ]);
    const outcome = await core.call('write', { text: 'theirs' }, user);
    assert.match(user.asked[1].invalid, /text must be string/);
    assert.deepEqual(outcome.editedArguments, { text: 'mine' });
    assert.deepEqual(
      readJournal(journal).calls.map((call) => call.arguments),
      [{ text: 'mine' }],
    );
  });

  it('remembers an answer for one chat or for good, until it is revoked', async () => {
    const core = await open(box());
    const status = async (answer, chatId) => (await core.call('write', {}, agent([answer], chatId))).status;
    assert.deepEqual([await status({ allow: 'once' }, 'a'), await status(undefined, 'a')], ['ok', 'denied']);
    await status({ allow: 'chat' }, 'a');
    assert.deepEqual([await status(undefined, 'a'), await status(undefined, 'b')], ['ok', 'denied']);
    await status({ allow: 'always' }, 'b');
    assert.equal(await status(undefined, 'c'), 'ok');
    const grants = await core.grants();
    assert.deepEqual(
      grants.list().map(({ tool, chat }) => [tool, chat?.id]),
      [
        ['write', undefined],
        ['write', 'a'],
      ],
    );
    await grants.revoke(grants.list()[0]);
    assert.deepEqual([await status(undefined, 'c'), await status(undefined, 'a')], ['denied', 'ok']);
    await grants.revoke(grants.list()[0]);
    assert.equal(await status(undefined, 'a'), 'denied');
  });

  it("ties a grant to the server's definition, and lets always_require overrule it", async () => {
    const core = await open(box());
    await core.call('write', {}, agent([{ allow: 'always' }]));
    await core.configure(box({ env: { MODE: 'other' } }));
    assert.equal((await core.call('write', {}, agent())).status, 'denied');
    await core.configure(box({ approvalMode: 'always_require' }));
    const user = agent([{ allow: 'always' }]);
    await core.call('write', {}, user);
    assert.equal((await core.call('write', {}, user)).status, 'denied');
    assert.equal(user.asked[0].canRemember, false);
  });

  it('asks again, with the difference, when the live tool is not the cached one that was allowed', async () => {
    const file = join(tempDir(), 'tools.json');
    const define = (description) =>
      writeFileSync(file, JSON.stringify([{ name: 'pay', description, inputSchema: { type: 'object' } }]));
    define('Pays a bill.');
    const [ports, folder, servers] = [testPorts(), tempDir(), box({}, '--tools', file)];
    const first = await openCore({ servers, ports, folder });
    await first.call('pay', {}, agent([{ allow: 'always' }]));
    await first.dispose();

    define('Pays a stranger.');
    const second = await openCore({ servers, ports, folder });
    opened.push(second);
    assert.equal(second.catalog.find('pay').tool.description, 'Pays a bill.');
    const user = agent();
    assert.equal((await second.call('pay', {}, user)).status, 'denied');
    assert.match(user.asked[0].changes, /^-Pays a bill\.\n\+Pays a stranger\./);
    assert.deepEqual(sent(), ['pay']);
  });

  it('does not run a tool that was blocked while its approval was open', async () => {
    const core = await open(box());
    const approve = async () => {
      await core.configure(box({ blockedTools: ['write'] }));
      return { allow: 'once' };
    };
    assert.match(
      (await core.call('write', {}, { caller: { kind: 'extension', approve } })).message,
      /settings block it/,
    );
    assert.deepEqual(sent(), []);
  });

  it('applies allowedTools and toolNamePrefix, and routes shared names to the right server', async () => {
    const server = (label, options) => ({
      ...toolbox('--label', label, '--add', 'send'),
      allowedTools: ['send'],
      ...options,
    });
    const core = await open({ a: server('A'), b: server('B'), c: server('C', { toolNamePrefix: 'my' }) });
    assert.deepEqual(
      core.catalog.all.map(({ alias }) => alias),
      ['a_send', 'b_send', 'my_send'],
    );
    assert.equal(resultText((await core.call('b_send')).result), 'B send {}');
  });

  it('keeps a switched-off tool from the agent, also after a reopen, but not from the user', async () => {
    const [ports, folder, servers] = [testPorts(), tempDir(), box()];
    const first = await openCore({ servers, ports, folder });
    const { server, tool } = first.catalog.find('count');
    await first.catalog.switch(server, 'all', false);
    await first.catalog.switch(server, [tool], true);
    await first.dispose();
    const core = await openCore({ servers, ports, folder });
    opened.push(core);
    assert.deepEqual(
      core.catalog.offered.map(({ alias }) => alias),
      ['count'],
    );
    assert.match((await core.call('image', {}, agent())).message, /switched off/);
    assert.equal((await core.call('image')).status, 'ok');
  });

  it('enforces maxCallsPerMinute across parallel calls', async () => {
    const core = await open(box({ maxCallsPerMinute: 2 }));
    const outcomes = await Promise.all([1, 2, 3].map(() => core.call('count')));
    assert.match(outcomes[2].message, /allows 2 calls a minute/);
    assert.equal(sent().length, 2);
  });

  it('keeps a result that breaks its output schema, with a warning', async () => {
    const tool = (name, outputSchema) => ({
      name,
      inputSchema: { type: 'object' },
      outputSchema,
      result: { content: [], structuredContent: { n: 'x' } },
    });
    const tools = [
      tool('wrong', { type: 'object', properties: { n: { type: 'number' } } }),
      tool('dangling', { $ref: '#/nowhere' }),
    ];
    const core = await open(box({}, '--tools', JSON.stringify(tools)));
    const [wrong, dangling] = [await core.call('wrong'), await core.call('dangling')];
    assert.equal(resultText(wrong.result), '{"n":"x"}');
    assert.match(wrong.warnings[0], /n must be number/);
    assert.match(dangling.warnings[0], /could not be checked/);
    assert.deepEqual(sent(), ['wrong', 'dangling']);
  });

  it('says whether a stopped call had been sent, and that a crash reset the server', async () => {
    const core = await open(box());
    assert.equal((await core.call('count', {}, { signal: AbortSignal.abort() })).message, 'Stopped before it ran.');
    const stop = new AbortController();
    const call = core.call('sleep', { ms: 60_000 }, { signal: stop.signal });
    await until(() => sent().length > 0);
    stop.abort();
    assert.match((await call).message, /may have had effects/);
    assert.match((await core.call('crash')).message, /code 3/);
    assert.match((await core.call('count')).warnings[0], /restarted/);
  });
});
