// Runs the official MCP client suite against our connection code. Arguments narrow it to scenarios that contain them.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import spawn from 'cross-spawn';
import { build } from 'esbuild';
import { parse } from 'yaml';
import { CACHE, ROOT } from './paths.mjs';

const SUITE = '@modelcontextprotocol/conformance';
const VERSION = '0.2.0-alpha.12';
const REQUIRED = { '2025-11-25': 18, '2026-07-28': 32 };
/** Outside the required sets, but features that we claim. */
const EXTRA = ['auth/client-credentials-basic', 'auth/client-credentials-jwt'];

const home = join(CACHE, `conformance-${VERSION}`);
const suite = join(home, 'node_modules', SUITE);
const work = join(ROOT, 'node_modules', '.cache', 'conformance');

function npmInstall(name) {
  mkdirSync(home, { recursive: true });
  const args = ['install', '--prefix', home, '--no-audit', '--no-fund', '--engine-strict=false', name];
  if (spawn.sync('npm', args, { cwd: home, stdio: 'inherit' }).status !== 0)
    throw new Error(`${name} did not install.`);
}

/** The suite needs Node 22. Our client still runs on the Node that runs this script. */
function findNode22() {
  const prefix = join(CACHE, 'node-22');
  const own = join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node');
  const isRecent = (node) =>
    parseInt(spawnSync(node, ['-p', 'process.versions.node'], { encoding: 'utf8' }).stdout) >= 22;
  const found = [process.execPath, own, join(CACHE, 'code-server', 'bin', 'node')].find(isRecent);
  if (found) return found;
  try {
    execFileSync(
      'micromamba',
      ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'nodejs=22'],
      {
        stdio: 'inherit',
      },
    );
  } catch {
    throw new Error('The suite needs Node 22: run this with it, or install micromamba so that it can be fetched.');
  }
  return own;
}

function run(node, scenario, revision) {
  const results = join(work, 'results', `${revision ?? 'extra'}-${scenario.replaceAll('/', '-')}`);
  const args = ['client', '--command', 'node client.mjs', '--scenario', scenario, '-o', results];
  if (revision) args.push('--spec-version', revision);
  const { status } = spawnSync(node, [join(suite, 'dist', 'index.js'), ...args], { cwd: work });
  const files = existsSync(results) ? readdirSync(results, { recursive: true }) : [];
  const checks = files
    .filter((file) => file.endsWith('checks.json'))
    .flatMap((file) => JSON.parse(readFileSync(join(results, file), 'utf8')));
  const passes = checks.filter((check) => check.status === 'SUCCESS').length;
  const faults = checks.filter((check) => check.status === 'FAILURE' || check.status === 'WARNING');
  // The suite itself passes a scenario in which no check ran.
  const isPass = status === 0 && passes > 0 && faults.length === 0;
  console.log(`  ${isPass ? 'pass' : 'FAIL'}  ${scenario} (${passes} checks)${isPass ? '' : `; see ${results}`}`);
  for (const fault of faults) console.log(`        ${fault.id}: ${fault.errorMessage ?? fault.description}`);
  return { isPass, passes };
}

if (!existsSync(suite)) npmInstall(`${SUITE}@${VERSION}`);
const node = findNode22();
rmSync(work, { recursive: true, force: true });
await build({
  entryPoints: [join(ROOT, 'test', 'conformance', 'client.ts')],
  outdir: work,
  outExtension: { '.js': '.mjs' },
  // Split as the product is, which changes what import() of a CommonJS package gives.
  bundle: true,
  splitting: true,
  format: 'esm',
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  platform: 'node',
  mainFields: ['module', 'main'],
  logLevel: 'error',
});

const filters = process.argv.slice(2);
const sets = Object.entries(REQUIRED).map(([revision, size]) => {
  const scenarios = parse(readFileSync(join(suite, 'requirements', `${revision}.yaml`), 'utf8')).client;
  if (scenarios.length !== size)
    throw new Error(`Expected ${size} scenarios for ${revision}, found ${scenarios.length}.`);
  return { revision, scenarios };
});
let ran = 0;
for (const { revision, scenarios } of [...sets, { scenarios: EXTRA }]) {
  console.log(revision ? `Required for ${revision}` : 'Extensions');
  const chosen = scenarios.filter((name) => filters.length === 0 || filters.some((part) => name.includes(part)));
  const outcomes = chosen.map((scenario) => run(node, scenario, revision));
  const passed = outcomes.filter(({ isPass }) => isPass).length;
  const checks = outcomes.reduce((sum, { passes }) => sum + passes, 0);
  console.log(`  ${passed} of ${chosen.length} scenarios passed, with ${checks} checks\n`);
  if (passed < chosen.length) process.exitCode = 1;
  ran += chosen.length;
}
if (ran === 0) throw new Error(`No scenario matches ${filters.join(' or ')}.`);
