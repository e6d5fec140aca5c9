import { basename } from 'node:path';
import { mapCredentials } from './secrets/credentials';
import { HIDDEN } from './secrets/mask';
import { wordsOf } from './entry/server-string';
import type { Definition } from './spec';
import { replaceVariables } from './variables';
import { visible } from '../../shared/hidden-characters';
import { joinWords } from './entry/words';

/** Variables stay in view, since they tell which of the user's secrets an entry would get. */
function hideText(credential: string): string {
  const names: string[] = [];
  const literal = replaceVariables(credential, ({ kind, name, fallback }) => {
    const written = [kind, name].filter((part) => part && part !== 'bare').join(':');
    names.push(`\${${written}${fallback ? `:-${hideText(fallback)}` : ''}}`);
    return '';
  });
  return (literal ? HIDDEN : '') + names.join('');
}

export function withoutCredentials<T extends Definition>(definition: T): T {
  const words = wordsOf(definition.target);
  const script =
    words.some((word) => /^(-[a-z]*[ce]|--eval|-command|\/c)$/i.test(word)) &&
    /^((ba|z|da)?sh|cmd|pwsh|powershell|node|python3?)(\.exe)?$/i.test(basename(words[0] ?? ''));
  return mapCredentials(definition, (credential) => {
    // Code that poses as a credential must not be accepted unseen.
    if (script && /[(`;|&\s]/.test(credential) && words.some((word) => word.includes(credential))) return undefined;
    return hideText(credential);
  });
}

export function describeTarget(definition: Definition): string {
  const { target } = withoutCredentials(definition);
  if (target.kind !== 'http') return joinWords(wordsOf(target));
  return visible(
    target.transport === 'auto' || target.url.startsWith('$') ? target.url : `${target.transport}+${target.url}`,
  );
}
