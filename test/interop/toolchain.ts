import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { GIT_SERVER_PINS } from '../fixtures/git-server.mjs';
import { tempDir } from '../fixtures/ports';

const UV = '0.14.0';
const PYTHON_SERVERS = [...GIT_SERVER_PINS, 'mcp-server-time==2026.10.19'];
export const npmServer = (name) => `@modelcontextprotocol/server-${name}@2026.8.31`;

const cache = resolve('.cache/interop');
const uvBin = join(cache, `uv-${UV}`, 'bin');
const run = (command, args, env = {}) =>
  execFileSync(command, args, { encoding: 'utf8', env: { ...process.env, ...env } }).trim();

/** Given to each entry: pins, caches and the user's mirror settings, which must hold under another home folder too. */
export const installerEnv = {
  UV_CACHE_DIR: join(cache, 'uv-cache'),
  UV_CONSTRAINT: join(cache, 'constraints.txt'),
  UV_PYTHON: join(uvBin, 'python'),
  XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'),
  npm_config_cache: join(cache, 'npm-cache'),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
  npm_config_prefer_offline: 'true',
};

export function installUv() {
  mkdirSync(cache, { recursive: true });
  writeFileSync(installerEnv.UV_CONSTRAINT, PYTHON_SERVERS.join('\n'));
  if (existsSync(join(uvBin, 'uvx'))) return;
  run('python3', ['-m', 'venv', '--clear', dirname(uvBin)]);
  run(join(uvBin, 'python'), ['-m', 'pip', 'install', '--quiet', `uv==${UV}`]);
}

/** Makes `folder/.venv` with `requirements`, and returns its Python. */
export function makeVenv(folder, ...requirements) {
  const python = join(folder, '.venv/bin/python');
  run(join(uvBin, 'uv'), ['venv', '--quiet', join(folder, '.venv')], installerEnv);
  if (requirements.length > 0)
    run(join(uvBin, 'uv'), ['pip', 'install', '--quiet', '--python', python, ...requirements], installerEnv);
  return python;
}

export function terminalEnv() {
  return { ...process.env, PATH: [process.env.PATH, uvBin].join(delimiter) };
}

/** As from the dock: uv is only where its installer puts it, and the user's Node only on the login shell's PATH. */
export function dockEnv() {
  const HOME = tempDir({ '.profile': 'PATH="$HOME/node/bin:/usr/bin:/bin"' });
  const link = (target, name) => {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    symlinkSync(realpathSync(target), join(HOME, name));
  };
  for (const name of ['uv', 'uvx']) link(join(uvBin, name), `.local/bin/${name}`);
  link(process.execPath, 'node/bin/node');
  link(run('sh', ['-c', 'command -v npx']), 'node/bin/npx');
  return { ...process.env, HOME, SHELL: '/bin/sh', PATH: '/usr/bin:/bin:/usr/sbin:/sbin' };
}
