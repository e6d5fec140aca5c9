// Other clients' variables, keys and files.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describeDefinition } from '../../../src/core/config/definition';
import { lint } from '../../../src/core/config/editing/lint';
import { DIALECTS } from '../../../src/core/config/entry/dialects';
import { expandSpec } from '../../../src/core/config/expand';
import { entriesOfFile } from '../../../src/core/config/sources/document';
import { findImports } from '../../../src/core/config/sources/import';
import { configOf, specOf } from '../../fixtures/config';
import { tempDir, testPorts } from '../../fixtures/ports';

const CLAUDE_CODE = DIALECTS.find(({ client }) => client === 'Claude Code');
const file = (entry) => ({ mcpServers: { box: entry } });

function live(path, entry) {
  const folder = tempDir({ [path]: file(entry) });
  const { servers, problems } = configOf(undefined, folder);
  return { folder, spec: servers[0], messages: problems.map(({ severity, message }) => `${severity}: ${message}`) };
}
const filled = async (spec, env = {}) => (await expandSpec(spec, testPorts({ env }), { ask: false })).spec;

async function imports(files, { platform = 'linux', env = () => ({}) } = {}) {
  const home = tempDir(files);
  const folders = [join(home, 'project')];
  return findImports({ home, profile: join(home, 'User'), folders, platform, env: env(home) });
}

describe("other clients' variables", () => {
  for (const [path, written] of [
    ['.mcp.json', '${CLAUDE_PROJECT_DIR}'],
    ['.mcp.json', '${CLAUDE_PROJECT_DIR:-.}'],
    ['.mcp.json', '${DATA:-${CLAUDE_PROJECT_DIR}}'],
    ['.mcp.json', '${PWD}'],
    ['.vscode/mcp.json', '${cwd}'],
  ])
    it(`reads ${written} in ${path} as the folder`, async () => {
      const { folder, spec } = live(path, { command: 'x', args: [`--in=${written}/data`] });
      const env = { CLAUDE_PROJECT_DIR: '/elsewhere', PWD: '/' };
      assert.deepEqual((await filled(spec, env)).target.args, [`--in=${folder}/data`]);
    });

  it('tells a server of .mcp.json where the project is, and does not underline that variable', async () => {
    const entry = { command: 'x', args: ['${CLAUDE_PROJECT_DIR}', '${SET:-${UNSET}}'] };
    const { folder, spec } = live('.mcp.json', entry);
    assert.deepEqual((await filled(spec, { SET: '1' })).env, { CLAUDE_PROJECT_DIR: folder });
    assert.deepEqual(lint(JSON.stringify(file(entry)), { shape: CLAUDE_CODE, folder, env: { SET: '1' } }), []);
  });

  it('reads a value that is only a shell variable, and no other dollar sign', async () => {
    const headers = { Authorization: 'Bearer $API_TOKEN', 'X-Password': '$ECRET', 'X-Price': 'US$NET_TOTAL' };
    const { spec } = live('.cursor/mcp.json', { url: 'https://a.test', headers });
    assert.deepEqual((await filled(spec, { API_TOKEN: 't' })).headers, { ...headers, Authorization: 'Bearer t' });
  });

  it('expands a fallback only when it is used', async () => {
    const spec = specOf({ command: 'x', args: ['${A:-${B:-${C}}/b}:/in', '${J:-{"a":{}}}'] });
    for (const [env, first] of [
      [{ A: 'a' }, 'a:/in'],
      [{ B: 'b' }, 'b/b:/in'],
      [{ C: 'c' }, 'c/b:/in'],
    ])
      assert.deepEqual((await filled(spec, env)).target.args, [first, '{"a":{}}']);
    await assert.rejects(filled(spec), /variable C is not set/);
  });

  it('shows in a review the secret that a fallback would fetch', () => {
    const spec = specOf({ url: 'https://a.test', headers: { Authorization: 'Bearer ${A:-${secret:BANK}}' } });
    assert.match(describeDefinition(spec), /Bearer \$\{A:-\$\{secret:BANK\}\}/);
  });

  for (const written of ['${f%.txt}', '${f%%:*}', '${f#*/}', '${f/a/b}', '${list[0]}', '${sum(a, b)}', '${#f}'])
    it(`leaves ${written} to the shell or script`, async () => {
      const { spec, messages } = live('.mcp.json', { command: 'x', args: [written] });
      assert.deepEqual([(await filled(spec)).target.args, messages], [[written], []]);
    });

  for (const written of ['${user_config.key}', '${my-key}', '${{ vars.KEY }}', '${PUT IT HERE}', '${KEY-none}'])
    it(`passes ${written} on only when it is escaped`, async () => {
      await assert.rejects(filled(live('.mcp.json', { command: 'x', args: [written] }).spec), /not a variable that/);
      assert.deepEqual((await filled(specOf({ command: 'x', args: [`$${written}`] }))).target.args, [written]);
    });

  for (const written of ['${config:python.path}', '${command:pick}', '${KEY:?missing}'])
    it(`refuses ${written}`, () =>
      assert.match(live('.vscode/mcp.json', { command: 'x', args: [written] }).messages[0], /^error.*not a supported/));
});

