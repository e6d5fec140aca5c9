// One code-server with a new profile, and one Chromium to show it.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { installPackage, startCodeServer } from '../../scripts/code-server.mjs';
import { ROOT, VSIX } from '../../scripts/paths.mjs';
import { killTree, workingIn } from '../../scripts/processes.mjs';

// Without this, a signal would end the run and skip the clean-up that is bound to `exit`.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

export const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'security.workspace.trust.startupPrompt': 'never',
  'typescript.disableAutomaticTypeAcquisition': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'git.enabled': false,
  'files.autoSave': 'off',
};

/** Writes `files` below `folder`: text as it is, anything else as JSON. */
export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}

/** The developer's own model, interpreter and state must not reach a test. */
function cleanEnv() {
  const kept = Object.entries(process.env).filter(
    ([name]) =>
      !/^(OPENAI_|ANTHROPIC_|AZURE_OPENAI_|OTEL_|MCP_AGENT_HOME$|PYTHON_BIN$|VIRTUAL_ENV$|NODE_OPTIONS$)/.test(name),
  );
  return Object.fromEntries(kept);
}

/** An extensions folder with the current package in it, installed only when the package has changed. */
function installedExtensions(profile) {
  const extensions = join(ROOT, '.cache', 'test-extensions');
  const stamp = join(extensions, 'package.sha256');
  const hash = createHash('sha256').update(readFileSync(VSIX)).digest('hex');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== hash) {
    rmSync(extensions, { recursive: true, force: true });
    installPackage({ profile, extensions, env: cleanEnv() });
    writeFileSync(stamp, hash);
  }
  return extensions;
}

/** How a window's address carries what the desktop takes as path arguments. */
export function payloadOf(server, paths) {
  const remote = (path) => `vscode-remote://${new URL(server.url).host}${encodeURI(path)}`;
  return JSON.stringify(Object.entries(paths).map(([name, path]) => [name, remote(path)]));
}

function launchChromium() {
  const names = [process.env.CHROME_BIN, 'chromium', 'chromium-browser', 'google-chrome'];
  const executablePath = names.map((name) => name && which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath) throw new Error('Chromium is missing: put it on PATH, or name it in CHROME_BIN.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', '--disable-sync'] });
}

/** Each has a context of its own: where two share the editor's service worker, a new webview can stay blank. */
async function pageIn(browser, viewport = { width: 1280, height: 800 }) {
  const context = await browser.newContext({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
  context.setDefaultTimeout(30_000);
  context.setDefaultNavigationTimeout(120_000);
  return context.newPage();
}

export async function startSession({
  files = {},
  settings,
  machineSettings = {},
  env,
  trusted = true,
  installed,
  viewport,
}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'mcp-editor-')));
  const workspace = join(base, 'workspace');
  const profile = join(base, 'profile');
  writeFiles(workspace, files);
  writeFiles(profile, {
    'User/settings.json': { ...QUIET_SETTINGS, ...settings },
    'Machine/settings.json': machineSettings,
  });
  const starting = startCodeServer({
    profile,
    extensions: installed ? installedExtensions(profile) : join(base, 'extensions'),
    env: { ...cleanEnv(), ...env },
    args: ['--auth', 'none', ...(trusted ? ['--disable-workspace-trust'] : [])],
  });
  const launching = Promise.resolve().then(launchChromium);
  function removeLeftovers() {
    // A server outlives an extension host that was killed, and is then no longer below the editor.
    workingIn(base).forEach(killTree);
    rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  }
  process.on('exit', removeLeftovers);
  async function close() {
    await Promise.allSettled([starting.then((server) => server.stop()), launching.then((browser) => browser.close())]);
    process.off('exit', removeLeftovers);
    removeLeftovers();
  }
  try {
    const [server, browser] = await Promise.all([starting, launching]);
    const newPage = () => pageIn(browser, viewport);
    return { server, workspace, profile, page: await newPage(), newPage, close };
  } catch (error) {
    await close();
    throw error;
  }
}
