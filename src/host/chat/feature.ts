import * as vscode from 'vscode';
import type { Chat } from '../../core/chats/types';
import type { AppAddition } from '../../shared/pages/apps';
import { CHAT_TAB } from '../../shared/pages/chat';
import { Failure } from '../../shared/failure';
import type { Attachment } from '../../shared/chat/message';
import { addFromApp } from '../apps/to-chat';
import type { Host, TreeNode } from '../host';
import { pickPrompt, pickResource } from '../resources/pick';
import { showFailure } from '../ui/notify';
import { createTurnWatcher } from './attention';
import { followChanges } from './changes';
import { MessageDraft } from './draft';
import {
  chooseFiles,
  editorInView,
  fileAttachment,
  followTextEditors,
  problemsAttachment,
  selectionAttachment,
} from './editor-context';
import { cleanUpChats, exportChat, showHistory } from './history';
import { createPageHandler } from './page-actions';
import { promptAddition, resourceAddition } from './server-context';
import { collectTasks } from './tasks';
import { ChatViews, type Addition } from './views';
import { pickTools } from './tool-picker';

export type ChatFeature = Awaited<ReturnType<typeof createChatFeature>>;

function workspaceKey(): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  return (workspaceFile ?? workspaceFolders?.[0]?.uri)?.path ?? '';
}

/** The Explorer passes the clicked file and all selected ones; the palette passes nothing. */
async function filesOf(clicked: unknown, selected: unknown): Promise<vscode.Uri[]> {
  const candidates: unknown[] =
    Array.isArray(selected) && selected.length > 0 ? selected : [clicked ?? editorInView()?.document.uri];
  const uris = candidates.filter((uri) => uri instanceof vscode.Uri);
  return uris.length > 0 ? uris : chooseFiles();
}

export async function createChatFeature(host: Host) {
  const chats = await host.chats();
  const draft = new MessageDraft(host.ports, workspaceKey());
  // The last chat has no file when nothing was done in it, or it was deleted since.
  const views = new ChatViews(host, draft, await chats.open(draft.parts.chatId).catch(() => chats.create()));

  async function open(id: string) {
    views.open(await chats.open(id));
    collect(views.chat);
    await views.focus();
  }

  async function add(addition: Addition | undefined) {
    if (!addition) return;
    await views.focus();
    views.add(addition);
  }

  const watch = createTurnWatcher(views, open);
  const handle = createPageHandler(host, views, watch);
  const collect = (chat: Chat) => void collectTasks(chat, views, watch, open).catch(showFailure);
  for (const chat of new Set([views.chat, ...chats.withTasks()])) collect(chat);

  function fill(frame: vscode.WebviewView | vscode.WebviewPanel) {
    if ('reveal' in frame) frame.iconPath = vscode.Uri.joinPath(host.context.extensionUri, 'media', 'icon.png');
    views.fill(frame, (message, page) => void handle(message, page).catch(showFailure));
  }

  // Another window may have gone on in this chat. Answer again and the tool picker must not act on an old view of it.
  const onFocus = vscode.window.onDidChangeWindowState(({ focused }) => focused && views.chat.catchUp());
  host.context.subscriptions.push(followTextEditors(), followChanges(chats), onFocus);
  return {
    history: () => showHistory(chats, views, open),
    cleanUp: () => cleanUpChats(chats),
    fill,
    async openInEditor() {
      const options = { retainContextWhenHidden: true, enableFindWidget: true };
      if (!views.tab)
        fill(vscode.window.createWebviewPanel(CHAT_TAB, 'MCP Agent chat', vscode.ViewColumn.Active, options));
      await views.focus(views.tab);
    },
    focus: () => views.focus(),
    async newChat() {
      if (views.chat.transcript.items.length > 0) views.open(chats.create());
      await views.focus();
    },
    async export() {
      if (views.chat.transcript.items.length === 0)
        throw new Failure('This chat is empty. To export another, run "MCP Agent: Chat history".');
      await exportChat(chats, views.chat.id);
    },
    async selectTools() {
      if (await pickTools(host, views.chat)) await views.focus();
    },
    attach: (attachment: Attachment) => add({ attachments: [attachment] }),
    async addFromApp(addition: AppAddition) {
      // An app's tab may outlast the showing of its chat.
      const { chatId = views.chat.id } = addition;
      if (chatId !== views.chat.id) await open(chatId);
      else if (!views.shows(views.chat)) await views.focus();
      const { chat } = views;
      addFromApp(views, addition, ({ text, attachments }) => void watch(chat, () => chat.send(text, attachments)));
    },
    attachSelection: () => add({ attachments: [selectionAttachment()] }),
    attachProblems: () => add({ attachments: [problemsAttachment()] }),
    async attachFiles(clicked: unknown, selected: unknown) {
      // One at a time, so that a huge selection stops at the limit and not after every file is read.
      const uris = await filesOf(clicked, selected);
      if (uris.length > 0) await views.focus();
      for (const uri of uris) views.add({ attachments: [await fileAttachment(uri)] });
    },
    async attachResource(node?: TreeNode) {
      const chosen = node?.kind === 'resource' ? node : await pickResource(host);
      if (chosen) await add(await resourceAddition(chosen));
    },
    async usePrompt(node?: TreeNode) {
      const chosen = node?.kind === 'prompt' ? node : await pickPrompt(host);
      if (chosen) await add(await promptAddition(chosen));
    },
    dispose: () => draft.save(),
  };
}
