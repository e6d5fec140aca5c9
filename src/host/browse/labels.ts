import type { Publication } from '../../core/directory/server-json';
import { visible } from '../../shared/hidden-characters';
import { dotted } from '../../shared/looks';
import { oneLine } from '../../shared/text';
import { plain } from '../ui/notify';

/** A stranger's text on one line, with no icon, link or hidden character. */
export function shown(text = '', length = 300): string {
  return plain(visible(oneLine(text, length)));
}

export function titleOf({ title, shortName }: Publication): string {
  return shown(title?.trim() || shortName, 50);
}

/** The full name starts with its publisher. It comes last, since a narrow row loses its end. */
export function originOf({ name, version, status }: Publication): string {
  return dotted(shown(version, 30), shown(status, 20), name);
}
