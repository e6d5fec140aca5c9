import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { build, transform } from 'esbuild';
import { writeNotices } from './scripts/notices.mjs';

process.chdir(import.meta.dirname);
const debug = process.argv.includes('--debug');
const common = { bundle: true, format: 'esm', splitting: true, minify: !debug, metafile: true, logLevel: 'warning' };

// esbuild splits only ES modules, and the editor loads CommonJS fastest: split first, then convert each
// chunk. Code behind a dynamic import(), the SDKs above all, is not even read until it is needed.
async function buildNode() {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: {
      extension: 'src/extension.ts',
      cli: 'src/cli/main.ts',
      'sample-server': 'examples/servers/weather.ts',
    },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    external: ['vscode'],
    sourcemap: debug && 'inline',
    write: false,
  });
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code } = await transform(text, {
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

async function buildWebviews() {
  const { metafile } = await build({
    ...common,
    entryPoints: { chat: 'src/webview/chat/main.tsx', panel: 'src/webview/panel/main.tsx' },
    outdir: 'dist/webview',
    target: 'chrome134',
    loader: { '.ttf': 'file' },
    sourcemap: debug && 'inline',
  });
  return metafile;
}

await rm('dist', { recursive: true, force: true });
writeNotices(await Promise.all([buildNode(), buildWebviews()]));
