import { useEffect, useRef, useState } from 'preact/hooks';
import type { CallOutcome } from '../../shared/calls';
import { dotted } from '../../shared/looks';
import type { Progress } from '../../shared/mcp';
import type { PanelState } from '../../shared/pages/panel';
import { duration } from '../../shared/text';
import { AppView } from '../apps/app-view';
import { IconButton } from '../buttons';
import { ElicitationCard } from '../form/elicitation';
import { Icon } from '../icon';
import { ResultView } from '../result/result-view';
import { send } from './state';

const STATUS: Record<CallOutcome['status'], [icon: string, label: string]> = {
  ok: ['pass', 'Succeeded'],
  error: ['error', 'The tool reported an error'],
  invalid: ['error', 'Not sent'],
  failed: ['error', 'Failed'],
  denied: ['circle-slash', 'Denied'],
  cancelled: ['circle-slash', 'Cancelled'],
};

export function Questions({ questions }: Pick<PanelState, 'questions'>) {
  return questions.map(({ id, request }) => (
    <ElicitationCard key={id} request={request} onAnswer={(answer) => send({ type: 'answer', id, answer })} />
  ));
}

function Running({ progress }: { progress?: Progress }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const start = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - start) / 1000)), 1000);
    return () => clearInterval(timer);
  }, []);
  const done = progress?.progress ? String(progress.progress) : undefined;
  const amount = progress?.total ? `${progress.progress} of ${progress.total}` : done;
  return (
    <>
      {progress?.total ? <progress aria-label="Progress" value={progress.progress} max={progress.total} /> : null}
      <p class="muted">{dotted(amount, progress?.message, seconds > 0 && `${seconds} s`)}</p>
    </>
  );
}

export function Outcome({ run, questions, stale }: Pick<PanelState, 'run' | 'questions'> & { stale?: string }) {
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    if (run) section.current?.scrollIntoView({ block: 'nearest' });
  }, [run?.id, questions.length]);
  const outcome = run?.phase === 'done' ? run.outcome : undefined;
  const answer = outcome && 'result' in outcome ? outcome : undefined;
  const [icon, label] = outcome
    ? STATUS[outcome.status]
    : ['loading', questions.length > 0 ? 'Waiting for your answer' : 'Running'];
  return (
    <section class="stack panel-section panel-outcome" aria-labelledby="result-heading" ref={section}>
      <div class="inline panel-bar">
        <h2 id="result-heading">Result</h2>
        <span class="inline panel-status" role="status">
          {run && (
            <>
              <Icon name={icon} />
              {label}
              {answer && <span class="muted">in {duration(answer.durationMs)}</span>}
            </>
          )}
        </span>
        {(answer ?? outcome?.status === 'failed') && (
          <IconButton
            icon="comment-discussion"
            label="Send result to chat"
            onClick={() => send({ type: 'sendToChat' })}
          />
        )}
        <IconButton icon="arrow-swap" label="Show traffic" onClick={() => send({ type: 'showTraffic' })} />
        <IconButton icon="output" label="Show server log" onClick={() => send({ type: 'showLog' })} />
      </div>
      {stale && <p class="muted">{stale}</p>}
      {!run && <p class="muted">Run the tool to see its result here.</p>}
      {run?.phase === 'running' && questions.length === 0 && <Running key={run.id} progress={run.progress} />}
      <Questions questions={questions} />
      {answer?.app && <AppView key={`app ${run?.id}`} source={String(run?.id)} title="App" post={send} />}
      {outcome && (
        <ResultView
          key={run?.id}
          outcome={outcome}
          whole={run?.phase === 'done' ? run.whole : undefined}
          onOpenPosition={(position) => send({ type: 'openPosition', position })}
          onOpenFull={() => send({ type: 'openFull' })}
          onOpenResource={(uri) => send({ type: 'openResource', uri })}
          onFix={(fix) => send({ type: 'fix', fix })}
        />
      )}
    </section>
  );
}
