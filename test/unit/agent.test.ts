import assert from 'node:assert/strict';
import { runAgent } from '../../src/core/agent/loop';
import { resultText } from '../../src/shared/results';

const SERVER = { spec: { name: 'math' }, listing: { instructions: 'Whole numbers only.' } };
const answerWith = (text) => ({
  outcome: { status: 'ok', result: { content: [{ type: 'text', text }] }, durationMs: 0, warnings: [] },
});

function tool(alias, run, { readOnly = false, description } = {}) {
  const definition = {
    name: alias,
    description,
    inputSchema: { type: 'object' },
    annotations: { readOnlyHint: readOnly },
  };
  return { alias, server: SERVER, tool: definition, run };
}

/** Runs the loop on plain objects. Each reply is a text, or a list of `[name, arguments]`. */
async function run(tools, replies, signal = new AbortController().signal) {
  const entries = [{ type: 'user', id: 'question', text: 'Add 2 and 3', attachments: [] }];
  const results = new Map();
  const requests = [];
  const events = [];
  const model = {
    name: 'scripted',
    maxTools: 128,
    async stream(request) {
      const reply = replies[requests.push(request) - 1];
      const calls = Array.isArray(reply) ? reply : [];
      return {
        text: Array.isArray(reply) ? '' : reply,
        calls: calls.map(([name, args], index) => ({
          id: `${requests.length}.${index}`,
          name,
          arguments: JSON.stringify(args),
        })),
        reasoning: '',
        end: 'done',
        notices: [],
      };
    },
  };
  const history = {
    entries,
    briefings: [],
    resultOf: ({ id }) => results.get(id),
    wholeText: async (id) => (results.has(id) ? resultText(results.get(id).outcome.result) : undefined),
  };
  const prompt = () => ({ base: 'Be brief.', standing: [], passing: [] });
  const input = { model, tools: { list: () => tools }, prompt, history, signal };
  const notice = await runAgent(input, (event) => {
    events.push(event.type);
    if (event.entry) entries.push(event.entry);
    if (event.briefing) history.briefings.push(event.briefing);
    if (event.result) results.set(event.result.id, event.result);
  });
  return { notice, requests, events, entries };
}

describe('the agent loop, with no file, server or chat', () => {
  const add = tool('add', async ({ a, b }) => answerWith(String(a + b)));

  it('calls a tool, hands its result to the model, and ends on the answer', async () => {
    const { notice, requests, events, entries } = await run([add], [[['add', { a: 2, b: 3 }]], 'It is 5.']);
    assert.equal(notice, undefined);
    assert.match(requests[0].system, /^Be brief\.\n.*> Whole numbers only\./s);
    assert.deepEqual(requests[1].messages.at(-1), { role: 'tool', callId: '1.0', text: '5' });
    assert.deepEqual(events, ['briefing', 'replyStart', 'replyEnd', 'result', 'replyStart', 'replyEnd']);
    assert.equal(entries.at(-1).text, 'It is 5.');
  });

  it('gives a result to a call that throws and to one of an unknown name', async () => {
    const broken = tool('broken', () => Promise.reject(new Error('Out of order')));
    const { requests } = await run(
      [broken],
      [
        [
          ['broken', {}],
          ['missing', {}],
        ],
        'Sorry.',
      ],
    );
    assert.deepEqual(
      requests[1].messages.slice(-2).map(({ text }) => text),
      ['Error: Out of order', 'Error: There is no tool named "missing". Call only the tools that you were given.'],
    );
  });

  it("runs a built-in tool as it runs a server's, under another name if a server has its own", async () => {
    const many = Array.from({ length: 200 }, (_, index) => tool(`filler_${index}`));
    const tools = [...many, tool('search_tools'), add];
    const { requests } = await run(tools, [[['search_tools_', { names: ['filler_150'] }]], 'Found.']);
    assert.ok(requests[0].tools.some(({ name }) => name === 'search_tools_'));
    assert.match(requests[1].messages.at(-1).text, /^Loaded[^]*\nfiller_150\(/);
  });

  it('asks the model nothing more once it is stopped', async () => {
    const stop = new AbortController();
    const stopping = tool('stop', async () => {
      stop.abort();
      return answerWith('');
    });
    const { notice, requests } = await run([stopping], [[['stop', {}]], 'Too late.'], stop.signal);
    assert.deepEqual([notice.text, requests.length], ['Stopped.', 1]);
  });
});
