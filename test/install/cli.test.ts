import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/paths.mjs';
import { tempDir } from '../fixtures/ports';

// npm's own variables would point the inner npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_|lifecycle_)/.test(name)),
);
const run = (cwd, command, ...args) =>
  execFileSync(command, args, {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { ...env, MCP_AGENT_HOME: join(cwd, 'state') },
  });

function installAndCall(source) {
  const project = tempDir({ 'package.json': { private: true } });
  run(project, 'npm', 'install', '--no-audit', source);
  const installed = join(project, 'node_modules', 'vscode-mcp-agent');
  const server = join(installed, 'dist', 'sample-server.js');
  const program = join(project, 'node_modules', '.bin', 'mcp-agent');
  assert.match(run(project, program, 'call', 'get_weather', '{"city":"Paris"}', '--server', server), /Paris: Sunny/);
  assert.ok(readdirSync(join(installed, 'dist')).includes('ThirdPartyNotices.txt'));
  assert.ok(!readdirSync(installed).includes('src'));
}

describe('the command line, outside the checkout', function () {
  this.timeout(600_000);

  it('runs from an npm pack tarball', () => {
    const folder = tempDir();
    run(ROOT, 'npm', 'pack', '--pack-destination', folder);
    installAndCall(join(folder, readdirSync(folder)[0]));
  });

  it('runs from a git URL of the last commit', () => installAndCall(`git+${pathToFileURL(ROOT).href}`));
});
