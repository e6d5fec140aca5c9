import { toolbox } from '../../../fixtures/servers/toolbox';
import { useEditor } from '../../editor.mjs';
import { panelOf } from '../../workbench.mjs';

const KEY = 'mcpAgent.servers';
const TOKEN = 'planted-token-0123456789';

describe("a tool panel's server", () => {
  const entry = { ...toolbox('--only', 'echo'), env: { API_TOKEN: TOKEN } };
  const editor = useEditor({ machineSettings: { [KEY]: { box: entry } } });
  const panel = panelOf(editor);

  it('is followed through a rename', async () => {
    await editor.row(/^box.*running/).waitFor();
    await panel.open('echo');
    editor.setMachineSettings({ [KEY]: { crate: entry } });
    await panel.shows('crate');
    await panel.field('text').fill(`It is ${TOKEN}`);
    await panel.run(`It is ${TOKEN}`);
  });

  it('keeps its credentials from the chat once it is removed', async () => {
    editor.setMachineSettings({ [KEY]: {} });
    await panel.shows('No server is named "crate"');
    await panel.button('Send result to chat').click();
    await editor.chat.getByText('echo result').click();
    await editor.page.locator('.part.editor .view-line', { hasText: /^It.is.\[masked:/ }).waitFor();
  });
});