describe("other clients' keys", () => {
  const url = 'https://a.test/mcp';
  const oauth = { clientId: 'id', clientSecret: '${env:S}', scope: 'a b' };
  const auth = { CLIENT_ID: 'id', CLIENT_SECRET: '${env:S}', scopes: ['a', 'b'] };

  for (const keys of [{ auth }, { oauthClientId: 'id', oauthClientSecret: '${env:S}', scopes: ['a', 'b'] }])
    it(`reads ${Object.keys(keys).join(', ')}, in their file and in ours`, () => {
      const { spec, messages } = live('.cursor/mcp.json', { url, ...keys });
      assert.deepEqual([spec.oauth, messages, specOf({ url, ...keys }).oauth], [oauth, [], oauth]);
    });

  it("sends the sign-in back to localhost for Claude Code's callbackPort, and not for ours", () => {
    const fixed = { clientId: 'id', callbackPort: 8080 };
    assert.deepEqual(live('.mcp.json', { url, oauth: fixed }).spec.oauth, { ...fixed, callbackHost: 'localhost' });
    assert.deepEqual(specOf({ url, oauth: fixed }).oauth, fixed);
  });

  it('still takes "auth" for the name of a server', () => {
    const { servers } = configOf({ auth: 'node auth.js', server: 'node main.js' });
    assert.deepEqual(
      servers.map(({ name }) => name),
      ['auth', 'server'],
    );
  });

  it('lets no spelling of the allowed tools widen another', () => {
    const allowed = (keys) => specOf({ command: 'x', ...keys }).allowedTools;
    assert.deepEqual(allowed({ allowedTools: ['a'], tools: ['*'] }), ['a']);
    assert.deepEqual(allowed({ allowedTools: ['a', 'b'], includeTools: ['b', 'c'] }), ['b']);
  });

  it('keeps the allowed tools of one file beside "tools": ["*"] in another', () => {
    const folder = tempDir({
      '.mcp.json': file({ command: 'x', tools: ['*'] }),
      '.cursor/mcp.json': file({ command: 'x', allowedTools: ['a'] }),
    });
    assert.deepEqual(configOf(undefined, folder).servers[0].allowedTools, ['a']);
  });

  it('reads disable, timeoutMs and watchPaths', () => {
    const { disabled, timeout, watch } = specOf({ command: 'x', disable: true, timeoutMs: 9000, watchPaths: ['a'] });
    assert.deepEqual([disabled, timeout, watch], [true, 9, ['a']]);
  });

  for (const [keys, loss] of [
    [{ headersHelper: 'get-token' }, /"headersHelper" is ignored: .*headers that it makes are not sent/],
    [{ authProviderType: 'google_credentials' }, /no Google credential/],
    [{ auth: 'chatgpt' }, /"auth" is ignored: a credential goes in "headers"/],
    [{ oauth: { authServerMetadataUrl: url } }, /"oauth.authServerMetadataUrl" is ignored: .*addresses/],
    [{ oauth: { redirectUri: url, tokens: {} } }, /"oauth.redirectUri" is ignored: .*another address/],
    [{ requestOptions: { verifySsl: false, headers: {} } }, /"requestOptions.verifySsl" is ignored: .*certificates/],
    [{ dev: { debug: { type: 'go' } } }, /must be "node" or "debugpy"/],
    [{ tools: { rm: { approval_mode: 'prompt' } } }, /single tools/],
    [{ alwaysLoad: true }, /"alwaysLoad" is ignored/],
  ])
    it(`says what is lost with ${JSON.stringify(keys)}, live and on import`, async () => {
      const { spec, messages } = live('.mcp.json', { url, ...keys });
      const [{ entries }] = await imports({ '.claude.json': file({ url, ...keys }) });
      assert.equal(spec.name, 'box');
      assert.deepEqual(messages, [`warning: ${entries[0].warnings.join()}`]);
      assert.match(messages[0], loss);
    });
});

