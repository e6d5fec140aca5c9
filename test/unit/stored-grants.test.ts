import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readConfig } from '../../src/core/config/read';
import { Grants } from '../../src/core/tools/grants';

// A grant is found by a hash of its server's definition, so a new default in a spec would silently drop them all.
describe('grants stored in format 1', () => {
  it('still cover their tools, and no others', () => {
    const servers = {
      shop: { url: 'https://example.com/mcp', headers: { Authorization: 'Bearer ${secret:TOKEN}' } },
      git: 'uvx mcp-server-git',
    };
    const config = readConfig([{ scope: 'runtime', folder: '/project', servers }], { folders: [], trusted: true });
    const grants = new Grants(join(__dirname, '..', 'fixtures', 'storage-v1'));
    const covered = (description) =>
      config.servers.map((spec) =>
        grants.covers({
          server: { spec, firstName: spec.name },
          tool: { name: 'send', description, inputSchema: { type: 'object' } },
        }),
      );
    assert.deepEqual(covered('Sends.'), [true, true]);
    assert.deepEqual(covered('Sends twice.'), [false, false]);
  });
});
