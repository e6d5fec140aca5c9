// npm run test:editor -- [FILE...] [--grep TEXT] [--desktop [--vscode 1.101.0]]
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { runInCodeServer, runInDesktop } from '../test/editor/in-host.mjs';
import { ROOT } from './paths.mjs';

const HOST = join(ROOT, 'test', 'editor', 'host');
const BROWSER = join(ROOT, 'test', 'editor', 'browser');
const ENTRY = join(ROOT, 'test', 'editor', 'host-suite.cjs');

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { grep: { type: 'string' }, desktop: { type: 'boolean' }, vscode: { type: 'string' } },
});
const { grep, desktop, vscode: version } = values;

const testsIn = (folder) =>
  readdirSync(folder)
    .filter((file) => file.endsWith('.test.ts'))
    .map((file) => join(folder, file));
function passesInBrowser(file) {
  const mocha = join(ROOT, 'node_modules', 'mocha', 'bin', 'mocha.js');
  const options = ['--timeout=180000', '--reporter=spec', '--exit', ...(grep ? ['--grep', grep] : [])];
  return spawnSync(process.execPath, [mocha, ...options, file], { cwd: ROOT, stdio: 'inherit' }).status === 0;
}

const files =
  positionals.length > 0
    ? positionals.map((file) => resolve(file))
    : (desktop ? [HOST] : [HOST, BROWSER]).flatMap(testsIn);
const inHost = files.filter((file) => file.startsWith(HOST));
const inBrowser = files.filter((file) => !inHost.includes(file));

let failed = files.length === 0;
if (inHost.length > 0) {
  const env = { MCP_AGENT_HOST_SUITE: JSON.stringify({ files: inHost, grep }) };
  failed ||= (await (desktop ? runInDesktop(ENTRY, { env, version }) : runInCodeServer(ENTRY, { env }))) !== 0;
}
// A file's tests build on each other, so a lost click or focus is retried from the start, in a new editor.
const retried = inBrowser.filter((file) => !passesInBrowser(file));
for (const file of retried) {
  console.log(`Running ${relative(ROOT, file)} again, since it failed.`);
  if (!passesInBrowser(file)) failed = true;
}
process.exit(failed ? 1 : 0);
