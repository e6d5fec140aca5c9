import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calling, cardIn, cardText, itemsOf, lastItem, mirror, plainCopy, statuses } from '../../fixtures/chat';
import { cliIn } from '../../fixtures/cli';
import { openCore } from '../../fixtures/core';
import { startModelEndpoint } from '../../fixtures/model/endpoint';
import { tempDir, testPorts, until } from '../../fixtures/ports';
import { REVISIONS, startTaskServer } from '../../fixtures/servers/tasks';

const KEY = 'sk-0123456789abcdef';
const echo = ({ last }) => `Got: ${last.text}`;
const says = (chat, pattern) => until(() => pattern.test(itemsOf(chat, 'call').at(-1).state.progress?.message));
const cleanups = [];

/** A chat whose first window has closed while its task runs, unless `closes` is false. */
async function leaveTask(revision, { first = calling(['render']), closes = true, ttl } = {}) {
  const server = await startTaskServer(revision, { ttl });
  const model = await startModelEndpoint([first, echo]);
  cleanups.push(server.close, () => model.close().then(() => assert.deepEqual(model.rejected, [])));
  const [storageDir, folder] = [tempDir(), tempDir()];
  const jobs = { url: server.url, headers: { Authorization: `Bearer ${KEY}` }, approvalMode: 'never_require' };
  async function window(servers = { jobs }) {
    const ports = testPorts({ storageDir, env: {} });
    const core = await openCore({ servers, ports, folder, options: { chosenModel: () => model.settings } });
    cleanups.push(() => core.dispose());
    return { core, chats: await core.chats() };
  }
  const { core, chats } = await window();
  const chat = chats.create();
  const turn = chat.send('Render it');
  const task = await server.task();
  if (closes) await core.dispose();
  async function reopen(servers) {
    const next = await window(servers);
    const waiting = next.chats.withTasks();
    assert.deepEqual(
      waiting.map(({ id }) => id),
      [chat.id],
    );
    return { ...next, chat: waiting[0] };
  }
  const results = () => readFileSync(join(storageDir, 'chats', `${chat.id}.jsonl`), 'utf8').match(/"type":"result"/g);
  const claims = () => readdirSync(join(storageDir, 'tasks'));
  return { server, model, task, reopen, results, claims, jobs, first: { core, chat, turn } };
}

