import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { startModelEndpoint } from '../fixtures/model-endpoint';
import { createRig } from './rig';

export const OURS = ['--require=tsx/cjs', '--import=tsx', 'test/stress/host.ts'];
const PEER = ['bench/stress/peer.mjs'];
export const HOSTS = {
  'MCP Agent': { args: OURS },
  'OpenAI Agents': { args: PEER, peer: 'agents' },
  'AI SDK': { args: PEER, peer: 'aiSdk' },
  LangChain: { args: PEER, peer: 'langchain' },
};
const CASE_MS = 40_000;
const ANSWER = 'All done.';

const numbered = (length) => Array.from({ length }, (_, index) => `tool_${index + 1}`);
const withOnly = (tool) => ({ servers: { a: { tools: [tool] } }, steps: [[{ tool }]] });
const without = (key) => (event) => event.choices?.[0]?.delta.tool_calls?.forEach((call) => delete call[key]);

/** Each step is one model reply, a list of calls. Every call must run once and be answered, unless it `fails`. */
export const CASES = {
  'Banner on stdout': { servers: { a: { banner: true } } },
  '5 MB of stderr': { servers: { a: { stderr: 5e6 } } },
  'A call after a crash': { steps: [[{ act: 'crash', fails: true }], [{}]] },
  'SIGTERM ignored': { servers: { a: { stubborn: true } } },
  'A grandchild': { servers: { a: { grandchild: true } } },
  'One of three servers fails': {
    servers: { a: {}, b: { broken: true }, c: { tools: ['other'] } },
    steps: [[{}, { server: 'c', tool: 'other' }]],
  },
  'Two tools of one name': { servers: { a: {}, b: {} }, steps: [[{}, { server: 'b' }]] },
  'A paginated list': { servers: { a: { tools: numbered(9), pageSize: 3 } }, steps: [[{ tool: 'tool_9' }]] },
  'Dots in a name': withOnly('files.read.text'),
  'A name over 64 characters': withOnly(`get_${'very_'.repeat(14)}long`),
  '200 tools': { servers: { a: { tools: numbered(200) } }, steps: [[{ tool: 'tool_200' }]] },
  'A 5 MB result': { servers: { a: { padding: 5e6 } } },
  'Malformed arguments': { steps: [[{ raw: '{"token": "cut of', fails: true }], [{}]] },
  'Deltas without index': { steps: [[{}, {}]], bend: without('index') },
  'Deltas without id': { steps: [[{}, {}]], bend: without('id') },
};

/** Why the host fails the case, or undefined when it passes. */
export async function runCase(host, { servers = { a: {} }, steps = [[{}]], bend }) {
  const rig = createRig();
  const plan = steps.map((step, round) =>
    step.map((call, index) => ({ server: 'a', tool: 'echo', token: `t${round}${index}`, ...call })),
  );
  const todo = [...plan];
  let missing;
  let hasSearched = false;

  // The model knows tools by their descriptions, so a host may name them as it likes.
  function reply({ definitions, tools }) {
    if (todo.length === 0) return { text: ANSWER };
    const nameOf = ({ tool, server }) =>
      definitions.find(({ description }) => description?.includes(`Runs ${tool} on ${server}.`))?.name;
    missing = todo[0].find((call) => !nameOf(call));
    if (missing && (hasSearched || !tools.includes('search_tools'))) return { text: ANSWER };
    hasSearched ||= !!missing;
    if (missing) return { calls: [{ name: 'search_tools', arguments: { query: missing.tool } }] };
    return {
      calls: todo
        .shift()
        .map((call) => ({ name: nameOf(call), arguments: call.raw ?? { token: call.token, act: call.act } })),
    };
  }
  const endpoint = await startModelEndpoint(
    (request) => ({
      ...reply(request),
      bend(event) {
        // As at a real API, each reply has its own id: LangChain merges messages that share one.
        event.id = `chatcmpl-${endpoint.requests.length}`;
        bend?.(event);
      },
    }),
    { contextWindow: 128_000 },
  );
  const entries = Object.fromEntries(
    Object.entries(servers).map(([name, options]) => [name, rig.server(name, options)]),
  );
  const child = spawn(
    process.execPath,
    [...host.args, JSON.stringify({ peer: host.peer, servers: entries, url: endpoint.url })],
    {
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: CASE_MS,
      killSignal: 'SIGKILL',
    },
  );
  const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  const left = await rig.sweep(3000);
  await endpoint.close();

  const { answer, error } = JSON.parse(output.split('\n').findLast((line) => /^\{"(answer|error)"/.test(line)) ?? '{}');
  const ran = rig.calls().map(({ server, tool, token }) => `${server} ${tool} ${token}`);
  const due = plan.flat().filter(({ raw }) => !raw);
  const results = endpoint.requests.at(-1)?.messages.filter(({ role }) => role === 'tool') ?? [];
  const unanswered = due.find(
    ({ fails, token }) => !fails && !results.some((result) => result.text.includes(`done ${token}`)),
  );
  if (child.signalCode) return 'did not finish';
  if (endpoint.rejected.length > 0) return `request refused: ${endpoint.rejected[0]}`;
  if (error) return `threw: ${error}`;
  if (missing) return `never offered ${missing.tool} of server ${missing.server}`;
  if (unanswered) return `no result for a call; the model last saw: ${results.at(-1)?.text ?? 'nothing'}`;
  if (String(ran.toSorted()) !== String(due.map(({ server, tool, token }) => `${server} ${tool} ${token}`).toSorted()))
    return `ran ${ran.join(', ')}`;
  if (answer !== ANSWER) return `answered: ${answer}`;
  return left.length > 0 ? 'left a process running' : undefined;
}
