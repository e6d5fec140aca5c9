import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

export const rootOf = (storageDir: string) => join(storageDir, 'tasks');

function claimsIn(storageDir: string) {
  const root = rootOf(storageDir);
  return (existsSync(root) ? readdirSync(root) : []).map((name) => {
    const [chat = '', call = ''] = name.split('+');
    return { chat, call, folder: join(root, name) };
  });
}

/** The ids of the chats that wait for a task. It opens none of them. */
export function chatsWithTasks(storageDir: string): string[] {
  return [...new Set(claimsIn(storageDir).map(({ chat }) => chat))];
}

/** Removes the claims of a chat, except those on the calls `kept`. */
export function dropClaims(storageDir: string, chat: string, kept: string[] = []): void {
  for (const claim of claimsIn(storageDir))
    if (claim.chat === chat && !kept.includes(claim.call)) rmSync(claim.folder, { recursive: true, force: true });
}
