import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Failure } from '../../shared/failure';
import { needsAnswer } from '../../shared/chat/transcript';
import { newId } from '../agent/entries';
import { CLOSING } from '../tasks';
import { Records } from '../records';
import type { Server } from '../servers/types';
import { createChat, type OpenChat } from './chat';
import { CheckpointStorage } from './checkpoints/storage';
import { titleFrom } from './messages';
import { RecentChats } from './recent';
import { isChatId } from './storage/format';
import { listChats, type Titles } from './storage/list';
import { chatPath, ChatStore } from './store';
import { chatsWithTasks, dropClaims } from './tasks/claim-folder';
import { wakeServers } from './turn/wake';
import type { Chats, ChatServices, ChatSummary } from './types';

export function createChats(services: ChatServices): Chats {
  const dir = join(services.ports.storageDir, 'chats');
  const titles = new Records<Titles>(services.ports.storageDir, 'chat-titles');
  const recent = new RecentChats(services);
  const checkpoints = new CheckpointStorage(services);
  const shared = { services, slowServers: new WeakSet<Server>() };
  // A chat stays in memory while a view holds it or it is busy.
  const known = new Map<string, WeakRef<OpenChat>>();
  const busy = new Set<OpenChat>();

  function track(store: ChatStore): OpenChat {
    for (const [id, ref] of known) if (!ref.deref()) known.delete(id);
    const chat = createChat(store, shared, checkpoints);
    known.set(chat.id, new WeakRef(chat));
    chat.onEvent((event) => {
      if (event.type !== 'status') return;
      if (event.status.busy && !busy.has(chat)) recent.add(chat.id);
      if (event.status.busy) busy.add(chat);
      else busy.delete(chat);
    });
    return chat;
  }

  function open(id: string): OpenChat {
    const chat = known.get(id)?.deref();
    if (chat) {
      if (!busy.has(chat)) chat.store.catchUp();
      return chat;
    }
    if (!isChatId(id) || !existsSync(chatPath(dir, id)))
      throw new Failure('That chat no longer exists. It may have been deleted in another window.');
    const store = new ChatStore(dir, id);
    store.catchUp();
    return track(store);
  }

  function recentIds(): string[] {
    return recent.ids().filter((id) => existsSync(chatPath(dir, id)));
  }

  async function deleteResults(id: string): Promise<void> {
    if (isChatId(id)) await rm(join(dir, id), { recursive: true, force: true });
  }

  function withTurn(summary: ChatSummary): ChatSummary {
    const transcript = known.get(summary.id)?.deref()?.transcript;
    if (!transcript?.status.busy) return summary;
    return { ...summary, turn: transcript.items.some(needsAnswer) ? 'waiting' : 'running' };
  }

  return {
    create: () => track(new ChatStore(dir, newId())),
    open: async (id) => open(id),
    list: async (query = '') => (await listChats(dir, titles, query)).map(withTurn),
    recent: recentIds,
    withTasks() {
      const waiting = chatsWithTasks(services.ports.storageDir);
      return recentIds()
        .filter((id) => waiting.includes(id))
        .map(open);
    },
    wakeServers: () =>
      wakeServers(
        services.registry,
        recent.ids().map((id) => chatPath(dir, id)),
      ),
    async rename(id, text) {
      const title = titleFrom(text);
      if (!title) throw new Failure('A chat needs a title. Type at least one character.');
      const { store } = open(id);
      store.record({ type: 'title', title });
      store.updateStatus();
      store.warnIfUnsaved();
    },
    async delete(id) {
      if (!isChatId(id)) return;
      const chat = known.get(id)?.deref();
      await chat?.settle();
      await deleteResults(id);
      await rm(chatPath(dir, id), { force: true });
      chat?.store.clear();
      dropClaims(services.ports.storageDir, id);
      await checkpoints.delete(id);
      // Listing again takes the title out of the cache.
      await listChats(dir, titles, '');
    },
    deleteResults,
    noteUserEdit: (paths) => checkpoints.announceEdit(paths),
    exportMarkdown: async (id) => (await import('./export')).toMarkdown(open(id).transcript),
    async dispose() {
      await Promise.all([
        checkpoints.dispose(),
        ...[...known.values()].flatMap((ref) => ref.deref()?.settle(CLOSING) ?? []),
      ]);
      await recent.saved;
    },
  };
}
