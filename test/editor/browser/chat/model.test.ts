import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ROOT } from '../../../../scripts/paths.mjs';
import { startProxy } from '../../../fixtures/model/requests';
import { startModelEndpoint } from '../../../fixtures/model/endpoint';
import { until } from '../../../fixtures/ports';
import { useEditor } from '../../editor.mjs';

const KEY = 'sk-marker-for-the-model';

describe('selecting a model', () => {
  let endpoint;
  let workspaces;
  const editor = useEditor(async () => {
    endpoint = await startModelEndpoint(({ body }) => `I am ${body.model}.`, { key: KEY, models: ['small', 'large'] });
    workspaces = await startModelEndpoint('I am the workspace’s own.');
    return {
      files: {
        '.vscode/settings.json': { 'mcpAgent.model.baseUrl': workspaces.url, 'mcpAgent.model.name': 'theirs' },
        '.env': `OPENAI_BASE_URL=${workspaces.url}\nOPENAI_MODEL=scripted\n`,
      },
      settings: {
        'mcpAgent.servers': [{ server: join(ROOT, 'dist', 'sample-server.js'), approvalMode: 'never_require' }],
      },
    };
  });
  after(() => Promise.all([endpoint.close(), workspaces.close()]));

  const selectModel = () => editor.command('MCP Agent: Select model');
  const settings = () => ({ ...editor.userSettings(), ...JSON.parse(editor.read('.vscode/settings.json')) });
  const selected = (name) => until(() => settings()['mcpAgent.model.name'] === name);
  const conversation = () => editor.chat.getByRole('log');
  async function say(text) {
    await editor.chat.getByLabel('Message', { exact: true }).fill(text);
    await editor.chat.getByLabel('Message', { exact: true }).press('Enter');
  }

  it('walks through the address, a wrong and a right key and the models, back to the message box', async () => {
    await editor.chat.getByRole('button', { name: /^(Change model|No model)/ }).click();
    await editor.pick('Another endpoint', { filter: 'Another' });
    await editor.answer('not a URL', { prompt: 'base URL' });
    await editor.answer(endpoint.url, { prompt: 'not an http or https URL' });
    await editor.answer('wrong', { prompt: 'API key for' });
    await editor.answer(KEY, { prompt: 'rejected the key' });
    await editor.pick('large');
    await selected('large');
    await editor.chat.locator('textarea:focus').waitFor();
    await say('Who are you?');
    await conversation().getByText('I am large.').waitFor();
    assert.ok(!JSON.stringify([editor.userSettings(), editor.machineSettings()]).includes(KEY));
    assert.deepEqual(workspaces.received, []);
  });

  it('switches mid-conversation without asking for the key again', async () => {
    await selectModel();
    await editor.pick('Switch model');
    await editor.pick('small');
    await selected('small');
    await say('And now?');
    await conversation().getByText('I am small.').waitFor();
    assert.equal(endpoint.requests.at(-1).messages.length, 3);
  });

  it("asks before using the workspace's .env, and sends it no key", async () => {
    await selectModel();
    await editor.pick('Environment variables', { filter: 'Environment' });
    await selected(undefined);
    await say('And there?');
    await editor.dialog.getByText(workspaces.url).waitFor();
    assert.deepEqual(workspaces.received, []);
    await editor.dialog.getByRole('button', { name: 'Use endpoint' }).click();
    await conversation().getByText('I am the workspace’s own.').waitFor();
    assert.equal(workspaces.requests[0].headers.authorization, undefined);
  });

  describe("VS Code's language models", () => {
    before(async () => {
      await editor.openWindow({ helper: join(ROOT, 'test', 'fixtures', 'model-provider') });
      await editor.row('get_weather').waitFor();
    });

    it('offers those that call tools, and runs a call through one', async () => {
      await selectModel();
      await editor.pick('VS Code language models');
      await editor.quickRow('Tool Caller').waitFor();
      assert.equal(await editor.quickRow('Plain Talker').count(), 0);
      await editor.pick('Tool Caller');
      await selected('test/caller');
      await say("What's the weather in Paris?");
      await conversation().getByText('For Paris the tool said Paris: Sunny').waitFor();
    });

    it('stops a provider that does not listen, and explains one that fails', async () => {
      await say('Hang');
      await conversation().getByText('Thinking for ever').waitFor();
      await editor.chat.getByRole('button', { name: /^Stop/ }).click();
      await editor.chat.getByRole('button', { name: /^Stop/ }).waitFor({ state: 'hidden' });
      await say('Fail');
      await conversation().getByText('Tool Caller failed (The provider broke)').first().waitFor();
    });
  });
});

describe("a model behind the editor's proxy", () => {
  let endpoint;
  let proxy;
  const editor = useEditor(async () => {
    endpoint = await startModelEndpoint('Through the proxy.');
    proxy = await startProxy(endpoint);
    // The editor never proxies 127.0.0.1, so the same address is spelled another way.
    const baseUrl = endpoint.url.replace('127.0.0.1', '[::ffff:7f00:1]');
    return {
      env: { no_proxy: '', NO_PROXY: '' },
      settings: { 'http.proxy': proxy.url },
      machineSettings: {
        'mcpAgent.model.baseUrl': baseUrl,
        'mcpAgent.model.name': 'scripted',
      },
    };
  });
  after(() => Promise.all([endpoint.close(), proxy.close()]));

  it('is reached through it', async () => {
    await editor.chat.getByLabel('Message', { exact: true }).fill('Hello');
    await editor.chat.getByLabel('Message', { exact: true }).press('Enter');
    await editor.chat.getByRole('log').getByText('Through the proxy.').waitFor();
    assert.ok(
      proxy.hosts.some((host) => host.includes('7f00:1')),
      String(proxy.hosts),
    );
  });
});
