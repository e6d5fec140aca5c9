// code-server is VS Code with a Node extension host, shown in a browser. It stands in where the desktop cannot run.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { CACHE, VSIX } from './paths.mjs';
import { killTree } from './processes.mjs';

const PREFIX = join(CACHE, 'code-server');
const NODE = join(PREFIX, 'bin', 'node');
const ENTRY = join(PREFIX, 'share', 'code-server', 'out', 'node', 'entry.js');

/** The cached code-server, else one on PATH, else a new one from conda-forge. */
function locate(env) {
  if (!existsSync(ENTRY)) {
    const onPath = which.sync('code-server', { nothrow: true });
    // Its launcher may run `node` from PATH, and needs the newer one that lies beside it.
    if (onPath) return { command: onPath, args: [], env: { ...env, PATH: dirname(onPath) + delimiter + env.PATH } };
    if (!which.sync('micromamba', { nothrow: true }))
      throw new Error('code-server is missing: put it on PATH, or install micromamba so that it can be fetched.');
    console.log(`Installing code-server from conda-forge in ${PREFIX}`);
    const create = ['create', '-y', '-q', '-p', PREFIX, '--override-channels', '-c', 'conda-forge', 'code-server'];
    execFileSync('micromamba', create, { stdio: 'inherit' });
  }
  // Not conda's launcher, which splits arguments at spaces.
  return { command: NODE, args: [ENTRY], env };
}

function commandLine({ profile, extensions, env = process.env }, extra) {
  // In a terminal of another editor, these would hand the folder to that editor.
  const own = Object.entries(env).filter(([name]) => !/^(VSCODE_|CODE_SERVER_|PORT$)/.test(name));
  // VSCODE_CLI keeps this environment, in place of a login shell's.
  const found = locate({ ...Object.fromEntries(own), EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' });
  const folders = ['--user-data-dir', profile, '--extensions-dir', extensions];
  const args = [...found.args, '--config', join(profile, 'code-server.yaml'), ...folders, ...extra];
  return [found.command, args, { env: found.env, stdio: ['ignore', 'pipe', 'pipe'] }];
}

/** Installs the packaged extension in `options.extensions`. */
export function installPackage(options) {
  execFileSync(...commandLine(options, ['--install-extension', VSIX, '--force']));
}

/** Starts code-server on loopback. It is stopped, with all that it started, by `stop` or when this process exits. */
export async function startCodeServer({ args, port = 0, ...options }) {
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override'];
  const child = spawn(...commandLine(options, ['--bind-addr', `127.0.0.1:${port}`, ...quiet, ...args]));
  const exited = once(child, 'exit');
  const kill = () => child.exitCode === null && child.signalCode === null && killTree(child.pid);
  process.on('exit', kill);
  let output = '';
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => {
        output = (output + text).slice(-20_000);
        const address = /listening on (http:\/\/[\d.:]+)\//.exec(output);
        if (address) resolve(address[1]);
      });
    exited.then(() => reject(new Error(`code-server exited:\n${output}`)), reject);
  });
  return {
    url,
    pid: child.pid,
    exited,
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}

/** The Node that the cached editor runs on, else this one. */
export function editorNode() {
  return locate(process.env).args.length > 0 ? NODE : process.execPath;
}
