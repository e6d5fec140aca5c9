// Drives the packaged extension in a real editor, as a user would. docs/development.md lists the helpers.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import axeCore from 'axe-core';
import { parse } from 'jsonc-parser';
import { ROOT } from '../../scripts/paths.mjs';
import { descendants } from '../../scripts/processes.mjs';
import { payloadOf, startSession, writeFiles } from './session.mjs';

const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  contrast: { name: 'Default High Contrast', className: 'hc-black' },
};
const OUR_WEBVIEW = 'iframe.webview.ready[src*="extensionId=mcp-agent.vscode-mcp-agent"]';
const VIEW = '[src*="purpose=webviewView"]';
const STARTUP = { timeout: 120_000 };

/** The text of a file under examples/, for a test's workspace. */
export const example = (path) => readFileSync(join(ROOT, 'examples', path), 'utf8');

/**
 * Runs in the page, and moves the focus to the status bar from where it is unsafe for a palette or picker. A key pressed
 * in a webview arrives late or never. A webview that was about to get the focus takes it anyway, and a tree takes it back
 * when it is redrawn before the next task.
 */
function parkFocus() {
  // A webview reports its blur at its next poll, and the editor drops a request for the focus that crosses that report.
  const pollMs = document.activeElement.matches('iframe') ? 250 : 0;
  if (document.activeElement.matches('iframe, body, .part.sidebar *'))
    document.querySelector('.part.statusbar').focus();
  return new Promise((resolve) => setTimeout(resolve, pollMs));
}

/** Runs in the page. Playwright keeps every page focused, so the editor is told that it lost the focus and got it back. */
function refocusWindow() {
  document.hasFocus = () => false;
  document.dispatchEvent(new Event('visibilitychange'));
  delete document.hasFocus;
  document.dispatchEvent(new Event('visibilitychange'));
}

function quickInputHelpers(page) {
  const quickInput = page.locator('.quick-input-widget');
  const box = quickInput.locator('.quick-input-box input');
  const quickRow = (text) => quickInput.locator('.monaco-list-row').filter({ hasText: text, visible: true });
  return {
    quickInput,
    quickRow,
    /** Runs a command by its title in the palette, such as "MCP Agent: Add server". */
    async command(title) {
      await page.evaluate(parkFocus);
      await page.keyboard.press('F1');
      await box.fill(`>${title}`);
      await quickRow(title).first().click();
    },
    /** Clicks the quick pick's row that holds `text`. `filter` is typed first, for a row that is out of view. */
    async pick(text, { filter } = {}) {
      if (filter) await box.fill(filter);
      await quickRow(text).first().click();
    },
    /** Types into the input box and accepts it, once its title or prompt shows `prompt`. */
    async answer(text, { prompt } = {}) {
      if (prompt) await quickInput.filter({ hasText: prompt }).waitFor();
      await box.fill(text);
      await box.press('Enter');
    },
  };
}

