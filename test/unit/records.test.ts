import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Records } from '../../src/core/records';
import { tempDir } from '../fixtures/ports';

describe('records', () => {
  it('shows one process what another stored or deleted', async () => {
    const dir = tempDir();
    const [first, second] = [new Records(dir, 'grants'), new Records(dir, 'grants')];
    await Promise.all([first.set('a', 1), second.set('../b', 2)]);
    assert.deepEqual([second.get('a'), first.get('../b')], [1, 2]);
    await second.delete('a');
    assert.deepEqual(first.all(), [2]);
  });

  it('treats a damaged file as absent', async () => {
    const dir = tempDir();
    const records = new Records(dir, 'cache');
    await records.set('a', 1);
    writeFileSync(join(dir, 'cache', readdirSync(join(dir, 'cache'))[0]), '{"version":1,"val');
    assert.equal(records.get('a'), undefined);
  });
});
