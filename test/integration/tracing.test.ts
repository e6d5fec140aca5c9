import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { cliIn } from '../fixtures/cli';
import { startModelEndpoint } from '../fixtures/model-endpoint';
import { tempDir } from '../fixtures/ports';
import { readJournal, toolbox } from '../fixtures/servers/toolbox';

describe('tracing', () => {
  let collector, url, received;
  beforeEach(async () => {
    received = [];
    collector = createServer(async (request, response) => {
      received.push({ path: request.url, body: await buffer(request) });
      response.end();
    }).listen(0, '127.0.0.1');
    await once(collector, 'listening');
    url = `http://127.0.0.1:${collector.address().port}`;
  });
  afterEach(() => collector.close());

  it('sends one trace for a turn, without content, and tells the server its id', async () => {
    const journal = join(tempDir(), 'journal');
    const endpoint = await startModelEndpoint([
      { calls: [{ name: 'echo', arguments: { text: 'PRIVATE' } }] },
      'PRIVATE',
    ]);
    const env = { ...endpoint.env, OTEL_EXPORTER_OTLP_ENDPOINT: url };
    await cliIn([toolbox('--journal', journal)]).run(['ask', 'PRIVATE', '--trust'], { env });
    await endpoint.close();

    assert.deepEqual([...new Set(received.map(({ path }) => path))], ['/v1/traces']);
    const sent = Buffer.concat(received.map(({ body }) => body));
    for (const text of ['invoke_agent MCP Agent', 'chat scripted', 'tools/call echo', 'gen_ai.usage.input_tokens'])
      assert.ok(sent.includes(text), text);
    assert.ok(!sent.includes('PRIVATE'));
    const [, traceId] = readJournal(journal).calls[0]._meta.traceparent.split('-');
    assert.equal(sent.toString('hex').split(traceId).length - 1, 4, 'the turn, two requests and the call');
  });

  it('takes no endpoint from the workspace', async () => {
    const settings = { 'mcpAgent.servers': [toolbox()], 'mcpAgent.otlpEndpoint': url };
    const { run } = cliIn([], { '.vscode/settings.json': settings, '.env': `OTEL_EXPORTER_OTLP_ENDPOINT=${url}` });
    assert.equal((await run(['call', 'count', '--trust'])).code, 0);
    assert.deepEqual(received, []);
  });
});
