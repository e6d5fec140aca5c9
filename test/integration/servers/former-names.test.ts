import assert from 'node:assert/strict';
import { useRegistries } from '../../fixtures/registry';
import { toolbox } from '../../fixtures/servers/toolbox';

describe('a name that a server had', () => {
  const open = useRegistries();
  const box = toolbox('--only', 'echo');
  const other = toolbox('--only', 'fail');

  it('leads to the server through two renames, and after a reload', async () => {
    const { registry, configure, ports, folder } = await open({ first: box });
    await configure({ second: box });
    await configure({ third: box });
    assert.deepEqual(
      ['first', 'second', 'third'].map((name) => registry.nameNow(name)),
      ['third', 'third', 'third'],
    );
    await registry.dispose();
    const reloaded = await open({ third: box }, { ports, folder });
    assert.equal(reloaded.registry.nameNow('first'), 'third');
  });

  it('belongs to the server that takes it over, also once that one is removed', async () => {
    const { registry, configure } = await open({ first: box });
    await configure({ second: box });
    await configure({ second: box, first: other });
    assert.equal(registry.nameNow('first'), 'first');
    await configure({ second: box });
    assert.equal(registry.nameNow('first'), 'first');
  });
});
