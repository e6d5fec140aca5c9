import { useSignal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import type { Line } from '../../../shared/approval/lines';
import type { CallPreview } from '../../../shared/approval/preview';
import { ruleLabel, type Rule } from '../../../shared/approval/rules';
import { shortPath } from '../../../shared/approval/short-path';
import {
  describeCredentials,
  describeRevision,
  type ApprovalAnswer,
  type ApprovalRequest,
} from '../../../shared/calls';
import { visible, visibleJson } from '../../../shared/hidden-characters';
import { Button } from '../../buttons';
import { Icon } from '../../icon';
import { focusOnMount, isSubmit } from '../../keys';
import { showStart } from '../scroll';
import { postAndRefocus, post } from '../store';
import { onSingleClick, touch } from './answer-all';
import { Arguments, parseArguments, useJsonSwitch, usePreview, workspaceFolders } from './arguments';
import { Disclosure } from './disclosure';
import { Lines } from './lines';

/** Edits outlive the card, since a request comes back when its edited arguments are refused. */
const edits = new Map<string, string>();

function Changes({ diff }: { diff: string }) {
  const lines = diff.split('\n').map((line): Line => {
    const mark = (['+', '-', ' '] as const).find((one) => line.startsWith(one));
    return { mark, text: visible(mark ? line.slice(1) : line) };
  });
  return (
    <>
      <strong>This tool has changed since you allowed it.</strong>
      <Lines label="Changes" lines={lines} />
    </>
  );
}

/** What the user should know that the arguments do not show. */
function Notes({ request, preview }: { request: ApprovalRequest; preview: CallPreview }) {
  const unsaved = preview.paths.filter(({ isUnsaved }) => isUnsaved);
  return (
    <>
      {unsaved.map(({ file }) => (
        <p key={file} class="note" role="alert">
          <Icon name="warning" /> {visible(shortPath(file, workspaceFolders()))} has unsaved edits, which the server
          does not see. Save it first.
        </p>
      ))}
      {request.caution && (
        <p class="note">
          <Icon name="warning" /> {visible(request.caution)}
        </p>
      )}
      {request.converted && (
        <p class="note">
          <Icon name="info" /> {visible(describeRevision(request.converted))}
        </p>
      )}
      {request.credentials && (
        <p class="note">
          <Icon name="key" /> {describeCredentials(request)}
        </p>
      )}
    </>
  );
}

function DiffLinks({ id, preview }: { id: string; preview: CallPreview }) {
  return preview.edits.map(({ name }, _, all) => (
    <Button
      key={name}
      label={all.length > 1 ? `Open diff of ${visible(name)}` : 'Open diff'}
      class="link"
      onClick={() => post({ type: 'card', id, action: 'openDiff', name })}
    />
  ));
}

export function Approval({ id, request }: { id: string; request: ApprovalRequest }) {
  const original = visibleJson(request.arguments);
  const edited = useSignal(edits.get(id));
  const reason = useSignal<string | undefined>(undefined);
  const parsed = edited.value === undefined ? undefined : parseArguments(edited.value);
  const unreadable = typeof parsed === 'string';
  const problem = unreadable ? parsed : request.invalid;
  const answer = (answer: ApprovalAnswer) => postAndRefocus({ type: 'approve', id, answer });
  const preview = usePreview(id, request);
  const [asJson, jsonSwitch] = useJsonSwitch();
  const { server, resource: uri } = request;
  const isEditing = edited.value !== undefined;
  const form = useRef<HTMLFormElement>(null);
  // A diff can make the card taller than the view.
  useEffect(() => showStart(form.current?.closest('article') ?? null), [preview.edits.length]);
  const deny = () => answer({ allow: false, reason: reason.value?.trim() || undefined });

  function edit(text: string) {
    edits.set(id, text);
    edited.value = text;
  }

  function startEditing() {
    touch(id);
    edit(original);
  }

  function discardEdits() {
    edits.delete(id);
    edited.value = undefined;
  }

  function startReason() {
    touch(id);
    reason.value = '';
  }

  function allowButton(allow: 'once' | 'chat' | 'always' | Rule, label: string, style = 'secondary') {
    const changed = !unreadable && edited.value !== original ? parsed : undefined;
    const onClick = onSingleClick(() => answer({ allow, arguments: changed }));
    return <Button key={label} label={label} class={style} disabled={unreadable} onClick={onClick} />;
  }

  // A rule about an argument was drawn from the model's, which the user may be changing.
  const rules = request.rules.filter(({ kind }) => !isEditing || kind === 'server' || kind === 'readOnly');
  const [first, ...others] = rules.map((rule) =>
    allowButton(rule, ruleLabel(rule, request, workspaceFolders()), 'link'),
  );

  return (
    <form
      ref={form}
      class="stack approval"
      aria-label={`Approve ${request.tool} on ${request.server}`}
      onSubmit={(event) => event.preventDefault()}
    >
      {request.description && (
        <p class="description muted" title={request.description}>
          {request.description}
        </p>
      )}
      {request.changes && <Changes diff={request.changes} />}
      {!isEditing ? (
        <Arguments id={id} args={request.arguments} preview={preview} asJson={asJson} />
      ) : (
        <textarea
          ref={focusOnMount}
          class="mono"
          aria-label="Arguments"
          aria-invalid={problem !== undefined}
          spellcheck={false}
          value={edited.value}
          onInput={(event) => edit(event.currentTarget.value)}
        />
      )}
      <Notes request={request} preview={preview} />
      {problem && (
        <p class="error" role="alert">
          {problem}
        </p>
      )}
      <div class="actions options">
        {!isEditing && <DiffLinks id={id} preview={preview} />}
        {uri && (
          <Button label="Read it first" class="link" onClick={() => post({ type: 'openResource', server, uri })} />
        )}
        {!isEditing && jsonSwitch}
        {/* One button for both, so that it keeps the focus. */}
        <Button
          key="edit"
          label={isEditing ? 'Discard edits' : 'Edit arguments'}
          class="link"
          onClick={isEditing ? discardEdits : startEditing}
        />
        {reason.value === undefined && <Button label="Give a reason" class="link" onClick={startReason} />}
      </div>
      {reason.value !== undefined && (
        <input
          ref={focusOnMount}
          aria-label="Reason for denying"
          placeholder="Why not? Enter denies the call."
          value={reason.value}
          onInput={(event) => (reason.value = event.currentTarget.value)}
          onKeyDown={(event) => isSubmit(event) && deny()}
        />
      )}
      {first && (
        <div class="rules">
          {first}
          {others.length > 0 && (
            <Disclosure id={`rules ${id}`} label="More rules">
              {others}
            </Disclosure>
          )}
        </div>
      )}
      <div class="actions answers">
        <div class="actions">
          {allowButton('once', 'Allow once', '')}
          {request.canRemember && allowButton('chat', 'Allow for this chat')}
        </div>
        <div class="actions">
          {request.canRemember && allowButton('always', 'Always allow')}
          <Button label="Deny" class="secondary" onClick={onSingleClick(deny)} />
        </div>
      </div>
    </form>
  );
}
