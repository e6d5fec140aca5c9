import { existsSync } from 'node:fs';
import { throttle } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Chat } from '../../core/chats/types';
import { PAGE_COMMANDS, type ToHost } from '../../shared/pages/chat';
import { Failure } from '../../shared/failure';
import { binaryOf } from '../../shared/results';
import type { CallItem } from '../../shared/chat/transcript';
import { createCardHandler } from '../approvals/cards';
import type { Host } from '../host';
import { applyFix, runCommand } from '../ui/notify';
import { openPosition } from '../ui/files';
import { openText } from '../ui/text-documents';
import { openResult } from '../workbench/open-result';
import type { TurnWatcher } from './attention';
import { handleChanges } from './changes';
import { offerUndo } from './changes/undo';
import { columnForFiles, editorInView } from './editor-context';
import { findFiles, openFile } from './open-file';
import type { ChatPage } from './page';
import { createSuggester } from './suggest';
import type { ChatViews } from './views';

const WAKE_EVERY_MS = 10_000;

async function openCall(host: Host, { server: named = '', tool, arguments: sent, state }: CallItem): Promise<void> {
  const server = host.registry.nameNow(named);
  const entry = host.catalog.findOn(server, tool);
  if (!entry) throw new Failure(`The server "${server}" has no tool "${tool}" now. Check it in the Servers view.`);
  const outcome = state.phase === 'done' ? state.outcome : undefined;
  (await host.workbench()).open(server, tool, { arguments: sent, outcome });
}

async function openWholeResult(host: Host, { tool, state }: CallItem): Promise<void> {
  if (state.phase !== 'done' || !('result' in state.outcome)) return;
  if (state.fullResult && !existsSync(state.fullResult))
    throw new Failure('The whole result was deleted in a clean-up. The card shows what is left of it.');
  const { result } = state.outcome;
  if (!state.fullResult) return openResult(host, tool, result);
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(state.fullResult));
  const content = result.content.filter(binaryOf);
  if (content.length > 0) await openResult(host, tool, { content });
}

/** Replaces the selection of the editor in view, or opens the code in a new one. */
async function insertCode(code: string): Promise<void> {
  const editor = editorInView();
  const inserted = await editor?.edit((edit) => edit.replace(editor.selection, code));
  const document = editor && inserted ? editor.document : await vscode.workspace.openTextDocument({ content: code });
  await vscode.window.showTextDocument(document, editor?.viewColumn ?? columnForFiles());
}

/** Returns the function that carries out what the page asks for. */
export function createPageHandler(host: Host, views: ChatViews, watch: TurnWatcher) {
  const { draft } = views;
  const wake = async () => (await host.chats()).wakeServers();
  const wakeServers = throttle(() => void wake(), WAKE_EVERY_MS, { edges: ['leading'] });
  const onCard = createCardHandler(host, (message) => views.post(message));
  const suggester = createSuggester(
    host,
    () => views.chat,
    (message) => views.post(message),
  );

  function send(chat: Chat, text: string, page: ChatPage): Promise<void> {
    const { attachments } = draft.parts;
    // The chat stores the message before the draft lets go of it.
    const turn = watch(chat, () => chat.send(text, attachments));
    draft.set('chatId', chat.id);
    views.setText('', page);
    views.setAttachments([]);
    void draft.save();
    return turn;
  }

  /** Moves a queued message into the message box, where it cannot be sent while it is being changed. */
  function takeBack(chat: Chat, id: string): Promise<void> {
    const message = chat.queued(id);
    if (!message) throw new Failure('That message has already reached the model.');
    views.add(message);
    chat.withdraw(id);
    return draft.save();
  }

  /** After several pickers in a row, the editor does not give the focus back. */
  async function selectModel(page: ChatPage): Promise<void> {
    await runCommand('selectModel');
    await views.focus(page.frame);
  }

  return async (message: ToHost, page: ChatPage): Promise<unknown> => {
    const { chat } = views;
    const item = 'id' in message ? chat.transcript.items.findLast(({ id }) => id === message.id) : undefined;
    switch (message.type) {
      case 'ready':
        return views.replay(page);
      case 'earlier':
        return page.showEarlier();
      case 'draft':
        if (message.text && message.text !== draft.parts.text) wakeServers();
        return views.setText(message.text, page);
      case 'send':
        // Sending jumps to the end, so nobody is reading what came before.
        page.dropScrollback();
        // No event tells that the focus has moved from the settings to this view.
        await host.settings.typing.finish();
        return send(chat, message.text, page);
      case 'sendQueued':
        return watch(chat, () => chat.sendQueued());
      case 'takeBack':
        return takeBack(chat, message.id);
      case 'withdraw':
        return chat.withdraw(message.id);
      case 'changes':
        return handleChanges(chat, message, (answer) => page.post(answer));
      case 'edit':
        // The form has closed, so the message box keeps the text.
        if (!(await offerUndo(chat, message.id))) return views.add({ text: message.text, attachments: [] });
        return watch(chat, () => chat.edit(message.id, message.text, message.removed));
      case 'resume':
        return watch(chat, () => chat.resume());
      case 'regenerate':
        return (await offerUndo(chat)) && watch(chat, () => chat.regenerate());
      case 'stop':
        return chat.stop();
      case 'approve':
        return chat.answerApproval(message.id, message.answer);
      case 'approveAll':
        return chat.answerUntouched(message.ids, message.answer);
      case 'card':
        return item?.kind === 'call' ? onCard(message, chat, item) : undefined;
      case 'touchApproval':
        return chat.touchApproval(message.id);
      case 'elicit':
        return chat.answerElicitation(message.id, message.answer);
      case 'attach':
        return views.add({ attachments: [message.attachment] });
      case 'detach':
        return views.setAttachments(draft.parts.attachments.toSpliced(message.index, 1));
      case 'search':
        return suggester.search(message.search, message.isNew);
      case 'pick': {
        const addition = await suggester.pick(message.id);
        if (addition) views.add(addition);
        return views.focus(page.frame);
      }
      case 'openAttachment': {
        const attachment = (item?.kind === 'user' ? item : draft.parts).attachments[message.index];
        return attachment?.kind === 'text' ? openText(attachment.label, attachment.text) : undefined;
      }
      case 'openResult':
        return item?.kind === 'call' ? openWholeResult(host, item) : undefined;
      case 'openCall':
        return item?.kind === 'call' ? openCall(host, item) : undefined;
      case 'openResource':
        return runCommand('openResource', { server: host.registry.nameNow(message.server), uri: message.uri });
      case 'findFiles': {
        const found = await findFiles(message.references, host.settings.workspace.folders);
        return page.post({ type: 'foundFiles', question: message.question, found });
      }
      case 'openFile':
        return openFile(message.reference, host.settings.workspace.folders);
      case 'openPosition':
        return openPosition(message.position);
      case 'insertCode':
        return insertCode(message.text);
      case 'copy':
        return vscode.env.clipboard.writeText(message.text);
      case 'fix':
        if (message.fix.kind === 'selectModel') return selectModel(page);
        return applyFix(message.fix, message.server && host.registry.nameNow(message.server));
      case 'command':
        if (message.command === 'selectModel') return selectModel(page);
        return PAGE_COMMANDS.includes(message.command) ? runCommand(message.command) : undefined;
    }
  };
}
