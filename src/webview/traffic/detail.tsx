import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { indented, isJson } from '../../shared/json-text';
import { dotted } from '../../shared/looks';
import type { ShownMessage, TrafficDetail } from '../../shared/traffic';
import { Button, IconButton } from '../buttons';
import { Text } from '../result/blocks';
import { PrintedText } from '../result/printed';
import { clockTime, originOf, sizeText, STATUS, timing } from './labels';
import { ask, send } from './state';

function Part(props: { name: string; about?: string; text: string; children: ComponentChildren }) {
  const { name, about, text, children } = props;
  const noun = name.toLowerCase();
  return (
    <section class="stack" aria-label={name}>
      <div class="inline">
        <h3>{name}</h3>
        <span class="traffic-fill muted">{about}</span>
        <IconButton icon="copy" label={`Copy ${noun}`} onClick={() => send({ type: 'copy', text })} />
        <IconButton
          icon="go-to-file"
          label={`Open ${noun} in editor`}
          onClick={() => send({ type: 'openText', text })}
        />
      </div>
      {children}
    </section>
  );
}

function Message({ name, message }: { name: string; message: ShownMessage }) {
  const text = useMemo(() => (isJson(message.json) ? indented(message.json) : message.json), [message.json]);
  const about = sizeText(message) + (message.isCut ? ', of which only the start was recorded' : '');
  return (
    <Part name={name} about={about} text={text}>
      <Text text={text} json />
    </Part>
  );
}

export function Detail({ detail }: { detail: TrafficDetail }) {
  const { id, kind, title, time, status, durationMs, message, reply, printed, problem } = detail;
  const facts = dotted(
    originOf(detail).label,
    clockTime(time),
    status && STATUS[status].label,
    durationMs !== undefined && timing(durationMs),
  );
  const close = () => {
    ask({ selected: undefined });
    document.querySelector<HTMLElement>('.traffic-list')?.focus();
  };
  return (
    <aside class="stack result traffic-detail" aria-label="Details">
      <div class="inline">
        <h2 class="traffic-fill">{title || 'Note'}</h2>
        {detail.isToolCall && (
          <Button label="Open in tool panel" class="secondary" onClick={() => send({ type: 'openCall', id })} />
        )}
        <IconButton icon="close" label="Close details" onClick={close} />
      </div>
      <p class="muted">{facts}</p>
      {problem && <p class="result-message">{problem}</p>}
      {message && <Message name={kind === 'request' ? 'Request' : 'Message'} message={message} />}
      {reply && <Message name="Reply" message={reply} />}
      {printed && (
        <Part name="Text" text={printed.text}>
          <PrintedText printed={printed} onOpen={(position) => send({ type: 'openPosition', position })} />
        </Part>
      )}
    </aside>
  );
}
