// The invariants of docs/architecture.md that span layers. The others are tested beside their layer.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { cliIn } from '../fixtures/cli';
import { startModelEndpoint } from '../fixtures/model/endpoint';
import { toolbox } from '../fixtures/servers/toolbox';
import { build } from 'esbuild';

const ROOT = join(__dirname, '..', '..');

function filesIn(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map(({ parentPath, name }) => join(parentPath, name));
}

describe('invariants', () => {
  it('only the gate sends a tool call to a server', () => {
    const outside = filesIn(join(ROOT, 'src')).filter((file) => !file.includes(join('core', 'servers')));
    const callers = outside.filter((file) => /(?<!import\(.*\))\.callTool\(/.test(readFileSync(file, 'utf8')));
    assert.deepEqual(
      callers.map((file) => relative(ROOT, file)),
      [join('src', 'core', 'tools', 'gate', 'call.ts')],
    );
  });

  it('activation imports no SDK', async () => {
    const options = {
      absWorkingDir: ROOT,
      bundle: true,
      write: false,
      metafile: true,
      packages: 'external',
      platform: 'node',
      logLevel: 'error',
    };
    const { inputs } = (await build({ ...options, entryPoints: ['src/extension.ts'] })).metafile;
    const loaded = new Set(['src/extension.ts']);
    for (const file of loaded)
      for (const { path, kind } of inputs[file]?.imports ?? []) if (kind !== 'dynamic-import') loaded.add(path);
    assert.ok(loaded.has('src/core/servers/registry.ts'));
    assert.deepEqual(
      [...loaded].filter((path) => /^(@modelcontextprotocol|openai|@opentelemetry|undici|zod)/.test(path)),
      [],
    );
  });

  it('activation reads under 160 KB, so features stay behind import()', () => {
    const entry = readFileSync(join(ROOT, 'dist', 'extension.js'), 'utf8');
    const chunks = entry.match(/chunks\/[\w-]+\.js/g).map((file) => readFileSync(join(ROOT, 'dist', file), 'utf8'));
    const loaded = entry + [...new Set(chunks)].join('');
    assert.ok(loaded.includes('mcpAgent.servers'));
    assert.ok(loaded.length < 160_000, `${loaded.length} bytes`);
    assert.doesNotMatch(loaded, /\(require\("vscode"\)/, "A module copies the editor's API.");
  });

  it('a credential reaches its own server or endpoint, and nothing else', async () => {
    const received = { '/mcp': '', '/v1/traces': '' };
    // As a careless server would, it quotes the credentials in its refusal.
    const http = createServer(async (request, response) => {
      const path = request.url.startsWith('/v1/traces') ? '/v1/traces' : '/mcp';
      const seen = `${request.url} ${JSON.stringify(request.headers)}`;
      received[path] += seen + (await text(request));
      response.writeHead(path === '/mcp' ? 500 : 200).end(path === '/mcp' ? seen : '');
    }).listen(0, '127.0.0.1');
    await once(http, 'listening');
    const host = `127.0.0.1:${http.address().port}`;
    const local = toolbox('--only', 'info,emit', '--api-key', 'MARK-argument-1');
    const { run, home } = cliIn(
      {
        local: { ...local, env: { API_TOKEN: 'MARK-env-1', SESSION: '${secret:MINE}' }, envFile: 'server.env' },
        basic: `http://me:MARK-password-1@${host}/mcp`,
        bearer: `streamable+http://MARK-bearer-1@${host}/mcp?api_key=MARK-query-1`,
        header: {
          url: `sse+http://${host}/mcp`,
          headers: { 'X-Api-Key': 'MARK-header-1' },
          oauth: { clientId: 'me', clientSecret: 'MARK-client-1' },
        },
        typo: `stream+http://me:MARK-typo-1@${host}/mcp`,
      },
      { 'server.env': 'DB_PASSWORD=MARK-file-1' },
    );
    const key = 'MARK-model-1';
    const endpoint = await startModelEndpoint([{ calls: [{ name: 'info', arguments: {} }] }, ({ last }) => last.text], {
      key,
    });
    const env = {
      ...endpoint.env,
      OPENAI_API_KEY: key,
      MINE: 'MARK-secret-1',
      GITHUB_TOKEN: 'MARK-unrelated-1',
      MCP_LOG_LEVEL: 'debug',
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://${host}`,
    };
    const shown = [];
    for (const args of [['tools'], ['tools', '--json'], ['doctor'], ['doctor', '--json'], ['ask', 'Go']])
      shown.push(await run([...args, '--trust'], { env }));
    const byHand = await run(['call', 'info', '--trust'], { env });
    await endpoint.close();
    http.close();

    const marksIn = (value) =>
      [...new Set(JSON.stringify(value).match(/MARK-\w+/g))].toSorted((a, b) => a.localeCompare(b));
    assert.match(shown.at(-1).stdout, /API_TOKEN/);
    assert.deepEqual(marksIn(byHand.stdout), ['MARK-argument', 'MARK-env', 'MARK-file', 'MARK-secret']);
    assert.deepEqual(marksIn(received['/mcp']), ['MARK-bearer', 'MARK-header', 'MARK-query']);
    const basic = Buffer.from('me:MARK-password-1').toString('base64');
    assert.ok(received['/mcp'].includes(basic) && received['/v1/traces'].includes('invoke_agent'));
    for (const [place, content] of Object.entries({
      output: [shown, byHand.stderr],
      storage: filesIn(home).map((file) => file + readFileSync(file, 'utf8')),
      traces: received['/v1/traces'],
      model: endpoint.requests.map(({ body }) => body),
    }))
      assert.deepEqual([place, marksIn(content), JSON.stringify(content).includes(basic)], [place, [], false]);
  });

  it('text from a server or model cannot drive the terminal', async () => {
    const hostile = 'x\u001b]0;title\u0007\u001b[2J\u009b31m\rover';
    const tools = [
      {
        name: 'loud',
        description: hostile,
        inputSchema: { type: 'object' },
        result: { content: [{ type: 'text', text: hostile }] },
      },
    ];
    const { run } = cliIn({
      a: toolbox('--tools', JSON.stringify(tools)),
      b: toolbox('--exit-on-start', hostile),
      [hostile]: toolbox(),
    });
    const endpoint = await startModelEndpoint([{ calls: [{ name: 'loud', arguments: { hostile } }] }, hostile]);
    for (const args of [
      ['tools'],
      ['doctor'],
      ['call', 'loud'],
      ['call', 'loud', '--json'],
      ['search', 'loud'],
      ['ask', 'Go', '--yes'],
    ]) {
      const { stdout, stderr } = await run([...args, '--trust'], { env: { ...endpoint.env, MCP_LOG_LEVEL: 'debug' } });
      assert.match(stdout, /over/);
      assert.doesNotMatch((stdout + stderr).replaceAll(/[\n\t]/g, ''), /\p{Cc}/u, args.join(' '));
    }
    await endpoint.close();
  });
});