describe("other clients' files", () => {
  const json = file({ command: 'x' });
  const toml = '[mcp_servers.box]\ncommand = "x"';
  const store = 'Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json';
  for (const [client, path, variable, platform] of [
    ['Claude Desktop', store, 'LOCALAPPDATA', 'win32'],
    ['Claude Code', 'Local/.claude.json', 'CLAUDE_CONFIG_DIR'],
    ['Codex', 'Local/config.toml', 'CODEX_HOME'],
    ['Gemini CLI', 'Local/.gemini/settings.json', 'GEMINI_CLI_HOME'],
    ['Copilot', 'Local/mcp-config.json', 'COPILOT_HOME'],
    ['Copilot', '.copilot/mcp-config.json'],
    ['Copilot', 'project/.github/mcp.json'],
    ['Devin', '.config/devin/mcp_config.json', undefined, 'darwin'],
    ['Devin', 'Local/devin/config.json', 'APPDATA', 'win32'],
    ['Devin', 'project/.devin/mcp_config.local.json'],
    ['Devin', 'project/.devin/config.json'],
  ])
    it(`finds ${client}'s ${path}${variable ? ` through ${variable}` : ''}`, async () => {
      const env = (home) => (variable ? { [variable]: join(home, 'Local') } : {});
      const found = await imports({ [path]: path.endsWith('toml') ? toml : json }, { platform, env });
      assert.deepEqual(
        found.map((one) => [one.client, one.entries[0].name]),
        [[client, 'box']],
      );
    });

  it('lists a file once, and passes over an empty one', async () => {
    const files = { '.codex/config.toml': toml, '.gemini/settings.json': '' };
    assert.equal((await imports(files, { env: () => ({ CODEX_HOME: '~/.codex' }) })).length, 1);
  });

  it("matches a project's folder as its system does", () => {
    const count = (key, open) => entriesOfFile({ projects: { [key]: json } }, CLAUDE_CODE, [open]).length;
    assert.deepEqual([count('C:/Users/Me/app', 'c:\\users\\me\\app'), count('/a/app/', '/a/app')], [1, 1]);
    assert.equal(count('/a/App', '/a/app'), 0);
  });

  it('keeps off what a list beside the entries switches off', async () => {
    const home = tempDir();
    const mcpServers = { on: { command: 'a' }, off: { command: 'b' } };
    const other = tempDir({
      '.claude.json': { mcpServers, projects: { [home]: { disabledMcpServers: ['off'] } } },
      '.gemini/settings.json': { mcpServers, mcp: { excluded: ['off'] } },
    });
    const found = await findImports({ home: other, profile: other, folders: [home], platform: 'linux', env: {} });
    assert.deepEqual(
      found.flatMap(({ entries }) => entries.map(({ definition }) => definition.disabled)),
      [false, true, false, true],
    );
  });

  it("reads Copilot's variables, tools and timeout", async () => {
    const entry = { type: 'local', command: 'x', env: { A: '$B' }, tools: ['*'], timeout: 9000 };
    const [{ entries }] = await imports({ '.copilot/mcp-config.json': file(entry) });
    const { env, allowedTools, timeout } = entries[0].definition;
    assert.deepEqual([env, allowedTools, timeout], [{ A: '${B}' }, undefined, 9]);
  });
});