/** Runs axe-core in a webview, and returns one line for each violation. */
async function axe(frame) {
  const html = frame.locator('html');
  await html.evaluate(`${axeCore.source};0`);
  const { violations } = await html.evaluate(() =>
    window.axe.run(document, { runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'] }),
  );
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

/** The editor empties a file before it writes it, so an empty one means that a save is under way. */
function readSaved(path) {
  for (const deadline = Date.now() + 5000; Date.now() < deadline;) {
    const text = readFileSync(path, 'utf8');
    if (text) return text;
  }
  throw new Error(`${path} stayed empty.`);
}

/** The helpers for one window of a session. */
function windowOf(session, page, options) {
  const { server, workspace, profile } = session;
  const { open, helper, showViews = true } = options;
  const settingsOf = (scope) => parse(readSaved(join(profile, scope, 'settings.json')));
  const target = new URLSearchParams(open ? { workspace: join(workspace, open) } : { folder: workspace });
  const icon = page.locator('.activitybar').getByRole('tab', { name: /^MCP Agent/ });
  const webview = (selector) =>
    page.locator(selector).filter({ visible: true }).last().contentFrame().frameLocator('#active-frame');

  const editor = {
    page,
    workspace,
    profile,
    close: session.close,
    axe,
    ...quickInputHelpers(page),
    chat: webview(`${OUR_WEBVIEW}${VIEW}`),
    panel: webview(`${OUR_WEBVIEW}:not(${VIEW})`),
    row: (text) => page.locator('.part.sidebar').getByRole('treeitem').filter({ hasText: text }).first(),
    notification: (text) => page.locator('.notification-list-item').filter({ hasText: text }).first(),
    dialog: page.locator('.monaco-dialog-box'),
    async rowAction(text, action) {
      await editor.row(text).hover();
      await editor.row(text).getByRole('button', { name: action }).click();
    },
    /** Chooses from the open context menu. By key, since a menu ignores the mouse for its first moments. */
    async menuItem(name) {
      const item = page.getByRole('menuitem', { name });
      await item.hover();
      await item.and(page.locator(':focus')).waitFor();
      await page.keyboard.press('Enter');
    },
    async showViews() {
      if ((await icon.getAttribute('aria-selected')) !== 'true') await icon.click();
      await page.locator('.part.sidebar .pane-header', { hasText: 'Servers' }).waitFor();
    },
    async setSidebarWidth(width) {
      const box = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(box.x + box.width - 1, box.y + 60, { steps: 2 });
      await page.mouse.down();
      await page.mouse.move(box.x + width - 1, box.y + 60, { steps: 3 });
      await page.mouse.up();
    },
    write: (files) => writeFiles(workspace, files),
    read: (path) => readSaved(join(workspace, path)),
    userSettings: () => settingsOf('User'),
    machineSettings: () => settingsOf('Machine'),
    /** code-server does not watch the user's settings file; this one, which overrides it, it does. */
    setMachineSettings: (values) =>
      writeFiles(profile, { 'Machine/settings.json': { ...settingsOf('Machine'), ...values } }),
    async setTheme(name) {
      editor.setMachineSettings({ 'workbench.colorTheme': THEMES[name].name });
      await page.locator(`.monaco-workbench.${THEMES[name].className}`).waitFor();
    },
    /** Trusts the workspace of an editor that was opened with `trusted: false`. */
    async trust() {
      await page.locator('.statusbar-item', { hasText: 'Restricted Mode' }).click();
      await page
        .locator('.workspace-trust-editor')
        .getByRole('button', { name: /^Trust\b/ })
        .first()
        .click();
      await page.locator('.workspace-trust-editor.trusted').waitFor();
      await editor.command('View: Close All Editors');
      await page.locator('.workspace-trust-editor').waitFor({ state: 'hidden' });
    },
    /** `helper` in the options loads that extension from now on. */
    async openWindow({ helper: added = helper } = {}) {
      if (added) target.set('payload', payloadOf(server, { extensionDevelopmentPath: added }));
      await page.goto(`${server.url}/?${target.toString()}`);
      // Until then the palette lacks the extensions' commands, and the sidebar may yet be restored over a click.
      await page.waitForFunction(
        (marks) => marks.every((mark) => performance.getEntriesByName(mark).length > 0),
        ['code/didLoadExtensions', 'code/LifecyclePhase/Restored'],
        STARTUP,
      );
      await icon.waitFor();
      if (showViews) await editor.showViews();
    },
    /** Ends the extension host, as closing the window does, and leaves the profile for `openWindow`. */
    closeWindow: () => page.goto('about:blank'),
    async reload() {
      await editor.closeWindow();
      await editor.openWindow();
    },
    /** Another window on the same workspace and profile, with its own extension host and helpers. */
    async secondWindow() {
      const other = windowOf(session, await session.newPage(), options);
      await other.openWindow();
      return other;
    },
    /** Comes to this window from another. */
    async switchTo() {
      await page.bringToFront();
      await page.evaluate(refocusWindow);
    },
    processes: () => descendants(server.pid),
    /** A bare name goes to .cache/screenshots; a path with a folder is taken from the project's root. */
    async screenshot(name, part = page) {
      const path = dirname(name) === '.' ? join(ROOT, '.cache', 'screenshots', `${name}.png`) : resolve(ROOT, name);
      mkdirSync(dirname(path), { recursive: true });
      await part.screenshot({ path });
      return path;
    },
  };
  return editor;
}

/**
 * Opens a new workspace in a new profile that has the .vsix installed.
 * `open` names a .code-workspace among `files`, and `helper` the folder of a second extension to load.
 */
export async function openEditor({ theme = 'dark', settings, ...options } = {}) {
  const session = await startSession({
    ...options,
    settings: { 'workbench.colorTheme': THEMES[theme].name, ...settings },
    installed: true,
  });
  const editor = windowOf(session, session.page, options);
  try {
    await editor.openWindow();
  } catch (error) {
    await session.close();
    throw error;
  }
  return editor;
}

/** One editor for the tests of a `describe`. A failed test leaves a screenshot. `options` may be an async function. */
export function useEditor(options) {
  const editor = {};
  before(async () =>
    Object.assign(editor, await openEditor(typeof options === 'function' ? await options() : options)),
  );
  afterEach(async function () {
    if (this.currentTest.state !== 'failed') return;
    console.log(
      `      ${await editor.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 80)}`)}`,
    );
  });
  after(() => editor.close?.());
  return editor;
}
