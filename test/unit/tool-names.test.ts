import assert from 'node:assert/strict';
import fc from 'fast-check';
import { assignAliases } from '../../src/core/tools/names';

const aliasesOf = (...pairs) => assignAliases(pairs.map(([server, name]) => ({ server, name })));

describe('model-facing names', () => {
  it('keeps a name that is unique and valid, and qualifies every tool that collides', () => {
    assert.deepEqual(aliasesOf(['mail', 'send'], ['my chat', 'send'], ['mail', 'read']), [
      'mail_send',
      'my_chat_send',
      'read',
    ]);
  });

  it('cleans dots and shortens long names', () => {
    const [dotted, first, second] = aliasesOf(['s', 'a.b'], ['s', `${'x'.repeat(70)}1`], ['s', `${'x'.repeat(70)}2`]);
    assert.equal(dotted, 's_a_b');
    assert.deepEqual(aliasesOf(['12306', 'a.b']), ['_12306_a_b']);
    assert.equal(first.length, 64);
    assert.notEqual(first, second);
  });

  it("never takes a tool's own name for another's alias", () => {
    const [own, qualified] = aliasesOf(['x', 'a_send'], ['a', 'send'], ['b', 'send']);
    assert.equal(own, 'a_send');
    assert.match(qualified, /^a_send_[0-9a-f]{8}$/);
  });

  it('gives valid, distinct names whatever the order', () => {
    const word = fc.string({
      unit: fc.constantFrom('a', 'b', '_', '.', 'é', 'x'.repeat(30)),
      minLength: 1,
      maxLength: 3,
    });
    const tools = fc.uniqueArray(fc.tuple(word, word), { selector: (pair) => JSON.stringify(pair), maxLength: 25 });
    const property = fc.property(tools, (pairs) => {
      const aliases = aliasesOf(...pairs);
      assert.equal(new Set(aliases).size, pairs.length);
      for (const alias of aliases) assert.match(alias, /^[A-Za-z0-9_-]{1,64}$/);
      assert.deepEqual(aliasesOf(...pairs.toReversed()).toReversed(), aliases);
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });
});
