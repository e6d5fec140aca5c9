import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.mjs';

export const everything = {
  command: process.execPath,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
};

/** Steps in the tool panel of an editor from `useEditor`. */
export function panelOf(editor) {
  const button = (name) => editor.panel.getByRole('button', { name, exact: true });
  const result = () => editor.panel.getByRole('region', { name: 'Result' });
  return {
    button,
    result,
    field: (name) => editor.panel.getByLabel(name, { exact: true }),
    shows: (text) => editor.panel.getByText(text).first().waitFor(),
    open: async (tool) => {
      await editor.command('View: Close All Editors');
      await editor.command('MCP Agent: Open tool in panel');
      await editor.quickInput.getByPlaceholder('Select a tool').fill(tool);
      await editor
        .quickRow(tool)
        .filter({ has: editor.page.getByText(tool, { exact: true }) })
        .first()
        .click();
      await editor.panel.getByRole('heading', { name: tool, exact: true }).waitFor();
    },
    /** Runs the tool and waits for `text` in its result. */
    run: async (text) => {
      await button('Run').click();
      await result().getByText(text).first().waitFor();
    },
  };
}
