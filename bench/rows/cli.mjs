import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/paths.mjs';
import { writeFiles } from '../../test/editor/session.mjs';
import { benchServer, ENV, NODE, OURS, scratch } from '../contenders.mjs';
import { interleave, MB, timed } from '../measure.mjs';
import { row, within } from '../table.mjs';

export async function* commandLine({ model }) {
  const cwd = scratch();
  writeFiles(cwd, { '.vscode/settings.json': { 'mcpAgent.servers': [benchServer(500)] } });
  const options = { cwd, env: { ...ENV, MCP_AGENT_HOME: scratch() }, maxBuffer: 64 * MB };
  const time = (args, expected) =>
    timed(async () => assert.match((await promisify(execFile)(NODE, args, options)).stdout, expected));
  const commands = [
    ['`tools`, 500 tools', ['tools'], /payload/],
    ['`search`, 500 tools', ['search', 'compare invoices'], /invoice/],
    ['`call`, small', ['call', 'payload', '{"bytes":100}'], /A line/],
    ['`call`, 8 MB', ['call', 'payload', `{"bytes":${8 * MB}}`], /A line/],
    ['`ask`, one call', ['ask', 'Do it.', '--model', 'bench', '--base-url', model.url], /Done/],
  ];
  for (const [work, args, expected] of commands) {
    const samplers = {
      [OURS]() {
        model.script([{ calls: [['payload', { bytes: 100 }]] }, { tokens: ['Done.'] }]);
        return time([join(ROOT, 'dist', 'cli.js'), ...args, '--trust'], expected);
      },
      'bare Node': () => time(['-p', '1'], /1/),
    };
    yield row(`Command line: ${work}`, 'ms', await interleave(samplers, { rounds: 5 }), within(undefined, 'bare Node'));
  }
}
