// npm run bench -- [GROUP...] [--data LIVEMCPBENCH_FOLDER] [--check] [--profile]
import './install.mjs';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../scripts/paths.mjs';
import { bundleContenders, NODE } from './contenders.mjs';
import { startModel } from './model.mjs';
import { agentStep, recall, requestBytes, streamedToken, waitAfterStream } from './rows/agent.mjs';
import { coreCalls, coreMemory, toolSearch } from './rows/calls.mjs';
import { commandLine } from './rows/cli.mjs';
import { editorCalls, reopenedWindow } from './rows/editor.mjs';
import { longChat, longLists } from './rows/views.mjs';
import { firstStart } from './rows/start.mjs';
import { HEADER, line } from './table.mjs';

const GROUPS = {
  reopen: reopenedWindow,
  start: firstStart,
  editor: editorCalls,
  calls: coreCalls,
  step: agentStep,
  token: streamedToken,
  wait: waitAfterStream,
  bytes: requestBytes,
  recall,
  chat: longChat,
  lists: longLists,
  search: toolSearch,
  memory: coreMemory,
  cli: commandLine,
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function describeSetup() {
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'bench', 'package-lock.json'), 'utf8'));
  const peers = ['@openai/agents', 'ai', 'langchain'].map(
    (name) => `${name} ${packages[`node_modules/${name}`].version}`,
  );
  const node = execFileSync(NODE, ['--version'], { encoding: 'utf8' }).trim();
  const machine = `${availableParallelism()} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${type()}, ${machine}, load ${loadavg()[0].toFixed(1)} at the start; Node ${node}; ${peers.join(', ')}.`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { data: { type: 'string' }, check: { type: 'boolean' }, profile: { type: 'boolean' } },
});
const unknown = positionals.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown) refuse(`There is no group "${unknown}". Choose from ${Object.keys(GROUPS).join(', ')}.`);
const data = values.data && resolve(process.env.INIT_CWD ?? '.', values.data);
if (data && !['catalog.json', 'tasks.json'].every((file) => existsSync(join(data, file))))
  refuse(`--data must name a folder with catalog.json and tasks.json, and ${data} lacks one.`);

console.log(`${describeSetup()}\n\n${HEADER}`);
await bundleContenders({ profile: values.profile });
const model = await startModel();
const rows = [];
const unmeasured = [];
let broken = false;
for (const name of positionals.length > 0 ? positionals : Object.keys(GROUPS)) {
  const before = rows.length;
  try {
    for await (const row of GROUPS[name]({ model, data })) {
      rows.push(row);
      console.log(line(row));
      if (row.notRun) unmeasured.push(`${name} did not run: it ${row.notRun}.`);
    }
    if (rows.length === before) throw new Error(`${name} measured nothing.`);
  } catch (error) {
    broken = true;
    console.log(line({ work: name, notRun: 'it broke' }));
    console.error(error);
  }
}
model.close();

const judged = rows.filter(({ met }) => met !== undefined);
const missed = judged.filter(({ met }) => !met);
console.log(`\n${judged.length - missed.length} of ${judged.length} goals met, in ${Math.round(process.uptime())} s.`);
const objections = [...unmeasured, ...missed.map(({ work }) => `Missed: ${work}.`)];
if (judged.length === 0) objections.push('No row with a goal was measured.');
const failsCheck = values.check && objections.length > 0;
if (failsCheck) console.error(['\n--check fails:', ...objections].join('\n  '));
process.exit(broken || failsCheck ? 1 : 0);
