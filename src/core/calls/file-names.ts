import type { ResourceContents } from '../../shared/mcp';

/** A server does not choose which editor opens its data: only these endings are given out. */
const ENDINGS = new Map(
  Object.entries({
    json: 'json',
    markdown: 'md',
    html: 'html',
    css: 'css',
    csv: 'csv',
    xml: 'xml',
    yaml: 'yaml',
    javascript: 'js',
    typescript: 'ts',
    python: 'py',
    sql: 'sql',
    png: 'png',
    jpeg: 'jpg',
    gif: 'gif',
    webp: 'webp',
    wav: 'wav',
    mpeg: 'mp3',
    ogg: 'ogg',
    pdf: 'pdf',
    gzip: 'gz',
    zip: 'zip',
  }),
);

/** The editor's JSON and YAML support would fetch the address that `$schema` names. */
export const mayNameSchema = (text = '') => /\$schema|\\u00[2-7]/.test(text);

/** A file name for a resource or a result, whose ending picks the language or the viewer. */
export function fileNameOf({ uri, mimeType = '', text }: ResourceContents): string {
  const path = uri.slice(0, 2000).replace(/[?#].*/s, '');
  const last = path.split('/').findLast(Boolean) ?? 'resource';
  const name = last.replaceAll(/[^\p{L}\p{N} ._-]/gu, '_').slice(-80);
  const own = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase();
  const subtype = /^[^;]*[/+](?:x-)?(\w+)/.exec(mimeType.slice(0, 200))?.[1]?.toLowerCase();
  const guess = text !== undefined && /^\s*(\{\s*"|\[\s*[{"\d])/.test(text) ? 'json' : undefined;
  let ending = ENDINGS.get(subtype ?? '') ?? [...ENDINGS.values()].find((known) => known === own) ?? guess;
  if ((ending === 'json' || ending === 'yaml') && mayNameSchema(text)) ending = undefined;
  ending ??= text === undefined && !mimeType.startsWith('text/') ? 'bin' : 'txt';
  return own === ending ? name : `${name}.${ending}`;
}
