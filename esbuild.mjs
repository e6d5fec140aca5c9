import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { build, transform } from 'esbuild';
import { copyManual } from './scripts/bundle/manual.mjs';
import { copyNativeCode } from './scripts/bundle/native.mjs';
import { writeNotices } from './scripts/bundle/notices.mjs';

process.chdir(import.meta.dirname);
const debug = process.argv.includes('--debug');
const common = { bundle: true, format: 'esm', splitting: true, minify: !debug, metafile: true, logLevel: 'warning' };

// esbuild cuts a chunk for each set of importers. When every lazy module also imports the entry, all that is
// needed at start stays in one file, which loads in half the time of thirty.
const keepTogether = (entry) => ({
  name: 'keep-together',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' && !resolveDir.includes('node_modules')
        ? { namespace: 'lazy', path: `./${relative('.', resolve(resolveDir, path)).replaceAll('\\', '/')}` }
        : undefined,
    );
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `import './${entry}'; export * from '${path}';`,
      resolveDir: '.',
    }));
  },
});

// esbuild splits only ES modules, and the editor loads CommonJS fastest: split first, then convert each
// chunk. Code behind a dynamic import(), the SDKs above all, is not even read until it is needed.
async function buildNode(name, entry, chunks) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: { [name]: entry },
    outdir: 'dist',
    splitting: chunks !== undefined,
    chunkNames: `${chunks}/[name]-[hash]`,
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    external: ['#sandbox-helper', '#script-worker', 'vscode'],
    alias: { '@modelcontextprotocol/client/_shims': './scripts/bundle/sdk-shims.mjs' },
    plugins: chunks ? [keepTogether(entry)] : [],
    sourcemap: debug && 'inline',
    write: false,
  });
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      // Converted as it stands, each of these imports would copy the editor's whole API.
      const source = text.replace(/import ?\* ?as ([\w$]+) from ?"vscode"/g, 'var $1 = require("vscode")');
      const { code } = await transform(source, {
        format: 'cjs',
        minify: !debug,
        sourcemap: debug && 'inline',
        supported: { 'dynamic-import': false },
      });
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
    }),
  );
  return metafile;
}

// QuickJS's ES module needs import.meta, so its CommonJS build is taken.
async function buildScriptWorker() {
  const quickJs = 'node_modules/@jitl/quickjs-wasmfile-release-sync/dist';
  const { metafile } = await build({
    ...common,
    entryPoints: ['src/core/agent/script/worker.ts'],
    outdir: 'dist/script',
    format: 'cjs',
    splitting: false,
    platform: 'node',
    target: 'node20',
    alias: { '@jitl/quickjs-wasmfile-release-sync/emscripten-module': `./${quickJs}/emscripten-module.cjs` },
  });
  await copyFile(`${quickJs}/emscripten-module.wasm`, 'dist/script/quickjs.wasm');
  return metafile;
}

async function buildSandboxHelper() {
  const { metafile } = await build({
    ...common,
    entryPoints: { helper: 'src/core/sandbox/helper/main.ts' },
    outdir: 'dist/sandbox',
    format: 'cjs',
    splitting: false,
    platform: 'node',
    target: 'node20',
    alias: { 'node-forge': './scripts/bundle/no-forge.mjs' },
    define: { 'import.meta.url': 'ownUrl' },
    banner: { js: "const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
  });
  const agent = 'node_modules/@anthropic-ai/sandbox-runtime/vendor/java-proxy-agent/srt-proxy-agent.jar';
  await copyFile(agent, 'dist/sandbox/proxy-agent.jar');
  return metafile;
}

async function buildWebviews() {
  const { metafile } = await build({
    ...common,
    entryPoints: {
      app: 'src/webview/apps/main.tsx',
      chat: 'src/webview/chat/main.tsx',
      panel: 'src/webview/panel/main.tsx',
      traffic: 'src/webview/traffic/main.tsx',
    },
    outdir: 'dist/webview',
    target: 'chrome134',
    loader: { '.ttf': 'file' },
    sourcemap: debug && 'inline',
  });
  return metafile;
}

await rm('dist', { recursive: true, force: true });
copyManual();
copyNativeCode();
writeNotices(
  await Promise.all([
    buildNode('extension', 'src/extension.ts', 'chunks'),
    buildNode('cli', 'src/cli/main.ts', 'cli-chunks'),
    buildNode('sample-server', 'examples/servers/weather.ts'),
    buildScriptWorker(),
    buildSandboxHelper(),
    buildWebviews(),
  ]),
);
