import assert from 'node:assert/strict';
import { readEntry } from '../../src/core/config/entry/entry';
import { denialIn } from '../../src/core/sandbox/denials';
import { onLinux } from '../fixtures/platform';

describe("a sandbox's rules", () => {
  const read = (options) => readEntry({ command: 'x', ...options }, 'x', { exists: () => false });

  it('ask for a sandbox, unless it is switched off', () => {
    const sandbox = { network: { allowedDomains: ['*.example.com'] } };
    assert.equal(read({ sandbox }).definition.sandboxEnabled, true);
    assert.deepEqual(read({ sandbox, sandboxEnabled: false }).definition, read({}).definition);
  });

  it('are refused whole for a mistake, which may be in a restriction', () => {
    const problemOf = (sandbox) => (read({ sandbox }).definition ? '' : read({ sandbox }).problems[0].message);
    assert.match(problemOf({ filesystem: { denyReed: [] } }), /use denyRead/);
    assert.match(problemOf({ filesystem: { denyRead: 'a' } }), /list of strings/);
    assert.match(problemOf({ network: { deniedDomains: ['https://example.com'] } }), /is no host/);
  });
});

onLinux('a denial', () => {
  const policy = { home: '/h', cache: '/c', writable: ['/w'], hidden: ['/h/.ssh'], guarded: [], reserved: [] };
  const offers = {
    "Error: EROFS: read-only file system, open '/data/a b/c.txt'": '/data/a b',
    "OSError: [Errno 30] Read-only file system: '../data/c.txt'": '/data',
    'failed to create directory `/h/.tool`: Read-only file system (os error 30)': '/h/.tool',
    'open /h/.config/tool/state.json: read-only file system': '/h/.config/tool',
    "EROFS: read-only file system, open '/h/.config/a.json'": undefined,
    "EROFS: read-only file system, open '/h/.config/autostart/a.desktop'": undefined,
    "EROFS: read-only file system, open '/h/.ssh/config'": undefined,
    "EROFS: read-only file system, open '/other/.git/hooks/a'": undefined,
    '[sandbox] deny network-outbound api.example.com:443 (host is not on the allow list)': 'api.example.com',
    '[sandbox] deny network-outbound localhost:80 (host is not on the allow list)': 'localhost:80',
    '[sandbox] deny network-outbound a.example.com:443 (host is on the deny list)': undefined,
    'bwrap: setting up uid map: Permission denied': undefined,
  };
  for (const [line, value] of Object.entries(offers))
    it(`offers ${value ?? 'nothing'} for ${line}`, () =>
      assert.equal(denialIn(line, policy, '/w').allowance?.value, value));
});
