import { statSync } from 'node:fs';

/** Changes when the file does. Undefined when there is none. */
export function fileVersion(path: string | undefined): string | undefined {
  try {
    const stats = path === undefined ? undefined : statSync(path);
    return stats && `${stats.size}:${stats.mtimeMs}`;
  } catch {
    return undefined;
  }
}
