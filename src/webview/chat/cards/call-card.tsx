import { useEffect, useMemo, useRef } from 'preact/hooks';
import { gistOf } from '../../../shared/approval/gist';
import { describeRevision, type CallOutcome } from '../../../shared/calls';
import { visible } from '../../../shared/hidden-characters';
import { dotted } from '../../../shared/looks';
import type { Progress } from '../../../shared/mcp';
import { parseObject } from '../../../shared/json';
import { duration } from '../../../shared/text';
import { describeAppCalls, needsAnswer, type CallItem } from '../../../shared/chat/transcript';
import { AppView } from '../../apps/app-view';
import { Button } from '../../buttons';
import { ElicitationCard } from '../../form/elicitation';
import { Icon } from '../../icon';
import { lookOf, Picture } from '../../icons/picture';
import { ResultView } from '../../result/result-view';
import { describeState } from '../announce';
import { Approval } from './approval';
import { Arguments, Json, parseArguments, useJsonSwitch, usePreview, workspaceFolders } from './arguments';
import './call-card.css';
import { Disclosure, useDisclosure } from './disclosure';
import { keepUnfolded } from './fold';
import { opensByItself } from './runs';
import { showStart } from '../scroll';
import { postAndRefocus, post } from '../store';

function ProgressBar({ progress: { progress, total, message } }: { progress: Progress }) {
  return (
    <div>
      {total ? <progress aria-label="Progress" max={total} value={progress} /> : null}
      {message && <div class="muted ellipsis">{message}</div>}
    </div>
  );
}

function Details({ item, outcome }: { item: CallItem; outcome?: CallOutcome }) {
  const { id, server } = item;
  const args = useMemo(() => parseArguments(item.arguments), [item.arguments]);
  const preview = usePreview(id, item.state.phase);
  const [asJson, jsonSwitch] = useJsonSwitch();
  const isReadable = typeof args !== 'string';
  return (
    <>
      {item.isEdited && <div class="muted">{visible(describeRevision(item.converted))}</div>}
      {isReadable ? (
        <Arguments id={id} args={args} preview={preview} asJson={asJson} />
      ) : (
        <Json text={item.arguments} />
      )}
      {outcome && (
        <ResultView
          outcome={outcome}
          onOpenFull={() => post({ type: 'openResult', id })}
          onOpenResource={server === undefined ? undefined : (uri) => post({ type: 'openResource', server, uri })}
          onOpenPosition={(position) => post({ type: 'openPosition', position })}
          onFix={(fix) => post({ type: 'fix', fix, server })}
        />
      )}
      <div class="actions options">
        {isReadable && jsonSwitch}
        {server !== undefined && !item.isBuiltIn && (
          <Button label="Open in tool panel" class="link" onClick={() => post({ type: 'openCall', id })} />
        )}
      </div>
    </>
  );
}

/** The tool and what tells this call apart. Only a card that asks may take more than one line. */
function Heading({ item }: { item: CallItem }) {
  const { tool, server, state } = item;
  const { icon, label } = describeState(state);
  const folders = workspaceFolders();
  const gist = useMemo(() => gistOf(parseObject(item.arguments) ?? {}, folders), [item.arguments, folders]);
  const took = state.phase === 'done' && state.outcome.status === 'ok' && duration(state.outcome.durationMs);
  // A server chooses its titles and icons, so a card that asks goes by the real names alone.
  const look = server === undefined || item.isBuiltIn || needsAnswer(item) ? {} : lookOf(server, tool, post);
  const text = needsAnswer(item) ? dotted(server, label) : dotted(!took && label, gist, server, took, look.title);
  return (
    <>
      <Icon name={icon} />
      {look.icon && <Picture icon={look.icon} post={post} />}
      <span class={needsAnswer(item) ? 'name' : 'name ellipsis'} title={`${tool} ${text}`}>
        <strong class={gist && !needsAnswer(item) ? 'ellipsis' : undefined}>{tool}</strong>{' '}
        <span class="muted">{text}</span>
      </span>
    </>
  );
}

export function CallCard({ item }: { item: CallItem }) {
  const { id, tool, server, state } = item;
  const outcome = state.phase === 'done' ? state.outcome : undefined;
  const [open, toggle] = useDisclosure(id, outcome && opensByItself(outcome));
  const { label } = describeState(state);
  const name = server === undefined ? tool : `${tool} on ${server}`;
  const running = state.phase === 'running' ? state : undefined;
  const asking = state.phase === 'approval';
  const isWaiting = needsAnswer(item);
  const card = useRef<HTMLElement>(null);
  useEffect(() => (isWaiting ? showStart(card.current) : undefined), [isWaiting]);
  function onClick() {
    keepUnfolded(id);
    toggle();
  }
  return (
    <article
      ref={card}
      class={isWaiting ? 'call asking' : 'call'}
      data-parent={item.parent}
      aria-label={`${name}${item.parent ? ', from a script' : ''}: ${label}`}
    >
      {asking ? (
        <div class="call-header">
          <Heading item={item} />
        </div>
      ) : (
        <button type="button" class="quiet call-header" aria-expanded={open} onClick={onClick}>
          <Heading item={item} />
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        </button>
      )}
      <div class="stack call-body">
        {asking && <Approval id={id} request={state.request} />}
        {!asking && open && <Details item={item} outcome={outcome} />}
        {outcome?.status === 'ok' && outcome.app && (
          <AppView source={id} title={`App of ${name}`} post={post}>
            {!open && <Details item={item} outcome={outcome} />}
          </AppView>
        )}
        {item.appCalls && (
          <Disclosure id={`${id} app`} label={describeAppCalls(item.appCalls)}>
            <pre tabIndex={0}>{item.appCalls.latest.map(visible).join('\n')}</pre>
          </Disclosure>
        )}
        {running?.progress && <ProgressBar progress={running.progress} />}
        {running?.elicitation && (
          <ElicitationCard
            request={running.elicitation}
            onAnswer={(answer) => postAndRefocus({ type: 'elicit', id, answer })}
          />
        )}
      </div>
    </article>
  );
}
