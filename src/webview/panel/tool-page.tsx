import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { formOf } from '../../shared/form';
import { jsonText, sameValue, startValue, unreadProblems } from '../../shared/form/values';
import { dotted, titleOf } from '../../shared/looks';
import type { Tool } from '../../shared/mcp';
import type { ArgumentsDraft, PanelMessage, PanelState } from '../../shared/pages/panel';
import { clip } from '../../shared/text';
import { Button, IconButton } from '../buttons';
import { useFirstFocus } from '../first-focus';
import { Fields } from '../form/fields';
import { focusFirstProblem, shownProblems } from '../form/problems';
import { Icon } from '../icon';
import { lookOf, Picture } from '../icons/picture';
import { Text } from '../result/blocks';
import { pretty } from '../result/data';
import { Switch } from '../switch';
import { review } from './draft';
import { JsonEditor } from './json-editor';
import { Outcome } from './outcome';
import { edit, send } from './state';

type Subject = NonNullable<PanelState['subject']>;

const RUN_KEYS = navigator.userAgent.includes('Mac') ? '⌘Enter' : 'Ctrl+Enter';
const LONG_DESCRIPTION = 400;

export function ToolPage({ subject, ...state }: PanelState & { subject: Subject }) {
  return (
    <main class="stack panel">
      <Header {...subject} />
      {subject.tool && <ArgumentsAndResult {...state} tool={subject.tool} canDebug={subject.canDebug} />}
    </main>
  );
}

function Header({ server, name, tool, notice }: Subject) {
  const [expanded, setExpanded] = useState(false);
  const { readOnlyHint, destructiveHint } = tool?.annotations ?? {};
  const { icon, serverTitle } = lookOf(server, name, send);
  const description = tool?.description?.trim() ?? '';
  const hint = readOnlyHint ? 'read-only' : destructiveHint && 'destructive';
  return (
    <header class="stack">
      <div class="actions panel-title">
        {icon && <Picture icon={icon} post={send} />}
        <h1>{clip(name, 200)}</h1>
        <span class="muted">{dotted(clip(server, 200), serverTitle, tool ? titleOf(tool) : undefined)}</span>
        {hint && (
          <span class="panel-hint" title="As the server describes it">
            {hint}
          </span>
        )}
      </div>
      {description && (
        <p class="panel-description">
          {clip(description, expanded ? 50_000 : LONG_DESCRIPTION)}{' '}
          {description.length > LONG_DESCRIPTION && (
            <Button label={expanded ? 'Less' : 'More'} class="link" onClick={() => setExpanded(!expanded)} />
          )}
        </p>
      )}
      {notice && (
        <p class="panel-notice" role="alert">
          <Icon name="warning" />
          <span>{clip(notice, 4000)}</span>
        </p>
      )}
    </header>
  );
}

function ArgumentsAndResult({
  tool,
  canDebug,
  run,
  questions,
  draft: edited,
}: Omit<PanelState, 'subject'> & { tool: Tool; canDebug?: boolean }) {
  const form = useMemo(() => formOf(tool.inputSchema), [tool]);
  const draft = useMemo(
    (): ArgumentsDraft => edited ?? { mode: 'form', value: startValue(form, true) },
    [edited, form],
  );
  const { value, problems, marks } = useMemo(() => review(tool.inputSchema, draft), [tool, draft]);
  const [attempted, setAttempted] = useState(false);
  const section = useRef<HTMLElement>(null);
  const shownAs = draft.mode === 'form' ? 'Form' : 'JSON';
  const isRunning = run?.phase === 'running';
  const done = run?.phase === 'done' ? run : undefined;
  const isCurrent = !done?.arguments || sameValue(done.arguments, value);
  // Only the gate runs a schema's patterns, so what it found is shown at the fields too.
  const refused =
    done?.outcome.status === 'invalid' && isCurrent && !done.definitionChanged ? (done.outcome.problems ?? []) : [];

  // What could not be read, such as "1,5" for a number, is no value that could be sent.
  const isReadable = value !== undefined && unreadProblems(value).length === 0;
  const canSendAnyway = isReadable && ((attempted && problems.length > 0) || refused.length > 0);
  const wasSent = done?.arguments !== undefined && isCurrent && done.outcome.status !== 'invalid';

  const submit = (type: 'run' | 'save', debug?: boolean) => {
    if (type === 'run' && isRunning) return;
    setAttempted(true);
    if (value && (problems.length === 0 || (type === 'save' && wasSent))) send({ type, arguments: value, debug });
    else focusFirstProblem(section.current);
  };
  const sendAndRefocus = (message: PanelMessage) => {
    send(message);
    // The button is about to go, and would take the focus with it.
    section.current?.querySelector<HTMLElement>('.panel-run')?.focus();
  };
  const switchTo = (mode: 'Form' | 'JSON') => {
    if (mode === shownAs) return;
    if (mode === 'JSON') edit({ mode: 'json', text: jsonText(value) });
    else if (value) edit({ mode: 'form', value });
    else focusFirstProblem(section.current);
  };
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) submit('run');
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  });
  useFirstFocus(section, 'textarea, input:not(.field-null *), select, .panel-run');

  const takesNothing = form.kind === 'object' && form.properties.length === 0 && sameValue(value, {});
  const changedArguments = isCurrent ? undefined : 'The arguments have changed since this result.';
  const stale = done?.definitionChanged ? 'The tool has changed since this result.' : changedArguments;
  return (
    <div class="stack panel-columns">
      <section class="stack panel-section" aria-labelledby="arguments-heading" ref={section}>
        <div class="inline panel-bar">
          <h2 id="arguments-heading">Arguments</h2>
          <Switch label="Edit the arguments as" options={['Form', 'JSON']} value={shownAs} onChange={switchTo} />
          <IconButton icon="history" label="Load a recent or saved call" onClick={() => send({ type: 'history' })} />
        </div>
        {draft.mode === 'json' && (
          <JsonEditor text={draft.text} marks={marks} onChange={(text) => edit({ mode: 'json', text })} />
        )}
        {draft.mode === 'form' && takesNothing && <p class="muted">This tool takes no arguments.</p>}
        {draft.mode === 'form' && !takesNothing && (
          <Fields
            field={form}
            value={draft.value}
            problems={[...shownProblems(problems, attempted), ...refused]}
            onChange={(next) => edit({ mode: 'form', value: next })}
          />
        )}
        <div class="actions panel-actions">
          <button type="button" class="panel-run" aria-disabled={isRunning} onClick={() => submit('run')}>
            <Icon name="play" />
            Run
          </button>
          {isRunning && <Button label="Cancel" class="secondary" onClick={() => sendAndRefocus({ type: 'cancel' })} />}
          {canSendAnyway && !isRunning && (
            <Button
              label="Send anyway"
              class="secondary"
              onClick={() => sendAndRefocus({ type: 'run', arguments: value, sendAnyway: true })}
            />
          )}
          {canDebug && <Button label="Debug" class="secondary" onClick={() => submit('run', true)} />}
          <Button label="Save call…" class="secondary" onClick={() => submit('save')} />
          <span class="muted">{RUN_KEYS} runs</span>
        </div>
        <Definition tool={tool} />
      </section>
      <Outcome run={run} questions={questions} stale={stale} />
    </div>
  );
}

function Definition({ tool }: { tool: Tool }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="stack" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="muted">Definition</summary>
      {open && <Text text={pretty(tool)} json />}
    </details>
  );
}
