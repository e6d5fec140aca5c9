import { useSignal } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { MAX_FILE_BYTES, type PageCommand, type Setup } from '../../../shared/pages/chat';
import { isBlank } from '../../../shared/chat/message';
import { count, messageOf } from '../../../shared/text';
import { IconButton } from '../../buttons';
import { Icon } from '../../icon';
import { Attachments } from './attachments';
import './composer.css';
import { useComposerFocus } from './focus';
import { isComposing, isSubmit } from '../../keys';
import { attachments, draft, post, postAndRefocus, runTurn, setDraft, status } from '../store';
import { Queue } from './queue';
import { useSuggestions } from './suggestions';
import { Tokens } from '../usage';

async function attachImage(file: File): Promise<void> {
  const label = 'Pasted image';
  if (file.size > MAX_FILE_BYTES) throw new Error('That image is too large to attach. Scale it down first.');
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
  post({
    type: 'attach',
    attachment: { kind: 'image', label, mimeType: file.type, data: url.slice(url.indexOf(',') + 1) },
  });
}

function SetupButtons({ setup: { model, tools } }: { setup: Setup }) {
  const button = (command: PageCommand, label: string) => ({
    type: 'button' as const,
    title: label,
    'aria-label': label,
    onClick: () => post({ type: 'command', command }),
  });
  const toolsLabel = `Choose tools: ${tools.chosen} of ${tools.total} on, about ${count(tools.tokens, 'token')}`;
  return (
    <>
      <button class="quiet model" {...button('selectModel', model ? `Change model: ${model}` : 'No model: choose one')}>
        <span class="ellipsis">{model ?? 'No model'}</span>
        <Icon name="chevron-down" />
      </button>
      {tools.total > 0 && (
        <button class="quiet tools" {...button('selectTools', toolsLabel)}>
          <Icon name="tools" />
          {tools.chosen < tools.total ? `${tools.chosen}/${tools.total}` : tools.total}
        </button>
      )}
    </>
  );
}

export function Composer({ setup }: { setup: Setup }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const suggestions = useSuggestions(box);
  const hint = useSignal('');
  const { busy, usage, queued } = status.value;
  const isEmpty = isBlank({ text: draft.value, attachments: attachments.value });

  useComposerFocus(box);
  useLayoutEffect(() => {
    hint.value = '';
  }, [draft.value]);

  function send() {
    if (isEmpty) return;
    suggestions.close();
    runTurn({ type: 'send', text: draft.value });
    draft.value = '';
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    const lastQueued = queued.at(-1);
    if (suggestions.handleKey(event)) event.preventDefault();
    else if (isSubmit(event)) {
      event.preventDefault();
      send();
    } else if (event.key === 'ArrowUp' && isEmpty && lastQueued && !event.repeat)
      post({ type: 'takeBack', id: lastQueued.id });
  }

  function onPaste({ clipboardData }: ClipboardEvent) {
    // Office programs put a picture of copied text beside the text itself.
    if (!clipboardData || clipboardData.types.includes('text/rtf')) return;
    for (const file of clipboardData.files) {
      if (file.type.startsWith('image/')) attachImage(file).catch((error) => (hint.value = messageOf(error)));
    }
  }

  return (
    <div class="composer">
      {suggestions.list}
      <Queue />
      <div class="composer-box">
        <Attachments list={attachments.value} onRemove={(index) => postAndRefocus({ type: 'detach', index })} />
        <textarea
          ref={box}
          aria-label="Message"
          aria-autocomplete="list"
          {...suggestions.aria}
          placeholder={busy ? 'Add to this turn' : 'Ask, or type @ or /'}
          dir="auto"
          rows={2}
          value={draft.value}
          onInput={(event) => {
            setDraft(event.currentTarget.value);
            suggestions.update();
          }}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          onClick={suggestions.close}
          onBlur={suggestions.close}
        />
        <div class="inline toolbar">
          <IconButton icon="attach" label="Attach context" onClick={suggestions.startMention} />
          <SetupButtons setup={setup} />
          {/* Stop never takes the place of Send, where the second click of a double click would land. */}
          <div class="inline">
            {busy && <IconButton icon="stop-circle" label="Stop" onClick={() => postAndRefocus({ type: 'stop' })} />}
            <IconButton icon="send" label="Send" disabled={isEmpty} onClick={send} />
          </div>
        </div>
      </div>
      <div class="composer-footer">
        <span role="status">{hint.value}</span>
        <Tokens usage={usage} of="chat" />
      </div>
    </div>
  );
}
