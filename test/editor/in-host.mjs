// Runs a module's `run()` inside the extension host, with this checkout as the extension under development.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.mjs';
import { payloadOf, QUIET_SETTINGS, startSession, writeFiles } from './session.mjs';

const STARTUP_NOISE = /^(Resolv\w+ connection|Creating a socket|\[reconnection|\[Service Worker|.*additional builtin)/;

/** Resolves to the exit code. Takes the options of `startSession`. */
export async function runInCodeServer(entry, { timeoutMs = 600_000, ...options }) {
  const { server, workspace, page, close } = await startSession(options);
  let timer;
  try {
    const payload = payloadOf(server, { extensionDevelopmentPath: ROOT, extensionTestsPath: entry });
    return await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`${entry} did not finish in ${timeoutMs / 1000} s.`)), timeoutMs);
      Promise.all([
        page.exposeFunction('codeAutomationLog', (_level, args) => STARTUP_NOISE.test(args[0]) || console.log(...args)),
        page.exposeFunction('codeAutomationExit', resolve),
      ])
        .then(() => page.goto(`${server.url}/?${new URLSearchParams({ folder: workspace, payload }).toString()}`))
        .catch(reject);
    });
  } finally {
    clearTimeout(timer);
    await close();
  }
}

/** The same in desktop VS Code, which @vscode/test-electron downloads. */
export async function runInDesktop(entry, { env, version }) {
  const { runTests } = await import('@vscode/test-electron');
  const base = mkdtempSync(join(tmpdir(), 'mcp-'));
  writeFiles(join(base, 'workspace'), {});
  writeFiles(base, { 'profile/User/settings.json': QUIET_SETTINGS });
  try {
    return await runTests({
      version,
      extensionDevelopmentPath: ROOT,
      extensionTestsPath: entry,
      extensionTestsEnv: env,
      launchArgs: [join(base, 'workspace'), `--user-data-dir=${join(base, 'profile')}`, '--disable-extensions'],
    });
  } finally {
    rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  }
}
