import { useMemo, useState } from 'preact/hooks';
import { indented, isJson } from '../../shared/json-text';
import type { Content, ResourceContents } from '../../shared/mcp';
import { clip, count } from '../../shared/text';
import { Button } from '../buttons';
import { Icon } from '../icon';
import type { Table } from './data';

const SHOWN_CHARACTERS = 20_000;
const ROWS_PER_PAGE = 100;
const CELL_CHARACTERS = 300;
const MAX_COLUMNS = 40;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

function tokenClass(token: string): string {
  if (token.startsWith('"')) return token.endsWith(':') ? 'json-name' : 'json-string';
  return /\d/.test(token) ? 'json-number' : 'json-word';
}

/** `length` is that of the whole text, when `text` is only its start. */
export function Text({ text, json, length }: { text: string; json?: boolean; length?: number }) {
  const [limit, setLimit] = useState(SHOWN_CHARACTERS);
  const shown = text.slice(0, limit);
  const paint = (part: string, at: number) => (at % 2 === 1 ? <span class={tokenClass(part)}>{part}</span> : part);
  return (
    <>
      <pre class="result-text" tabIndex={0}>
        {json && shown.length <= SHOWN_CHARACTERS ? shown.split(JSON_TOKEN).map(paint) : shown}
      </pre>
      <More
        shown={limit}
        held={text.length}
        total={length}
        noun="character"
        onMore={() => setLimit(limit + 5 * SHOWN_CHARACTERS)}
      />
    </>
  );
}

/** The page has `held` of the `total`. */
export function More(props: { shown: number; held: number; total?: number; noun: string; onMore: () => void }) {
  const { held, total = held } = props;
  const shown = Math.min(props.shown, held);
  if (total <= shown) return null;
  return (
    <p class="result-note">
      Showing {shown.toLocaleString('en-US')} of {count(total, props.noun)}.{' '}
      {shown < held ? (
        <Button label="Show more" class="link" onClick={props.onMore} />
      ) : (
        '"Open in editor" has the rest.'
      )}
    </p>
  );
}

export function TextOrJson({ text, length }: { text: string; length?: number }) {
  const json = useMemo(() => (isJson(text) ? indented(text) : undefined), [text]);
  return <Text text={json ?? text} json={json !== undefined} length={length} />;
}

function Cell({ type, text = '' }: { type?: string; text?: string }) {
  const [isWhole, setWhole] = useState(false);
  if (text.length <= CELL_CHARACTERS) return <td class={type}>{text}</td>;
  return (
    <td class={type}>
      {isWhole ? text : clip(text, CELL_CHARACTERS)}{' '}
      <Button
        label={isWhole ? 'Less' : 'More'}
        class="link"
        aria-expanded={isWhole}
        onClick={() => setWhole(!isWhole)}
      />
    </td>
  );
}

export function DataTable({ table }: { table: Table }) {
  const [limit, setLimit] = useState(ROWS_PER_PAGE);
  const rows = table.rows.slice(0, limit);
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const columns = names.slice(0, MAX_COLUMNS);
  return (
    <>
      <div class="result-table" tabIndex={0}>
        <table>
          {table.partOf && <caption>{table.partOf}</caption>}
          <thead>
            <tr>
              {columns.map((name) => (
                <th scope="col" class={rows[0]?.get(name)?.type === 'number' ? 'number' : undefined}>
                  {clip(name, 100)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr>
                {columns.map((name) => (
                  <Cell {...row.get(name)} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {names.length > MAX_COLUMNS && (
        <p class="result-note">
          Showing {MAX_COLUMNS} of {count(names.length, 'column')}.
        </p>
      )}
      <More shown={limit} held={table.rows.length} total={table.total} noun="row" onMore={() => setLimit(2 * limit)} />
    </>
  );
}

function Binary({ data, mimeType = 'application/octet-stream' }: { data: string; mimeType?: string }) {
  const [broken, setBroken] = useState(false);
  const padding = data.slice(-2).replaceAll(/[^=]/g, '').length;
  const bytes = Math.floor((data.length * 3) / 4) - padding;
  const about = `${clip(mimeType, 100)}, ${count(bytes, 'byte')}`;
  const kind = /^(image|audio)\/[\w.+-]+(;[\w =.+-]+)*$/i.exec(mimeType)?.[1]?.toLowerCase();
  if (!kind || broken)
    return <p class="result-note">{broken ? `Cannot be shown: ${about}` : `Binary data: ${about}`}</p>;
  const media = { src: `data:${mimeType};base64,${data}`, onError: () => setBroken(true) };
  return (
    <figure class="result-media">
      {kind === 'image' ? <img {...media} alt="Image from the tool" /> : <audio {...media} controls />}
      <figcaption class="result-note">{about}</figcaption>
    </figure>
  );
}

function Embedded({ resource }: { resource: ResourceContents }) {
  return (
    <div class="stack">
      <p class="result-resource">
        <Icon name="file" />
        <code>{clip(resource.uri, 300)}</code>
      </p>
      {resource.text === undefined ? (
        <Binary data={resource.blob ?? ''} mimeType={resource.mimeType} />
      ) : (
        <TextOrJson text={resource.text} />
      )}
    </div>
  );
}

export function Block(props: { block: Content; length?: number; onOpenResource?: (uri: string) => void }) {
  const { block, length, onOpenResource } = props;
  switch (block.type) {
    case 'text':
      if (block.text === '') return <p class="result-note">The text is empty.</p>;
      return <TextOrJson text={block.text} length={length} />;
    case 'image':
    case 'audio':
      return <Binary data={block.data} mimeType={block.mimeType} />;
    case 'resource':
      return <Embedded resource={block.resource} />;
    case 'resource_link': {
      const name = clip(block.name || block.uri, 200);
      return (
        <p class="result-resource">
          <Icon name="link" />
          <span>
            {onOpenResource ? <Button label={name} class="link" onClick={() => onOpenResource(block.uri)} /> : name}{' '}
            <code>{clip(block.uri, 300)}</code>
            {block.description && <span class="result-note">{clip(block.description, 500)}</span>}
          </span>
        </p>
      );
    }
  }
}
