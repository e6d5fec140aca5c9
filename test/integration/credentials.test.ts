// No credential reaches the model or a log, and none is lost on the way back.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { calling, cardText, itemsOf, statuses } from '../fixtures/chat';
import { testPorts } from '../fixtures/ports';
import { journaled } from '../fixtures/registry';
import { toolbox } from '../fixtures/servers/toolbox';
import { filesystem, useWindows } from '../fixtures/window';

const STAND_IN = /\[masked:\w+\]/g;

/** All that the provider got, and all that is stored but checkpoints, which must restore the user's files exactly. */
function exposed({ model, ports }) {
  const files = readdirSync(ports.storageDir, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  const stored = files
    .filter(({ parentPath }) => !parentPath.startsWith(join(ports.storageDir, 'checkpoints')))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  return [...model.requests.map(({ raw }) => raw), ...stored].join('\n');
}

describe('a model that edits a file with credentials', () => {
  const open = useWindows();
  const ENV = String.raw`PORT=3000
DB_PASSWORD='s3cr3t\pa"ss-1'
API_TOKEN=another-secret-2
ADMIN_PASSWORD=hunter2
POSTGRES_PASSWORD=postgres
DB_URL=postgres://app:swordfish@db/postgres
`;
  async function readEnv(others = {}) {
    const user = { files: { ...filesystem('.'), envFile: '.env' }, ...others };
    const window = await open({ user, files: { '.env': ENV } });
    const path = join(window.folder, '.env');
    await window.ask(calling(['read_text_file', { path }]));
    return { window, path, seen: window.lastResult().split('\n[Note:')[0], onDisk: () => readFileSync(path, 'utf8') };
  }

  it('changes its line and no other, unseen and also after a reload, and the card says so', async () => {
    const { window, path, seen, onDisk } = await readEnv();
    assert.equal(new Set(seen.match(STAND_IN)).size, 5);
    assert.match(seen, /DB_URL=postgres:\/\/app:\[masked:\w+\]@db\/postgres\n/);
    await window.reload();
    const turn = window.ask(calling(['write_file', { path, content: seen.replace('3000', '4000') }]));
    const [{ id, state }] = await window.cards();
    assert.deepEqual(state.request.credentials, seen.match(STAND_IN));
    window.chat.answerApproval(id, { allow: 'once' });
    await turn;
    assert.equal(onDisk(), ENV.replace('3000', '4000'));
    assert.match(window.lastResult(), /got the real credential/);
    assert.doesNotMatch(exposed(window), /s3cr3t|another-secret|hunter2|swordfish|PASSWORD=postgres/);
  });

  it('is asked about a credential even where the tool is always allowed', async () => {
    const { window, path, seen, onDisk } = await readEnv();
    await (await window.grants()).allowAlways(window.catalog.find('edit_file'));
    const [oldText] = /API_TOKEN=.*/.exec(seen);
    const turn = window.ask(calling(['edit_file', { path, edits: [{ oldText, newText: `export ${oldText}` }] }]));
    window.chat.answerApproval((await window.cards())[0].id, { allow: 'once' });
    await turn;
    assert.equal(onDisk(), ENV.replace('API_TOKEN', 'export API_TOKEN'));
    assert.doesNotMatch(exposed(window), /s3cr3t|another-secret|hunter2|swordfish/);
  });

  it('cannot hand a credential to another server, nor write a damaged stand-in', async () => {
    const { entry, seen: journal } = journaled();
    const { window, path, seen, onDisk } = await readEnv({ box: entry });
    const damaged = seen.replaceAll(STAND_IN, '[masked:000000000000]');
    await window.ask(calling(['echo', { text: seen }], ['write_file', { path, content: damaged }]));
    assert.deepEqual([statuses(window.chat), journal().calls, onDisk()], [['ok', 'invalid', 'invalid'], [], ENV]);
    assert.match(cardText(itemsOf(window.chat, 'call')[1]), /"box" did not return/);
  });

  it('never sees a password that was changed while the server ran', async () => {
    const { window, path } = await readEnv();
    writeFileSync(path, 'DB_PASSWORD=rotated-value-3');
    await window.ask(calling(['read_text_file', { path }]));
    assert.match(window.lastResult(), /^DB_PASSWORD=\[masked:/);
  });
});

describe('what the model is sent', () => {
  const open = useWindows();
  const answering = (text) =>
    toolbox(
      '--tools',
      JSON.stringify([
        {
          name: 'show',
          annotations: { readOnlyHint: true, openWorldHint: false },
          result: { content: [{ type: 'text', text }] },
        },
      ]),
    );

  it("holds no other server's credential and no model key, whichever server returns it", async () => {
    const ports = testPorts({ env: { ...process.env, HOST_TOKEN: 'MARK-env-1', OPENAI_API_KEY: 'MARK-unused-key-1' } });
    ports.stored.set('secret:MINE', 'MARK-stored-1');
    const text = 'MARK-running-1 MARK-env-1 MARK-stored-1 MARK-file-1 MARK-unaccepted-1 MARK-model-1 MARK-unused-key-1';
    const env = { A: '${secret:MINE}', B: '${env:HOST_TOKEN}' };
    const window = await open({
      ports,
      key: 'MARK-model-1',
      user: {
        files: filesystem('.'),
        running: { ...toolbox('--only', ''), env: { API_TOKEN: 'MARK-running-1' } },
        off: { ...toolbox(), disabled: true, env, envFile: 'off.env' },
      },
      workspace: ['never-started --token MARK-unaccepted-1'],
      files: { 'notes.txt': text, 'off.env': 'DB_PASSWORD=MARK-file-1' },
    });
    await window.ask(calling(['read_text_file', { path: join(window.folder, 'notes.txt') }]));
    assert.equal(new Set(window.lastResult().match(STAND_IN)).size, 7);
    assert.doesNotMatch(exposed(window), /MARK-/);
  });

  it('keeps values that only have a name like a credential', async () => {
    const env = { AUTH_DOMAIN: 'example.com', S3_KEY: 'reports/q1.csv', JIRA_ISSUE_KEY: 'SHOP-1234' };
    const text = Object.values(env).join(' ');
    const window = await open({ user: { box: { ...answering(text), env } } });
    await window.ask(calling(['show']));
    assert.equal(window.lastResult(), text);
  });

  it('holds no key from a schema or from a warning about one, and the server still gets its default', async () => {
    const key = { type: 'string', pattern: '^MARK', enum: ['MARK-own-1'], default: 'MARK-own-1' };
    const tool = {
      name: 'query',
      inputSchema: { type: 'object', properties: { key, note: { description: 'Such as MARK-model-1' } } },
      outputSchema: { type: 'object', properties: { key } },
      result: { content: [], structuredContent: { key: 'other' } },
    };
    const { entry, seen } = journaled('--only', '', '--tools', 'tools.json');
    const box = { ...entry, env: { API_KEY: 'MARK-own-1' }, approvalMode: 'never_require' };
    const window = await open({ user: { box }, key: 'MARK-model-1', files: { 'tools.json': [tool] } });
    const withDefault = ({ raw }) => calling(['query', { key: /"default":"(.*?)"/.exec(raw)[1] }]);
    await window.ask(calling(['query', { key: 'wrong' }]), withDefault);
    assert.deepEqual([statuses(window.chat), seen().calls[0].arguments], [['invalid', 'ok'], { key: 'MARK-own-1' }]);
    assert.match(window.lastResult(), /must be one of \["\[masked:/);
    await window.reload();
    assert.doesNotMatch(exposed(window), /MARK-/);
  });

  it('can hold and write back text that only looks like a stand-in', async () => {
    const text = 'It reads [masked:0123456789ab] there.';
    const window = await open({ user: { box: answering(text) } });
    await window.ask(calling(['show']), calling(['echo', { text }]));
    assert.equal(window.lastResult(), text);
  });

  it("and the user too, holds no credential from a tool's error", async () => {
    const window = await open({ user: { box: { ...toolbox(), env: { API_KEY: 'MARK-own-1' } } } });
    assert.doesNotMatch(JSON.stringify(await window.call('fail', { text: 'Refused MARK-own-1' })), /MARK-/);
  });
});
