import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/paths.mjs';
import { cliIn } from '../../fixtures/cli';
import { answered, HELLO, tool, useModels } from '../../fixtures/model/requests';
import { filesystem } from '../../fixtures/window';

const SEARCH = { calls: [{ name: 'read' }, { name: 'write' }] };
const FOUND = { definitions: [tool('found')] };

describe("a provider's cache", () => {
  const open = useModels();

  for (const api of ['anthropic', 'chat']) {
    it(`marks Claude's prompt and the ends of the last two requests over ${api}`, async () => {
      const { ask, endpoint } = await open([SEARCH, 'Ok', 'Ok'], { api, name: 'anthropic/claude-opus-5' });
      await ask({ messages: [HELLO, ...answered(await ask())], cacheKey: 'chat' });
      const { system = [], messages } = endpoint.requests[1].body;
      const blocks = [...system, ...messages.flatMap(({ content }) => content)];
      const marked = blocks.filter((block) => block.cache_control);
      assert.deepEqual(marked, [blocks[0], blocks[1], blocks.at(-1)]);
      await ask({ tools: [] });
      assert.doesNotMatch(endpoint.requests[2].raw, /cache_control/);
    });
  }

  for (const api of ['responses', 'chat']) {
    it(`gives OpenAI one key for each chat over ${api}, and other models none`, async () => {
      const { connect, ask, endpoint } = await open('Ok', { api, name: 'gpt-5' });
      for (const cacheKey of ['one', 'one', 'two']) await ask({ cacheKey });
      const request = { system: '', messages: [HELLO], tools: [], cacheKey: 'one', signal: AbortSignal.any([]) };
      await connect('llama').stream(request, () => {});
      const [first, again, other, none] = endpoint.requests.map(({ body }) => body.prompt_cache_key);
      assert.deepEqual([first === again, first === other, none], [true, false, undefined]);
    });
  }

  it('goes on where a gateway refuses caching in words of its own', async () => {
    const script = ({ raw }) => (raw.includes('cache_control') ? { status: 400, error: 'Bad request' } : 'Ok');
    const { ask } = await open(script, { name: 'claude-opus-5' });
    assert.equal((await ask()).text, 'Ok');
  });

  for (const [api, name, older] of [
    ['anthropic', 'claude-opus-5', 'claude-3-haiku'],
    ['responses', 'gpt-5.5', 'gpt-5.2'],
  ]) {
    it(`loads tools over ${api} without changing those at the start`, async () => {
      const { ask, model, connect, endpoint } = await open([SEARCH, 'Ok'], { api, name });
      await ask({ messages: [HELLO, ...answered(await ask(), FOUND)] });
      const [before, after] = endpoint.requests;
      const atStart = ({ body }) => body.tools.filter((one) => !one.defer_loading);
      assert.deepEqual(atStart(after), atStart(before));
      assert.equal(before.raw.includes('defer_loading'), after.raw.includes('defer_loading'));
      assert.deepEqual(after.tools, ['read', 'write', 'found']);
      assert.deepEqual([model.defersTools, connect(older).defersTools], [true, false]);
    });

    it(`offers those tools outright once an endpoint refuses that over ${api}`, async () => {
      const script = ({ raw }) => (/tool_reference|additional_tools/.test(raw) ? { status: 400, error: 'No' } : SEARCH);
      const { ask, model, endpoint } = await open(script, { api, name });
      assert.equal((await ask({ messages: [HELLO, ...answered(await ask(), FOUND)] })).end, 'done');
      assert.deepEqual([model.defersTools, endpoint.requests.at(-1).tools], [false, ['read', 'write', 'found']]);
    });

    it(`still defers over ${api} after an error that had another cause`, async () => {
      const { ask, model } = await open({ status: 400, error: 'No' }, { api, name });
      assert.deepEqual([(await ask()).end.kind, model.defersTools], ['other', true]);
    });
  }

  for (const refuses of [false, true]) {
    it(`finishes a turn with a search among many tools, where deferring is ${refuses ? 'refused' : 'taken'}`, async () => {
      const steps = [
        { calls: [{ name: 'search_tools', arguments: { names: ['get_weather'] } }] },
        { calls: [{ name: 'get_weather', arguments: { city: 'Paris' } }] },
        ({ last }) => `Result: ${last.text}`,
      ];
      const refusal = { status: 400, error: "Input tag 'tool_reference' does not match any of the expected tags" };
      const { endpoint } = await open(({ raw }) =>
        refuses && raw.includes('tool_reference') ? refusal : steps.shift(),
      );
      const servers = Array.from({ length: 4 }, (_, index) => [`files${index}`, filesystem('.')]);
      const weather = { server: join(ROOT, 'dist', 'sample-server.js') };
      const model = ['--api', 'anthropic', '--base-url', endpoint.url, '--model', 'claude-opus-5'];
      const cli = cliIn({ ...Object.fromEntries(servers), weather });
      const { stdout, stderr } = await cli.run(['ask', 'Umbrella?', '--trust', '--yes', ...model]);
      assert.match(stdout, /Result: Paris: Sunny/, stderr);
      assert.deepEqual(endpoint.rejected, []);
      assert.deepEqual(
        endpoint.requests.map(({ raw }) => raw.includes('tool_reference')),
        refuses ? [false, true, false, false] : [false, true, true],
      );
    });
  }

  it("sends a call's namespace back", async () => {
    const bend = ({ item }) => item && (item.namespace = 'found');
    const { ask, endpoint } = await open([{ calls: [{ name: 'found' }], bend }, 'Ok'], {
      api: 'responses',
      name: 'gpt-6',
    });
    await ask({ messages: [HELLO, ...answered(await ask())] });
    assert.equal(endpoint.requests[1].body.input[1].namespace, 'found');
  });
});
