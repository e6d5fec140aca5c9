import { useSignal } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { isBlank } from '../../shared/chat/message';
import type { NoticeItem, ReplyItem, UserItem } from '../../shared/chat/transcript';
import { Button, FixButtons, IconButton } from '../buttons';
import { Icon } from '../icon';
import { isComposing, isSubmit } from '../keys';
import { Markdown } from '../markdown/markdown';
import { Attachments } from './composer/attachments';
import { Disclosure } from './cards/disclosure';
import { linkFiles } from './file-links';
import { focusComposer, post, runTurn, status } from './store';
import { Tokens } from './usage';

function EditForm({ item, onClose }: { item: UserItem; onClose: () => void }) {
  const text = useSignal(item.text);
  const removed = useSignal<number[]>([]);
  const field = useRef<HTMLTextAreaElement>(null);
  const attachments = item.attachments.filter((_, index) => !removed.value.includes(index));
  const canSend = !status.value.busy && !isBlank({ text: text.value, attachments });
  useLayoutEffect(() => field.current?.focus(), [removed.value]);

  function submit(event: Event) {
    event.preventDefault();
    if (!canSend) return;
    runTurn({ type: 'edit', id: item.id, text: text.value, removed: removed.value });
    onClose();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isSubmit(event)) submit(event);
    else if (event.key === 'Escape' && !isComposing(event)) onClose();
  }

  return (
    <form class="stack edit" onSubmit={submit}>
      <textarea
        ref={field}
        aria-label="Edited text"
        value={text.value}
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Attachments
        list={item.attachments}
        id={item.id}
        removed={removed.value}
        onRemove={(index) => (removed.value = [...removed.value, index])}
      />
      <div class="actions">
        <button disabled={!canSend}>Resend</button>
        <Button label="Cancel" class="secondary" onClick={onClose} />
        <span class="muted">Replaces what follows.</span>
      </div>
    </form>
  );
}

export function UserMessage({ item }: { item: UserItem }) {
  const editing = useSignal(false);
  function close() {
    editing.value = false;
    focusComposer();
  }
  return (
    <article class="stack user">
      <h2 class="sr-only">You</h2>
      {editing.value ? (
        <EditForm item={item} onClose={close} />
      ) : (
        <div class="said">
          <IconButton
            icon="edit"
            label="Edit and resend"
            disabled={status.value.busy}
            onClick={() => (editing.value = true)}
          />
          {item.text && (
            <div class="bubble" dir="auto">
              {item.text}
            </div>
          )}
        </div>
      )}
      {!editing.value && <Attachments list={item.attachments} id={item.id} />}
    </article>
  );
}

function insertCode(text: string): void {
  post({ type: 'insertCode', text });
}

export function Reply({ item }: { item: ReplyItem }) {
  const { id, text, reasoning, streaming } = item;
  if (!text.trim() && !reasoning.trim()) return null;
  return (
    <article class="stack reply" aria-busy={streaming}>
      <h2 class="sr-only">Agent</h2>
      {reasoning.trim() && (
        <Disclosure id={id} label={streaming && !text ? 'Reasoning…' : 'Reasoning'}>
          <Markdown text={reasoning} streaming={streaming} />
        </Disclosure>
      )}
      {text.trim() && <Markdown text={text} streaming={streaming} onInsert={insertCode} onComplete={linkFiles} />}
    </article>
  );
}

export function TurnFooter({ answer, isLast }: { answer: ReplyItem; isLast: boolean }) {
  return (
    <div class="turn-footer">
      {answer.text && (
        <IconButton icon="copy" label="Copy answer" onClick={() => post({ type: 'copy', text: answer.text })} />
      )}
      {isLast && <IconButton icon="refresh" label="Answer again" onClick={() => runTurn({ type: 'regenerate' })} />}
      <span class="model muted ellipsis">{answer.model}</span>
      <Tokens usage={answer.usage} of="turn" />
    </div>
  );
}

function InstructionFiles({ files }: { files: string[] }) {
  return (
    <div class="actions instruction-files muted">
      <Icon name="book" />
      Using
      {files.map((file) => (
        <Button
          key={file}
          class="link"
          label={file.split(/[\\/]/).at(-1) ?? file}
          title={file}
          onClick={() => post({ type: 'openFile', reference: file })}
        />
      ))}
    </div>
  );
}

export function Notice({ item, isLast }: { item: NoticeItem; isLast: boolean }) {
  if (item.files?.length && item.level === 'info') return <InstructionFiles files={item.files} />;
  const action = isLast && !status.value.busy ? item.action : undefined;
  return (
    <div class={`stack card notice level-${item.level}`}>
      <Icon name={item.level} />
      <div class="stack">
        <div>{item.text}</div>
        {item.details && (
          <Disclosure id={item.id} label="Details">
            <Markdown text={item.details} />
          </Disclosure>
        )}
        <div class="actions">
          {action && (
            <Button label={action === 'retry' ? 'Retry' : 'Continue'} onClick={() => runTurn({ type: 'resume' })} />
          )}
          <FixButtons fixes={item.fixes} onFix={(fix) => post({ type: 'fix', fix })} />
        </div>
      </div>
    </div>
  );
}
