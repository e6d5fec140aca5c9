import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { running, SHELL } from '../../fixtures/changes';
import { calling, cardIn, cardText, itemsOf, mirror, plainCopy, statuses, useChats } from '../../fixtures/chat';
import { cliIn } from '../../fixtures/cli';
import { tempDir, until } from '../../fixtures/ports';
import { readJournal, toolbox } from '../../fixtures/servers/toolbox';

const script = (code) => ['run_script', { code }];
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const TOOLS = [
  {
    name: 'forecast',
    outputSchema: { type: 'object', properties: { rain: { type: 'boolean' } }, required: ['rain'] },
    result: { ...text('It will rain.'), structuredContent: { rain: true } },
  },
  { name: 'order', result: text('{"id": 9007199254740993, "note": "12345678901234567", "items": 2}') },
  { name: 'rows', result: { ...text('Many rows'), structuredContent: { rows: 'r'.repeat(50_000) } } },
].map((tool) => ({
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true, openWorldHint: false },
  ...tool,
}));

describe('run_script', () => {
  const journal = join(tempDir(), 'journal');
  const open = useChats({
    a: { ...toolbox('--journal', journal, '--tools', JSON.stringify(TOOLS)), env: { API_TOKEN: 'MARK-secret-12345' } },
  });
  const written = () =>
    readJournal(journal).calls.flatMap((call) => (call.name === 'write' ? call.arguments.text : []));
  const answering = (chat, answer) =>
    chat.onEvent(({ item }) => item?.state?.phase === 'approval' && chat.answerApproval(item.id, answer));
  async function run(code, answer = { allow: 'chat' }) {
    const opened = await open([calling(script(code)), 'OK']);
    answering(opened.chat, answer);
    await opened.chat.send('Go');
    return { ...opened, told: opened.requests[1].last.text };
  }

  it('makes 50 lookups and a sum in two requests, and shows the model only the sum', async () => {
    const { told, requests, chat } = await run(`
      const ids = Array.from({ length: 50 }, (_, id) => id);
      const rows = await Promise.all(ids.map((id) => tools.echo({ text: JSON.stringify({ id, tag: 'in' + 'ner' }) })));
      return rows.reduce((sum, { id }) => sum + id, 0);`);
    assert.deepEqual([told, requests.length, statuses(chat)], ['1225', 2, Array(51).fill('ok')]);
    assert.doesNotMatch(requests[1].raw, /inner/);
  });

  it('gives structured content, JSON or text, and keeps a long integer exact', async () => {
    const { told, requests } = await run(
      `return [await tools.forecast(), await tools.order(), await tools.echo({ text: 'a\\0b' })]`,
    );
    const [values, note] = told.split('\n');
    assert.deepEqual(JSON.parse(values), [
      { rain: true },
      { id: '9007199254740993', note: '12345678901234567', items: 2 },
      'a\0b',
    ]);
    assert.match(note, /order: Whole numbers too large/);
    assert.match(requests[0].system, /forecast\(…\): \{rain: boolean\}/);
  });

  it('moves large data whole from tool to tool, and reads stored results whole', async () => {
    const { told, requests, chat, endpoint } = await run(
      `return tools.write({ text: await tools.big({ bytes: 2_000_000 }) })`,
    );
    assert.match(told, /^saved note \d+$/);
    assert.equal(written().at(-1), 'x'.repeat(2_000_000));
    assert.ok(requests[1].bytes < 10_000);

    const lengths = () => {
      const [big, rows] = itemsOf(chat, 'call').slice(-2);
      const read = ({ id }) => `(await tools.read_result({ id: '${id}' }))`;
      return calling(script(`return [${read(big)}.length, ${read(rows)}.rows.length]`));
    };
    endpoint.script([calling(['big', { bytes: 90_000 }], ['rows']), lengths, 'OK']);
    await chat.send('Measure');
    assert.equal(requests.at(-1).last.text, '[90000,50000]');
  });

  it('shortens a long return value like any result', async () => {
    assert.match((await run(`return 'y'.repeat(100_000)`)).told, /^y{12000}\n\n\[Excerpt[^]*read_result\(/);
  });

  it('gets credentials masked, as the model would', async () => {
    const { told } = await run(`return [...(await tools.info()).env.API_TOKEN].join(' ')`);
    assert.match(told, /^\[ m a s k e d[^]*stands for a credential/);
  });

  it('asks as a caller of its own kind, and tells the model of an edit', async () => {
    const { chat, services, requests } = await open([calling(script(`await tools.write({ text: 'draft' })`)), 'OK']);
    const call = services.gate.call.bind(services.gate);
    const kinds = [];
    services.gate.call = (request) => (kinds.push(request.caller.kind), call(request));
    answering(chat, { allow: 'once', arguments: { text: 'final' } });
    await chat.send('Go');
    assert.deepEqual([kinds, written().at(-1)], [['script'], 'final']);
    assert.match(requests[1].last.text, /write: The user changed the arguments to \{"text":"final"\}/);
  });

  it('throws on a denial, and names the line and the calls that ran', async () => {
    const code = `await tools.echo({ text: 'one' });\nconsole.log('halfway');\nawait tools.write({ text: 'refused' });\nreturn 1;`;
    const { told, chat } = await run(code, { allow: false, reason: 'not now' });
    assert.match(told, /failed at line 3\. write: The user denied this call: not now\n/);
    assert.match(told, /- echo \{"text":"one"\}: ran\n- write .*: not run, denied[^]*halfway/);
    assert.deepEqual([statuses(chat), written().includes('refused')], [['error', 'ok', 'denied'], false]);
  });

  it('tells the model of errors that the script caught, and cannot run a script or a switched-off tool', async () => {
    const code = `const why = (call) => call.catch((error) => error.message);
      return Promise.all([tools.fail({ text: 'Boom' }), tools.run_script({ code: '1' }), tools.count()].map(why))`;
    const { chat, core, requests } = await open([calling(script(code)), 'OK']);
    const { offered } = core.catalog;
    chat.chooseTools(
      offered,
      offered.filter(({ alias }) => alias !== 'count'),
    );
    await chat.send('Go');
    assert.match(
      requests[1].last.text,
      /fail: Boom.*no tool named.*count cannot be used now.*\n.*3 of its 3 calls did not/,
    );
  });

  it('withdraws waiting calls when it fails, and lets one that was sent finish', async () => {
    const code = `const slow = tools.sleep({ ms: 300 }); await tools.count();
      await Promise.all([slow, tools.fail(), tools.write({ text: 'withdrawn' })])`;
    const { chat, requests } = await open([calling(script(code)), 'OK']);
    await chat.send('Go');
    assert.deepEqual(statuses(chat), ['error', 'ok', 'ok', 'error', 'cancelled']);
    assert.match(requests[1].last.text, /- sleep .*: ran\n[^]*- write .*: not run$/);
  });

  it('keeps its place among the calls of a reply, also in a reopened chat and the export', async () => {
    const write = (note, ms?) => ['write', { text: note, ms }];
    const code = `['b', 'c'].forEach(async (text) => { await tools.write({ text, ms: 20 }) })`;
    const { chat, chats, window, lines } = await open([
      calling(write('a', 50), script(code), ['count'], script(`await tools.write({ text: 'd' })`), write('e')),
      'OK',
    ]);
    const view = mirror(chat);
    answering(chat, { allow: 'chat' });
    await chat.send('Go');
    assert.deepEqual(written().slice(-5), ['a', 'b', 'c', 'd', 'e']);
    const cards = itemsOf(chat, 'call');
    assert.deepEqual(
      cards.map(({ parent }) => cards.findIndex(({ id }) => id === parent)),
      [-1, -1, 1, 1, -1, -1, 5, -1],
    );
    assert.equal(lines().filter(({ type }) => type === 'result').length, cards.length);
    assert.deepEqual(view, plainCopy(chat.transcript));
    assert.deepEqual(plainCopy((await window().open(chat.id)).transcript), view);
    assert.match(
      await chats.exportMarkdown(chat.id),
      /```js\n\['b'[^]*\n> \*\*Tool call\*\* a: write[^]*> \{"text":"b"/,
    );
  });

  it('stops with its calls, whose effects outlive a new answer', async () => {
    const code = `await tools.write({ text: 'kept' }); try { await tools.sleep({ ms: 60_000 }) } finally { await tools.write({ text: 'late' }) }`;
    const { chat, requests } = await open([calling(script(code)), 'Again']);
    answering(chat, { allow: 'chat' });
    const turn = chat.send('Go');
    await until(() => readJournal(journal).calls.at(-1)?.arguments.ms === 60_000);
    chat.stop();
    await turn;
    assert.deepEqual([statuses(chat), written().at(-1)], [['cancelled', 'ok', 'cancelled'], 'kept']);
    assert.match(cardText(itemsOf(chat, 'call')[0]), /stopped[^]*write .*: ran\n- sleep .*: may have run/);
    await chat.regenerate();
    assert.match(requests[1].raw, /write on a with .*kept/);
  });

  it('is not run again after a kill, and the model learns how far it got', async () => {
    const code = `await tools.echo({ text: 'first' }); await tools.write({ text: 'never' })`;
    const { chat, window, file, requests } = await open([calling(script(code)), 'OK']);
    const turn = chat.send('Go');
    await cardIn(chat, 'approval');
    const atKill = readFileSync(file);
    chat.stop();
    await turn;
    writeFileSync(file, atKill);
    await (await window().open(chat.id)).resume();
    assert.match(requests[1].last.text, /No result was recorded[^]*echo .*: ran\n- write .*: may have run/);
    assert.ok(!written().includes('never'));
  });

  it('is not offered for a small context window', async () => {
    const { chat, model, requests } = await open('OK');
    for (const contextWindow of [undefined, 32_000, 8000]) {
      model.contextWindow = contextWindow;
      await chat.send('Go');
    }
    assert.deepEqual(
      requests.map(({ definitions }) => definitions.some(({ name }) => name === 'run_script')),
      [true, true, false],
    );
  });

  it('runs from the built command line, which shows its calls under it', async () => {
    const { endpoint } = await open([calling(script(`return tools.echo({ text: 'hi' })`)), ({ last }) => last.text]);
    const { stdout, stderr } = await cliIn({ a: toolbox() }).run(['ask', 'Go', '--trust'], { env: endpoint.env });
    assert.equal(stdout, 'hi\n', stderr);
    assert.match(stderr, /A script calls:\n {2}echo .*: ok.*\nrun_script .*: ok/);
  });

  it('has its changes to files undone with the turn', async () => {
    const { name, arguments: args } = running('echo new > a').calls[0];
    const { endpoint } = await open([calling(script(`await tools.${name}(${JSON.stringify(args)})`)), 'OK']);
    const cli = cliIn({ shell: SHELL }, { a: 'old\n' });
    const onDisk = () => readFileSync(join(cli.folder, 'a'), 'utf8');
    const { stdout } = await cli.run(['ask', 'Go', '--trust', '--json'], { env: endpoint.env });
    assert.deepEqual([onDisk(), JSON.parse(stdout).calls.map(({ parent }) => parent)], ['new\n', [undefined, 0]]);
    await cli.run(['undo', '--yes']);
    assert.equal(onDisk(), 'old\n');
  });
});
