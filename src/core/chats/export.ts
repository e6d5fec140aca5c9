import { attempt } from 'es-toolkit';
import { lexer, type Token } from 'marked';
import { describeRevision } from '../../shared/calls';
import { scriptOf } from '../../shared/chat/script';
import { failureDetails, resultText } from '../../shared/results';
import { duration, escapeMarkdown } from '../../shared/text';
import { describeAppCalls, type CallItem, type Item, type Transcript } from '../../shared/chat/transcript';

/** A fence that nothing in the text can close. */
function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Outside code, a preview must show a model's images and HTML as text, not load them. */
function escaped(token: Token): string {
  if (token.type === 'code' || token.type === 'codespan' || !/<|!\[/.test(token.raw)) return token.raw;
  const children = 'items' in token ? (token.items as Token[]) : 'tokens' in token ? (token.tokens ?? []) : [];
  const defuse = (text: string) => text.replaceAll('<', '&lt;').replaceAll('![', '!\\[');
  let rest = token.raw;
  let done = '';
  for (const child of token.type === 'image' ? [] : children) {
    const at = rest.indexOf(child.raw);
    if (at < 0) continue;
    done += defuse(rest.slice(0, at)) + escaped(child);
    rest = rest.slice(at + child.raw.length);
  }
  return done + defuse(rest);
}

function parse(raw: string) {
  return { type: 'root', raw, tokens: lexer(raw) };
}

/** Escaping can change where code begins and ends, so the result is read again, with something after it. */
function staysInert(markdown: string): boolean {
  const root = parse(`${markdown}\n\n# Next`);
  return root.tokens.at(-1)?.raw === '# Next' && escaped(root) === root.raw;
}

function inertMarkdown(source: string): string | undefined {
  const root = parse(source);
  const text = escaped(root);
  // A reply that was stopped within a code block would swallow the rest of the export.
  const fence = /^ {0,3}(`{3,}|~{3,})/.exec(root.tokens.at(-1)?.raw ?? '')?.[1] ?? '';
  return [text, `${text}\n${fence}`].find(staysInert);
}

/** What cannot be made safe as Markdown is shown as its source. */
function inert(markdown: string): string {
  const source = markdown.replaceAll(/\r\n?/g, '\n');
  return attempt(() => inertMarkdown(source))[1] ?? fenced(source);
}

function callBlocks(item: CallItem): string[] {
  const { server, tool, arguments: args, isEdited, converted, state } = item;
  const code = scriptOf(item);
  const name = escapeMarkdown(server ? `${server}: ${tool}` : tool);
  const sent = [
    code ? fenced(code, 'js') : fenced(args, 'json'),
    isEdited ? `> ${escapeMarkdown(describeRevision(converted))}` : '',
  ];
  if (state.phase !== 'done') return [`**Tool call** ${name} (not finished)`, ...sent];
  const { outcome, fullResult } = state;
  const details = failureDetails(outcome).map((part) => fenced(part));
  if (!('result' in outcome))
    return [`**Tool call** ${name} (${outcome.status})`, ...sent, fenced(outcome.message), ...details];
  return [
    `**Tool call** ${name} (${outcome.status}, ${duration(outcome.durationMs)})`,
    ...sent,
    fenced(resultText(outcome.result)),
    ...details,
    ...[...outcome.warnings, ...(fullResult ? [`The whole result is in ${fullResult}`] : [])].map(
      (note) => `> ${escapeMarkdown(note)}`,
    ),
  ];
}

function appBlocks({ appCalls }: CallItem): string[] {
  return appCalls ? [`**${describeAppCalls(appCalls)}**`, fenced(appCalls.latest.join('\n'))] : [];
}

function quoted(blocks: string[]): string {
  return blocks
    .filter(Boolean)
    .join('\n\n')
    .replaceAll(/^|\r\n?|\n/g, '$&> ');
}

function blocksOf(item: Item, previous: Item | undefined): string[] {
  switch (item.kind) {
    case 'user':
      return [
        '## You',
        inert(item.text),
        ...item.attachments.flatMap((attachment) => [
          `**Attached** ${escapeMarkdown(attachment.label)}`,
          attachment.kind === 'text' ? fenced(attachment.text) : '',
        ]),
      ];
    case 'reply':
      return [previous?.kind === 'call' ? '' : `## Assistant (${escapeMarkdown(item.model)})`, inert(item.text)];
    case 'call':
      return item.parent ? [quoted(callBlocks(item))] : [...callBlocks(item), ...appBlocks(item)];
    case 'notice':
      return [`> ${escapeMarkdown(item.text)}`, inert(item.details ?? '')];
  }
}

export function toMarkdown({ items, status }: Transcript): string {
  const blocks = items.flatMap((item, index) => blocksOf(item, items[index - 1]));
  return `${[`# ${escapeMarkdown(status.title)}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}
