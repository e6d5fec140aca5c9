import { mkdtemp, writeFile } from 'node:fs/promises';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { fileNameOf } from '../../core/calls/file-names';
import type { ResourceContents, ToolResult } from '../../shared/mcp';
import { partsOf } from '../../shared/result/parts';
import { fileSize } from '../../shared/text';
import type { Host } from '../host';
import { inform, showFailure } from '../ui/notify';
import { saveAs } from '../ui/files';
import { openText } from '../ui/text-documents';

const OPENED_AT_ONCE = 4;
/** What the editor shows without an extension. */
const HAS_VIEWER = /\.(png|jpg|gif|webp|wav|mp3|ogg)$/;

async function openPart(host: Host, part: ResourceContents): Promise<void> {
  const name = fileNameOf(part);
  if (part.text !== undefined) return openText(name, part.text);
  const bytes = Buffer.from(part.blob ?? '', 'base64');
  const folder = await mkdtemp(join(tmpdir(), 'mcp-agent-result-'));
  host.context.subscriptions.push({ dispose: () => rmSync(folder, { recursive: true, force: true }) });
  await writeFile(join(folder, name), bytes);
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(join(folder, name)), { preview: false });
  if (HAS_VIEWER.test(name)) return;
  const save = { title: 'Save as…', run: () => saveAs(name, bytes).catch(showFailure) };
  inform(`${name} (${fileSize(bytes.length)}) is kept until this window closes.`, save);
}

/** Opens each part of a result as what it is: text as text, and an image or a PDF as that file. */
export async function openResult(host: Host, tool: string, result: ToolResult): Promise<void> {
  const items = partsOf(tool, result).map((part) => ({ label: fileNameOf(part), part }));
  const chosen =
    items.length > OPENED_AT_ONCE
      ? await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder: 'Select the parts to open' })
      : items;
  for (const { part } of chosen ?? []) await openPart(host, part);
}
