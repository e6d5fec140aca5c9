import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempDir } from '../fixtures/ports';
import { readJournal, toolbox } from '../fixtures/servers/toolbox';

const echo = (name, expect) => ({ name, server: 'box', tool: 'echo', arguments: { text: 'Sunny' }, expect });

function replay(file, ...flags) {
  const home = tempDir();
  const journal = join(home, 'journal');
  const cwd = tempDir({ 'calls.json': file, '.vscode/settings.json': { 'mcpAgent.servers': { box: toolbox('--journal', journal) } } });
  const env = { ...process.env, MCP_AGENT_HOME: home };
  return { journal, ...spawnSync(process.execPath, [resolve('dist/cli.js'), 'replay', 'calls.json', ...flags], { cwd, env, encoding: 'utf8' }) };
}

describe('mcp-agent replay', () => {
  it('exits 0 when every expectation holds, and runs each call once', () => {
    const fails = { server: 'box', tool: 'fail', arguments: { text: 'no' }, expect: { isError: true } };
    const { status, stdout, journal } = replay({ calls: [echo('Paris', { contains: 'Sunny' }), fails] }, '--trust');
    assert.match(stdout, /^ok +Paris .*\nok +fail .*\n2 of 2 calls passed\.\n$/);
    assert.deepEqual([status, readJournal(journal).calls.length], [0, 2]);
  });

  it('exits 1 with a diff, and goes on after a failure', () => {
    const calls = [echo('Rain', { contains: 'Rainy' }), { server: 'box', tool: 'gone' }, echo('Paris')];
    const { status, stdout } = replay({ calls }, '--trust');
    assert.match(stdout, /FAIL +Rain \(calls\.json:3:5\).*- Rainy\n +\+ Sunny.*has no tool "gone".*ok +Paris.*1 of 3/s);
    assert.equal(status, 1);
  });

  it('prints JSON', () => {
    const { stdout } = replay({ calls: [echo('Rain', { contains: 'Rainy' })] }, '--trust', '--json');
    const { passed, failed, calls } = JSON.parse(stdout);
    assert.deepEqual([passed, failed, calls[0].verdict, calls[0].mismatches[0].actual], [0, 1, 'failed', 'Sunny']);
  });

  it('exits 2 on a broken file, with its position, and runs nothing', () => {
    const { status, stderr, journal } = replay(`{"calls": [\n${JSON.stringify(echo('a'))},\n{"tool": 1}]}`, '--trust');
    assert.match(stderr, /calls\.json:3:10: "tool" must be/);
    assert.deepEqual([status, existsSync(journal) ? readJournal(journal).calls : []], [2, []]);
  });

  it('never starts a server that has not been accepted', () => {
    const { status, stdout, journal } = replay({ calls: [echo('Paris')] });
    assert.match(stdout, /was not started/);
    assert.deepEqual([status, existsSync(journal)], [2, false]);
  });
});