describe("a chat's task", () => {
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
  });

  for (const revision of REVISIONS) {
    describe(`in ${revision}`, () => {
      it('outlives the window, and lands once among two, masked and bounded, for the model', async () => {
        const { server, model, task, reopen, results, claims } = await leaveTask(revision);
        assert.equal(await task.isCancelled(), false);
        const [{ chat: one }, { chat: two }] = [await reopen(), await reopen()];
        const view = mirror(one);
        const collected = [one.collectTasks()];
        await says(one, /Running as a task/);
        collected.push(two.collectTasks());
        await says(two, /Another window/);
        await task.finish(`Rendered with ${KEY} ${'frame '.repeat(20_000)}`);
        await Promise.all(collected);
        for (const chat of [one, two]) {
          assert.deepEqual(statuses(chat), ['ok']);
          assert.match(cardText(itemsOf(chat, 'call')[0]), /^Rendered with \[masked:[^]+\[Excerpt:/);
        }
        assert.deepEqual(view, plainCopy(one.transcript));
        assert.equal(model.requests.length, 1);
        await one.resume();
        assert.match(lastItem(one).text, /^Got: Rendered with \[masked:/);
        assert.deepEqual([results().length, server.count('tools/call'), claims()], [1, 1, []]);
      });

      it('asks its question after a reload, and holds back a message until its result', async () => {
        const { model, task, reopen } = await leaveTask(revision);
        const asking = task.ask('Who?');
        const { chat } = await reopen();
        const sent = chat.send('And then?');
        const card = await until(() => itemsOf(chat, 'call').find(({ state }) => state.elicitation));
        chat.answerElicitation(card.id, { action: 'accept', content: { name: 'Ada' } });
        await task.finish(`Hello, ${(await asking).content.name}`);
        await sent;
        assert.match(JSON.stringify(model.requests[1].messages), /Hello, Ada.*And then\?/);
      });

      it('is cancelled by Stop after a reload', async () => {
        const { task, reopen, results } = await leaveTask(revision);
        const { chat } = await reopen();
        const collected = chat.collectTasks();
        await says(chat, /Running as a task/);
        chat.stop();
        await collected;
        await until(task.isCancelled);
        assert.deepEqual([statuses(chat), results().length], [['cancelled'], 1]);
      });

      it('gets a clear result when the server has lost it meanwhile', async () => {
        const { server, reopen } = await leaveTask(revision);
        server.forget();
        const { chat } = await reopen();
        await chat.resume();
        assert.match(lastItem(chat).text, /Got: Error: jobs no longer knows the task/);
        assert.equal(server.count('tools/call'), 1);
      });

      it('stays with the window that began it, and is cancelled by Stop in another', async () => {
        const { task, reopen, results, first } = await leaveTask(revision, { closes: false });
        const { chat } = await reopen();
        const collected = chat.collectTasks();
        await says(chat, /Another window/);
        chat.stop();
        await Promise.all([collected, first.turn]);
        assert.ok(await task.isCancelled());
        assert.match(lastItem(first.chat).text, /The task was cancelled on jobs/);
        assert.equal(results().length, 1);
      });
    });
  }

  it('survives a second reload, a server that is away, and a rename', async () => {
    const { server, task, reopen, jobs } = await leaveTask('2025-11-25');
    const second = await reopen();
    void second.chat.collectTasks();
    await says(second.chat, /Running as a task/);
    await second.core.dispose();
    server.isDown = true;
    const { chat } = await reopen({ renamed: jobs });
    const collected = chat.collectTasks();
    await says(chat, /cannot be reached/);
    await task.finish('Rendered');
    server.isDown = false;
    await collected;
    assert.equal(cardText(await cardIn(chat, 'done')), 'Rendered');
  });

  it("is fetched although its server's calls for this minute are used up", async () => {
    const { task, reopen, jobs } = await leaveTask('2026-07-28');
    const { core, chat } = await reopen({ jobs: { ...jobs, maxCallsPerMinute: 1 } });
    const stop = new AbortController();
    const byHand = { tool: core.catalog.find('render'), arguments: {}, caller: { kind: 'user' }, signal: stop.signal };
    await core.gate.call({ ...byHand, onTask: () => stop.abort() });
    await task.finish('Rendered');
    await chat.collectTasks();
    assert.equal(cardText(await cardIn(chat, 'done')), 'Rendered');
  });

  it('is cancelled by a Stop that comes before it is followed again', async () => {
    const { task, reopen } = await leaveTask('2026-07-28');
    const { core, chat } = await reopen();
    const tool = core.catalog.find('render');
    // The tool is looked up once the server is reached and the task claimed.
    core.catalog.toolOf = () => {
      chat.stop();
      return tool;
    };
    await chat.collectTasks();
    await until(task.isCancelled);
  });

  it('is not shown to another address, and expires', async () => {
    const { reopen, jobs } = await leaveTask('2026-07-28', { ttl: 1500 });
    const other = await startTaskServer('2026-07-28');
    cleanups.push(other.close);
    const { chat } = await reopen({ jobs: { ...jobs, url: other.url } });
    await chat.collectTasks();
    assert.match(cardText(await cardIn(chat, 'done')), /expired before its server could be reached/);
    assert.equal(other.count('tasks/get'), 0);
  });

  it('gives a script its result', async () => {
    const first = calling(['run_script', { code: 'return (await tools.render({})).toUpperCase()' }]);
    const { task, first: window } = await leaveTask('2026-07-28', { first, closes: false });
    await task.finish('Rendered');
    await window.turn;
    assert.match(lastItem(window.chat).text, /Got: "?RENDERED/);
  });

  it('reaches the model when the script that began it is gone', async () => {
    const first = calling(['run_script', { code: 'return await tools.render({})' }]);
    const { task, reopen } = await leaveTask('2026-07-28', { first });
    await task.finish('Rendered');
    const { chat } = await reopen();
    await chat.collectTasks();
    await chat.resume();
    assert.match(lastItem(chat).text, /ran on as a task[^]+Rendered/);
  });

  it('is taken over from a process that was killed', async function () {
    this.timeout(60_000);
    const server = await startTaskServer('2025-11-25');
    const model = await startModelEndpoint([calling(['render']), echo]);
    cleanups.push(server.close, () => model.close());
    const cli = cliIn({ jobs: { url: server.url, approvalMode: 'never_require' } });
    const options = ['--trust', '--base-url', model.settings.baseUrl, '--model', model.settings.name];
    const child = cli.start(['ask', 'Render it', ...options]);
    child.stdin.end();
    const task = await server.task();
    child.kill('SIGKILL');
    const continuing = cli.run(['ask', '--continue', ...options]);
    await task.finish('Rendered');
    assert.equal((await continuing).stdout, 'Got: Rendered\n');
    assert.equal(server.count('tools/call'), 1);
  });
});
