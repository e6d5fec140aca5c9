import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.mjs';
import { cliIn } from '../fixtures/cli';

const EXAMPLES = join(ROOT, 'examples');

describe('the sample workspace', () => {
  let inventory;
  let address;
  before(async () => {
    inventory = spawn(process.execPath, ['--import', 'tsx', join(EXAMPLES, 'servers', 'inventory.ts'), '0']);
    [address] = /127\.0\.0\.1:\d+/.exec(await once(inventory.stdout, 'data'));
  });
  after(() => inventory.kill());

  it('passes its saved calls with its own settings', async () => {
    const settings = readFileSync(join(EXAMPLES, '.vscode', 'settings.json'), 'utf8')
      .replace('127.0.0.1:8931', address)
      .replaceAll('"servers/', () => JSON.stringify(join(EXAMPLES, 'servers/')).slice(0, -1));
    const { run } = cliIn([], { '.vscode/settings.json': settings });
    const { code, stdout, stderr } = await run(['replay', join(EXAMPLES, '.vscode', 'mcp-calls.json'), '--trust']);
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, /3 of 3 calls passed/);
  });

  it('keeps the inventory behind its token', async () => {
    const ask = (token) =>
      cliIn([]).run([
        'call',
        'check_stock',
        '{"product":"umbrella"}',
        '--server',
        `streamable+http://${token}@${address}/mcp`,
      ]);
    const [right, wrong] = await Promise.all([ask('sample-token'), ask('other')]);
    assert.match(right.stdout, /"LON","units":480/);
    assert.notEqual(wrong.code, 0);
    assert.match(wrong.stderr, /401/);
  });
});
