import DOMPurify from 'dompurify';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { renderGrowing, renderWhole, SAFE_URL } from './markdown-html';
import './markdown.css';

const MAX_CHARACTERS = 500_000;
const TAGS =
  'a blockquote br button code del div em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul';
const INERT_ATTRIBUTES = ['align', 'class', 'start', 'tabindex', 'title', 'type'];
const SANITIZER = {
  ALLOWED_TAGS: TAGS.split(' '),
  ALLOWED_ATTR: ['href', ...INERT_ATTRIBUTES],
  ADD_URI_SAFE_ATTR: INERT_ATTRIBUTES,
  ALLOWED_URI_REGEXP: SAFE_URL,
  RETURN_DOM_FRAGMENT: true as const,
};

/** How far a streamed text has been drawn. */
interface Drawn {
  settledLength: number;
  openNodes: ChildNode[];
}

function toNodes(html: string): DocumentFragment {
  const fragment = DOMPurify.sanitize(html, SANITIZER) ?? new DocumentFragment();
  // A wide table scrolls sideways, which must work from the keyboard.
  for (const table of fragment.querySelectorAll('table')) table.tabIndex = 0;
  return fragment;
}

function drawTail(root: HTMLElement, text: string, drawn: Drawn | undefined): Drawn {
  const { settled, open, rest } = renderGrowing(text.slice(drawn?.settledLength));
  if (!drawn) root.replaceChildren();
  for (const node of drawn?.openNodes ?? []) node.remove();
  if (settled) root.append(toNodes(settled));
  const fragment = toNodes(open);
  const openNodes = [...fragment.childNodes];
  root.append(fragment);
  return { settledLength: text.length - rest.length, openNodes };
}

function drawPlain(root: HTMLElement, text: string): void {
  root.replaceChildren(Object.assign(document.createElement('div'), { className: 'plain', textContent: text }));
}

async function copy(button: HTMLElement, code: string): Promise<void> {
  await navigator.clipboard.writeText(code);
  const icon = button.firstElementChild?.classList;
  icon?.replace('codicon-copy', 'codicon-check');
  setTimeout(() => icon?.replace('codicon-check', 'codicon-copy'), 1500);
}

interface Props {
  text: string;
  /** While set, the text only grows at its end. */
  streaming?: boolean;
  /** Adds "Insert at cursor" to code blocks. */
  onInsert?: (code: string) => void;
}

/** Untrusted Markdown: HTML stays text, images become links, and links lead only to the web or mail. */
export function Markdown({ text, streaming, onInsert }: Props) {
  const root = useRef<HTMLDivElement>(null);
  const drawn = useRef<Drawn | undefined>(undefined);

  useLayoutEffect(() => {
    const element = root.current;
    if (!element) return;
    const before = drawn.current;
    drawn.current = undefined;
    try {
      if (text.length > MAX_CHARACTERS) drawPlain(element, text);
      else if (streaming) drawn.current = drawTail(element, text.replaceAll(/\r\n?/g, '\n'), before);
      // Drawn whole at the end, since a reference link may be defined after its use.
      else element.replaceChildren(toNodes(renderWhole(text)));
    } catch {
      // Thousands of nested quotes or lists overflow the lexer's stack.
      drawPlain(element, text);
    }
  }, [text, streaming]);

  function onClick({ target }: MouseEvent) {
    const button = target instanceof Element ? target.closest('button') : null;
    const code = button?.closest('.code-block')?.querySelector('code')?.textContent;
    if (!button || !code) return;
    if (button.dataset.action === 'insert') onInsert?.(code);
    else void copy(button, code);
  }

  return <div ref={root} class={onInsert ? 'markdown can-insert' : 'markdown'} onClick={onClick} />;
}
