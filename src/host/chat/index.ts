import * as vscode from 'vscode';
import { chatsWithTasks } from '../../core/chats/tasks/claim-folder';
import type { AppAddition } from '../../shared/pages/apps';
import { CHAT_TAB } from '../../shared/pages/chat';
import type { Attachment } from '../../shared/chat/message';
import type { Host, TreeNode } from '../host';
import { registerCommands } from '../ui/commands';
import { showFailure } from '../ui/notify';
import type { ChatFeature } from './feature';

/** The chat is loaded on first use, or for a task that is still open. Its `dispose` resolves when the unsent message is stored. */
export function registerChat(host: Host): { dispose(): Promise<void> } {
  let loaded: Promise<ChatFeature> | undefined;
  function load(): Promise<ChatFeature> {
    loaded ??= import('./feature').then(({ createChatFeature }) => createChatFeature(host));
    return loaded;
  }

  const fill = async (frame: vscode.WebviewView | vscode.WebviewPanel) => (await load()).fill(frame);
  // A retained page keeps its scroll position and any half-filled form.
  const options = { webviewOptions: { retainContextWhenHidden: true } };
  host.context.subscriptions.push(
    vscode.window.registerWebviewViewProvider('mcpAgent.chat', { resolveWebviewView: fill }, options),
    vscode.window.registerWebviewPanelSerializer(CHAT_TAB, { deserializeWebviewPanel: fill }),
  );
  registerCommands(host, {
    focusChat: async () => (await load()).focus(),
    openChatInEditor: async () => (await load()).openInEditor(),
    newChat: async () => (await load()).newChat(),
    chatHistory: async () => (await load()).history(),
    cleanUpChats: async () => (await load()).cleanUp(),
    exportChat: async () => (await load()).export(),
    selectTools: async () => (await load()).selectTools(),
    attachSelection: async () => (await load()).attachSelection(),
    attachFile: async (uri?: unknown, selected?: unknown) => (await load()).attachFiles(uri, selected),
    attachProblems: async () => (await load()).attachProblems(),
    attachResource: async (node?: TreeNode) => (await load()).attachResource(node),
    usePrompt: async (node?: TreeNode) => (await load()).usePrompt(node),
    addFromApp: async (addition: AppAddition) => (await load()).addFromApp(addition),
    attachToChat: async (attachment: Attachment) => (await load()).attach(attachment),
  });
  if (chatsWithTasks(host.ports.storageDir).length > 0) load().catch(showFailure);
  return { dispose: async () => (await loaded)?.dispose() };
}
