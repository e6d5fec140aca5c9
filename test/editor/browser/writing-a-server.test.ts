import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../../../scripts/paths.mjs';
import { nodeServer, pythonServer } from '../../fixtures/authoring';
import { useEditor } from '../editor.mjs';
import { pythonWithMcp } from '../python.mjs';
import { panelOf } from '../workbench.mjs';

const bin = (name) => join(ROOT, 'node_modules/.bin', name);
const inPython = (word) => `WORD = "${word}"\ndef answer():\n    return "Python says " + WORD\n`;
const inTypeScript = (word) =>
  `type Word = string;\n\nconst word: Word = String('${word}');\nexport function answer() {\n  return 'Node says ' + word;\n}\n`;
const named = (tool, server) => server.replace(/(name['"]?: ['"])answer/, `$1${tool}`);

describe('writing a server', () => {
  const editor = useEditor(() => {
    const interpreter = pythonWithMcp();
    execFileSync(interpreter, ['-m', 'pip', 'install', '--quiet', 'debugpy']);
    const build = `${bin('esbuild')} src/index.ts --bundle --platform=node --format=esm --sourcemap --outfile=dist/index.js`;
    const servers = {
      snake: { server: 'server.py', interpreter },
      built: { server: 'dist/index.js', build, timeout: 2 },
      direct: { command: bin('tsx'), args: ['direct/main.ts'] },
    };
    const node = nodeServer("import { answer } from './words.js';");
    return {
      files: {
        'server.py': named('hiss', pythonServer('from lib import answer')),
        'lib.py': inPython('one'),
        'package.json': { type: 'module' },
        'src/index.ts': named('speak', node),
        'src/words.ts': inTypeScript('one'),
        'direct/main.ts': named('talk', node),
        'direct/words.ts': inTypeScript('direct'),
        '.vscode/mcp-calls.json': { calls: [{ name: 'Talks', server: 'direct', tool: 'talk' }] },
      },
      settings: {
        'mcpAgent.servers': servers,
        'debug.openDebug': 'neverOpen',
        'debug.toolBarLocation': 'commandCenter',
      },
    };
  });
  const { open, run, button, result, shows } = panelOf(editor);

  async function breakAt(file, ...lines) {
    for (const line of lines) {
      await editor.command('Go to File...');
      await editor.quickInput.locator('input[type=text]').fill(`${file}:${line}`);
      // A row shows the name, then the folder. A recent file of the same name is listed until the filter applies.
      await editor.pick(new RegExp(file.split('/').toReversed().join('.*')));
      await editor.page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
      await editor.command('Debug: Toggle Breakpoint');
    }
  }
  async function stopsAt(file, line) {
    await editor.page.locator('.debug-top-stack-frame-line').waitFor();
    await editor.page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
    await editor.page.locator('.tab.active', { hasText: file }).waitFor();
  }
  async function goOn() {
    await editor.command('Debug: Continue');
  }
  async function debugFromTree(server) {
    await editor.showViews();
    await editor.row(server).click({ button: 'right' });
    await editor.menuItem('Debug server');
  }

  it('answers with a saved Python module', async () => {
    await open('hiss');
    await run('Python says one');
    editor.write({ 'lib.py': inPython('two') });
    await run('Python says two');
  });

  it("names Python's missing debugger, and leaves the server running", async () => {
    await button('Debug').click();
    await editor.notification('Python Debugger (ms-python.debugpy)').waitFor();
    await editor.row(/snake.*running/).waitFor();
    await editor.command('Notifications: Clear All Notifications');
  });

  it("builds a saved TypeScript module, and shows the build's errors", async () => {
    await open('speak');
    await run('Node says one');
    editor.write({ 'src/words.ts': 'export const = 1;' });
    await shows(/The build failed.*Expected identifier/);
    await editor.screenshot('failed-build');
    editor.write({ 'src/words.ts': inTypeScript('two') });
    await run('Node says two');
  });

  it('stops in the start-up code and in a call of a Node server, for longer than its timeout', async () => {
    await breakAt('src/words.ts', 3, 5);
    await open('speak');
    await button('Debug').click();
    await stopsAt('words.ts', 3);
    await goOn();
    await stopsAt('words.ts', 5);
    await editor.screenshot('breakpoint');
    await sleep(2500);
    await goOn();
    await editor.page.locator('.tab', { hasText: 'speak' }).click();
    await result().getByText('Node says two').waitFor();
    await editor.row(/built.*debugging/).waitFor();
  });

  it('debugs the saved code, and runs plainly once the debugger is gone', async () => {
    editor.write({ 'src/words.ts': inTypeScript('three') });
    await stopsAt('words.ts', 3);
    await goOn();
    await editor.row(/built.*debugging/).waitFor();
    await editor.command('Debug: Disconnect');
    await editor.row(/built.*running/).waitFor();
    await open('speak');
    await run('Node says three');
  });

  it('debugs a saved call, through tsx', async () => {
    await breakAt('direct/words.ts', 3);
    await editor.command('Test: Debug All Tests');
    await stopsAt('words.ts', 3);
    await goOn();
    await editor.command('Testing: Focus on Test Explorer View');
    await editor.page.locator('.test-explorer .codicon-testing-passed-icon').first().waitFor();
    await editor.showViews();
    await editor.row(/direct.*running/).waitFor();
  });

  it('debugs from the line above an entry, until the server is stopped', async () => {
    await editor.command('Preferences: Open User Settings (JSON)');
    await editor.page.locator('.codelens-decoration', { hasText: 'snake: running' }).waitFor();
    await editor.page.keyboard.press('Control+End');
    const lens = editor.page.locator('.codelens-decoration', { hasText: 'direct:' });
    await lens.getByText('Debug', { exact: true }).click();
    await stopsAt('words.ts', 3);
    await editor.rowAction(/direct.*starting/, 'Stop server');
    await editor.page.locator('.debug-top-stack-frame-line').waitFor({ state: 'hidden' });
    await editor.row(/direct.*stopped/).waitFor();
  });

  it('stops in the start-up code and in a call of a Python server', async () => {
    await editor.closeWindow();
    await editor.openWindow({ helper: join(ROOT, 'test/fixtures/debugpy-extension') });
    await breakAt('lib.py', 1, 3);
    await debugFromTree('snake');
    await stopsAt('lib.py', 1);
    await goOn();
    await editor.row(/snake.*debugging/).waitFor();
    await open('hiss');
    await button('Run').click();
    await stopsAt('lib.py', 3);
    await editor.screenshot('breakpoint-python');
    await goOn();
    await editor.page.locator('.tab', { hasText: 'hiss' }).click();
    await result().getByText('Python says two').waitFor();
  });
});
