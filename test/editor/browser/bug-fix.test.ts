// The README's story, with the published git and filesystem servers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesystem } from '../../fixtures/window';
import { GIT_SERVER_PINS } from '../../fixtures/git-server.mjs';
import { callTo, useChat } from '../chat.mjs';
import { pythonWith } from '../python.mjs';

const CART = `/** The price of a cart, in cents. */
export function total(items, discount = 0) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return Math.round(sum * (1 - discount));
}
`;
const EDIT = { oldText: '    sum += item.price;', newText: '    sum += item.price * item.quantity;' };
const MESSAGE = "Count each item's quantity";

describe('fixing a bug and committing it', () => {
  const chat = useChat(() => ({
    viewport: { width: 1280, height: 800 },
    files: { 'src/cart.js': CART },
    settings: {
      'mcpAgent.servers': {
        files: filesystem(),
        git: { command: pythonWith('git-server', ...GIT_SERVER_PINS), args: ['-m', 'mcp_server_git'] },
      },
    },
  }));
  const { editor, ask, button, text } = chat;
  const git = (...args) => execFileSync('git', args, { cwd: editor.workspace, encoding: 'utf8' }).trim();
  const card = (name) => editor.chat.getByRole('form', { name: `Approve ${name}` });

  it('goes from the question through the diff and approval to undo, by keyboard', async () => {
    git('init', '--quiet');
    git('config', 'user.name', 'Test');
    git('config', 'user.email', 'test@example.com');
    git('add', '.');
    git('commit', '--quiet', '--message', 'Add the cart');
    const [path, repo_path] = [join(editor.workspace, 'src/cart.js'), editor.workspace];
    await editor.row(/files.*\d+ tools/).waitFor();
    await editor.page.locator('.part.sidebar .pane-header', { hasText: 'Servers' }).press('Enter');
    await editor.setSidebarWidth(420);

    await ask(
      'Three of one item cost the same as one. Fix that and commit.',
      callTo('read_text_file', { path }),
      { text: 'The loop in `src/cart.js:5` ignores the quantity.', ...callTo('edit_file', { path, edits: [EDIT] }) },
      callTo('git_add', { repo_path, files: ['src/cart.js'] }),
      callTo('git_commit', { repo_path, message: MESSAGE }),
      'Fixed in `src/cart.js:5`, and committed.',
    );
    assert.match(await card('edit_file on files').locator('.added').innerText(), /item\.quantity/);
    await chat.press(button('Open diff'));
    await editor.page.locator('.monaco-diff-editor .modified', { hasText: 'item.quantity' }).first().waitFor();
    await editor.page.mouse.move(900, 600);
    await editor.page.locator('.monaco-sash.hover').waitFor({ state: 'detached' });
    await editor.screenshot('bug-fix');
    await editor.setSidebarWidth(250);
    await chat.inThemes('bug-fix-approval');
    assert.equal(editor.read('src/cart.js'), CART);
    await chat.press(button('Allow once'));
    await chat.press(button('Allow all tools of git in this chat'));

    await text('1 file changed').waitFor();
    await chat.press(button(/^3 calls/));
    assert.match(await button(/^git_commit/).innerText(), new RegExp(`^git_commit ${MESSAGE}`));
    assert.equal(git('log', '-1', '--format=%s'), MESSAGE);
    assert.equal(editor.read('src/cart.js'), CART.replace(EDIT.oldText, EDIT.newText));
    await chat.press(button('What Undo cannot revert'));
    await editor.chat
      .getByRole('listitem')
      .getByText(/commit/i)
      .first()
      .waitFor();
    await chat.inThemes('bug-fix-changes');

    const repository = () => [git('rev-parse', 'HEAD'), readFileSync(join(repo_path, '.git/index'))];
    const before = repository();
    await chat.press(button('Undo src/cart.js'));
    await text('1 file undone').waitFor();
    assert.equal(editor.read('src/cart.js'), CART);
    assert.deepEqual(repository(), before);
  });
});
