import assert from 'node:assert/strict';
import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, pickBy } from 'es-toolkit';
import fc from 'fast-check';
import { SHELL, stateOf } from '../../fixtures/changes';
import { useChats } from '../../fixtures/chat';
import { tempDir } from '../../fixtures/ports';

const path = fc.array(fc.constantFrom('a', 'b', 'é *'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const operation = (...kinds) =>
  fc.record({
    kind: fc.constantFrom('write', 'write', 'write', 'remove', 'folder', 'link', 'chmod', 'move', ...kinds),
    path,
    other: path,
    mode: fc.constantFrom(0o700, 0o750, 0o755),
  });
const operations = (...kinds) => fc.array(operation(...kinds), { maxLength: 5 });
let writes = 0;

/** One that the folder's state does not allow is skipped. Every write has a text of its own, all of one length. */
function perform(folder, author, { kind, path: name, other, mode }) {
  const [at, to] = [join(folder, name), join(folder, other)];
  const actions = {
    write: () => writeFileSync(at, `${author}${String(++writes).padStart(6)}\r\n`),
    remove: () => rmSync(at, { recursive: true }),
    folder: () => mkdirSync(at, { mode }),
    link: () => symlinkSync(`missing/${other}`, at),
    chmod: () => lstatSync(at).isSymbolicLink() || chmodSync(at, mode),
    move: () => renameSync(at, to),
    ignore: () => writeFileSync(join(folder, '.gitignore'), `/${other}\n`),
  };
  attempt(() => mkdirSync(dirname(at), { recursive: true }));
  attempt(actions[kind]);
}

describe('whatever calls do to a folder', () => {
  const openChats = useChats({ shell: SHELL });

  /** `run` gets a folder, and ways to change it as the user and as one turn's calls. */
  async function check(arbitrary, run) {
    let folder;
    const { chats, core } = await openChats([], {
      services: { workspace: () => ({ folders: [folder], trusted: true }) },
    });
    const property = fc.asyncProperty(arbitrary, async (input) => {
      folder = tempDir();
      const { changes, store } = chats.create();
      store.record({ type: 'user', id: 'turn', text: 'Go', attachments: [] });
      const as = (author) => async (all) => all.forEach((one) => perform(folder, author, one));
      await run(input, {
        state: () => stateOf(folder),
        user: as('user '),
        call: (all) =>
          changes.watch.around(core.catalog.find('run'), {}, new AbortController().signal, () => as('agent')(all)),
        restore: (direction, overwrites) =>
          changes.restore({ turns: ['turn'], direction, ask: async (conflicts) => (overwrites ? conflicts : []) }),
      });
    });
    await fc.assert(property, { seed: 14, numRuns: Number(process.env.RUNS ?? 100) });
  }

  it('undo brings it back exactly and asks nothing, and so does redo', () =>
    check(fc.tuple(operations(), fc.array(operations(), { maxLength: 3 })), async ([setup, calls], folder) => {
      await folder.user(setup);
      const before = folder.state();
      for (const one of calls) await folder.call(one);
      const after = folder.state();
      for (const [direction, expected] of [
        ['undo', before],
        ['redo', after],
        ['undo', before],
      ]) {
        const { kept, failed } = await folder.restore(direction, false);
        assert.deepEqual({ kept, failed, state: folder.state() }, { kept: [], failed: [], state: expected });
      }
    }));

  const turn = fc.array(fc.tuple(operations('ignore'), operations('ignore')), { maxLength: 3 });
  async function play(steps, folder) {
    for (const [byUser, byCall] of steps) {
      await folder.user(byUser);
      // The file system's clock must tick, or a file that the call moves would look as if the call had made it.
      await new Promise((resolve) => setTimeout(resolve, byUser.length > 0 ? 11 : 0));
      await folder.call(byCall);
    }
  }
  const textsOfUser = (state) => Object.values(state).flatMap((one) => /user +\d+/.exec(one)?.[0] ?? []);

  it('undo loses nothing that the user wrote before, between or after them', () =>
    check(fc.tuple(turn, operations()), async ([steps, later], folder) => {
      await play(steps, folder);
      await folder.user(later);
      const before = textsOfUser(folder.state());
      await folder.restore('undo', false);
      const after = textsOfUser(folder.state());
      assert.deepEqual(
        before.filter((text) => !after.includes(text)),
        [],
      );
    }));

  it('redo brings back every file that an undo was told to overwrite', () =>
    check(fc.tuple(turn, operations()), async ([steps, later], folder) => {
      await play(steps, folder);
      await folder.user(later);
      const files = () => pickBy(folder.state(), (one) => !one.startsWith('folder'));
      const before = files();
      await folder.restore('undo', true);
      await folder.restore('redo', true);
      assert.deepEqual(
        pickBy(files(), (_, name) => name in before),
        before,
      );
    }));
});
