// The agent's own costs. Usage: npx tsx bench/chat.mts [LIVEMCPBENCH_FOLDER]
import { copyFileSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

// The fixtures are CommonJS.
const require = createRequire(import.meta.url);
const { createChats } = require('../src/core/chat/chats');
const { resolveModel } = require('../src/core/models/resolve');
const { openCore } = require('../test/fixtures/core');
const { startModelEndpoint } = require('../test/fixtures/model-endpoint');
const { tempDir, testPorts } = require('../test/fixtures/ports');
const { toolbox } = require('../test/fixtures/servers/toolbox');

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const unasked = (...flags) => ({ ...toolbox(...flags), approvalMode: 'never_require' });
const chatsOn = (core, model) =>
  createChats({ ...core, model: async () => model, workspace: () => core.workspace, instructions: () => '' });

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The loop's time per step with history on. Model and gate answer at once, so that theirs is left out. */
async function stepMs(tools, messages) {
  const core = await openCore({ servers: { a: unasked('--only', '', '--many', String(tools)) } });
  const result = { content: [{ type: 'text', text: 'word '.repeat(100) }] };
  const gate = { ...core.gate, call: async () => ({ status: 'ok', result, durationMs: 0, warnings: [] }) };
  const starts = [];
  let left = 0;
  const stream = async () => {
    starts.push(performance.now());
    const calls = left-- > 0 ? [{ id: `call_${starts.length}`, name: 'tool_1', arguments: '{}' }] : [];
    return { text: 'word '.repeat(100), reasoning: '', calls, end: 'done' };
  };
  const model = { name: 'instant', provider: 'none', maxTools: 128, stream };
  const steps = [];
  let chat;
  for (let round = 0; round < 12; round++) {
    chat = chatsOn({ ...core, gate }, model).create();
    for (let index = 0; index < messages / 2; index++) await chat.send('word '.repeat(20));
    left = 25;
    await chat.send('Go');
    steps.push(...starts.slice(-25).map((time, index) => time - starts.at(index - 26)));
  }
  const openMs = await timed(() => chatsOn(core, model).open(chat.id));
  await core.dispose();
  return { tools, messages, stepMs: median(steps).toFixed(3), openMs: openMs.toFixed(1) };
}

async function listMs(count) {
  const core = await openCore({ servers: {} });
  const stream = async () => ({ text: 'word '.repeat(400), reasoning: '', calls: [], end: 'done' });
  const chats = chatsOn(core, { name: 'instant', provider: 'none', maxTools: 128, stream });
  const chat = chats.create();
  for (let index = 0; index < 10; index++) await chat.send('A question');
  const file = (id) => join(core.ports.storageDir, 'chats', `${id}.jsonl`);
  for (let index = 1; index < count; index++) copyFileSync(file(chat.id), file(index));
  const row = { chats: count };
  for (const [name, query] of Object.entries({ firstMs: '', againMs: '', noMatchMs: 'absent', allMatchMs: 'question' }))
    row[name] = (await timed(() => chats.list(query))).toFixed(0);
  return row;
}

/** Ten requests: searches from the data set, each followed by a call of its best match with a 1 KB result. */
async function requestBytes(dataDir) {
  const read = (name) => JSON.parse(readFileSync(join(dataDir, name), 'utf8'));
  const result = { content: [{ type: 'text', text: 'word '.repeat(200) }] };
  const servers = {};
  for (const [name, { tools }] of Object.entries(read('catalog.json'))) {
    const file = join(tempDir({ 'tools.json': tools }), 'tools.json');
    servers[name] = { ...unasked('--only', '', '--tools', file), connectionTtl: 0.1 };
  }
  const core = await openCore({ servers });
  const gate = { ...core.gate, warm() {}, call: async () => ({ status: 'ok', result, durationMs: 0, warnings: [] }) };
  const endpoint = await startModelEndpoint();
  const model = await resolveModel(endpoint.settings, testPorts({ env: {} }), core.workspace);
  const queries = read('tasks.json').flatMap(({ searches }) => searches.map(({ query }) => query));
  const callBest = ({ last }) => ({ calls: [{ name: /^- (\S+)/m.exec(last.text)?.[1] ?? 'none' }] });
  const totals = [];
  for (let start = 0; start + 5 <= queries.length; start += 5) {
    const steps = queries
      .slice(start, start + 5)
      .flatMap((query) => [{ calls: [{ name: 'search_tools', arguments: { query } }] }, callBest]);
    endpoint.script([...steps.slice(0, 9), 'Done']);
    await chatsOn({ ...core, gate }, model)
      .create()
      .send('A task');
    totals.push(endpoint.requests.slice(-10).reduce((sum, { bytes }) => sum + bytes, 0));
  }
  const definitions = core.catalog.offered.map(({ alias, tool }) => ({
    type: 'function',
    function: { name: alias, description: tool.description, parameters: tool.inputSchema },
  }));
  const allTools = 10 * Buffer.byteLength(JSON.stringify(definitions));
  await Promise.all([core.dispose(), endpoint.close()]);
  return {
    tools: definitions.length,
    tasks: totals.length,
    refused: endpoint.rejected.length,
    firstRequest: endpoint.requests[0].bytes,
    tenSteps: median(totals),
    allTools,
    medianRatio: (allTools / median(totals)).toFixed(1),
    worstRatio: (allTools / Math.max(...totals)).toFixed(1),
  };
}

console.table([await stepMs(20, 20), await stepMs(500, 20), await stepMs(5000, 20), await stepMs(20, 2000)]);
console.table([await listMs(200), await listMs(2000)]);
if (process.argv[2]) console.table([await requestBytes(process.argv[2])]);
