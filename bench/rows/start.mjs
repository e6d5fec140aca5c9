import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.mjs';
import { EVERYONE, NODE, PEERS, startWorker } from '../contenders.mjs';
import { interleave } from '../measure.mjs';
import { row, within } from '../table.mjs';

const published = (name) => join(ROOT, 'node_modules', '@modelcontextprotocol', name, 'dist', 'index.js');
const copies = (count, name, ...args) =>
  Array.from({ length: count }, (_, index) => ({ name: `${name}${index}`, command: NODE, args }));

export const TEN_SERVERS = [
  ...copies(4, 'everything', published('server-everything')),
  ...copies(4, 'files', published('server-filesystem'), join(ROOT, 'examples')),
  ...copies(2, 'weather', join(ROOT, 'dist', 'sample-server.js')),
];
/** Server-everything lists a few more to a client that can answer its questions. */
export const FEWEST_TOOLS = 100;

const inNewProcess = (names, sample) =>
  Object.fromEntries(
    names.map((name) => [
      name,
      async () => {
        const worker = await startWorker(name);
        return sample(worker).finally(() => worker.stop());
      },
    ]),
  );

export const peerImports = () =>
  interleave(
    inNewProcess(PEERS, async ({ loadMs }) => loadMs),
    { rounds: 7 },
  );

let coldStarts;

/** From the import until the ten servers' tools are listed. Two rows use these, so they are measured once. */
export function measureColdStarts() {
  const samplers = inNewProcess(EVERYONE, async (worker) => {
    const { ms, toolCount } = await worker.open({ servers: TEN_SERVERS });
    assert.ok(toolCount >= FEWEST_TOOLS, `only ${toolCount} tools`);
    return worker.loadMs + ms;
  });
  return (coldStarts ??= interleave(samplers, { rounds: 5, warmUps: 0 }));
}

export async function* firstStart() {
  yield row('First ever start of 10 real servers', 'ms', await measureColdStarts(), within(1.15));
}
