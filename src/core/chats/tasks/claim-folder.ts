import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

export const rootOf = (storageDir: string) => join(storageDir, 'tasks');

/** The ids of the chats that wait for a task. It opens none of them. */
export function chatsWithTasks(storageDir: string): string[] {
  const names = existsSync(rootOf(storageDir)) ? readdirSync(rootOf(storageDir)) : [];
  return [...new Set(names.map((name) => name.replace(/\+.*/, '')))];
}

/** Removes the claims of a chat, except those on the calls `kept`. */
export function dropClaims(storageDir: string, chat: string, kept: string[] = []): void {
  if (!existsSync(rootOf(storageDir))) return;
  for (const name of readdirSync(rootOf(storageDir))) {
    const [owner, call = ''] = name.split('+');
    if (owner === chat && !kept.includes(call))
      rmSync(join(rootOf(storageDir), name), { recursive: true, force: true });
  }
}
