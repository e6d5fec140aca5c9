import { useMemo, useRef, useState } from 'preact/hooks';
import { formOf } from '../../shared/form';
import { startValue } from '../../shared/form/values';
import type { JsonObject } from '../../shared/json';
import type { Elicitation, ElicitationAnswer } from '../../shared/mcp';
import { clip } from '../../shared/text';
import { Button } from '../buttons';
import { Icon } from '../icon';
import { isSubmit } from '../keys';
import { Fields } from './fields';
import { focusFirstProblem, formatProblems, problemsOf, shownProblems } from './problems';

type OnAnswer = (answer: ElicitationAnswer) => void;

/** A server's question. For a URL, `accept` is the user's consent to open it; the page itself opens nothing. */
export function ElicitationCard({ request, onAnswer }: { request: Elicitation; onAnswer: OnAnswer }) {
  const heading = `${clip(request.server, 100)} ${request.mode === 'url' ? 'asks you to open a page' : 'asks for input'}`;
  return (
    <section class="stack card elicitation" aria-label={heading}>
      <p class="inline elicitation-heading">
        <Icon name={request.mode === 'url' ? 'link-external' : 'question'} />
        {heading}
      </p>
      <p class="elicitation-message">{clip(request.message, 10_000)}</p>
      {request.mode === 'url' ? (
        <Address url={request.url} onAnswer={onAnswer} />
      ) : (
        <AnswerForm key={JSON.stringify(request)} schema={request.schema} onAnswer={onAnswer} />
      )}
    </section>
  );
}

function Buttons({ accept, onAccept, onAnswer }: { accept: string; onAccept?: () => void; onAnswer: OnAnswer }) {
  return (
    <div class="actions">
      <Button label={accept} disabled={!onAccept} onClick={onAccept} />
      <Button label="Decline" class="secondary" onClick={() => onAnswer({ action: 'decline' })} />
      <Button label="Cancel" class="secondary" onClick={() => onAnswer({ action: 'cancel' })} />
    </div>
  );
}

function Address({ url, onAnswer }: { url: string; onAnswer: OnAnswer }) {
  // The parsed form shows a look-alike name as punycode, and the host apart from any `user@` before it.
  const parsed = URL.parse(url);
  const isWeb = parsed?.protocol === 'https:' || parsed?.protocol === 'http:';
  return (
    <>
      <pre>{parsed?.href ?? url}</pre>
      {isWeb ? (
        <p>
          This opens <strong>{parsed.host}</strong> in your browser.
        </p>
      ) : (
        <p class="field-problem">This is not a web address, so it cannot be opened.</p>
      )}
      <Buttons
        accept="Open page"
        onAccept={isWeb ? () => onAnswer({ action: 'accept' }) : undefined}
        onAnswer={onAnswer}
      />
    </>
  );
}

function AnswerForm({ schema, onAnswer }: { schema: JsonObject; onAnswer: OnAnswer }) {
  const form = useMemo(() => formOf(schema), [schema]);
  const [value, setValue] = useState(() => startValue(form, true));
  const [attempted, setAttempted] = useState(false);
  const element = useRef<HTMLDivElement>(null);
  // Half an address is no mistake while it is being typed.
  const malformed = formatProblems(form, value).map((problem) => ({ ...problem, quiet: !attempted }));
  const problems = [...shownProblems(problemsOf(schema, value), attempted), ...malformed];
  const send = () => {
    setAttempted(true);
    if (problems.length > 0) focusFirstProblem(element.current);
    else onAnswer({ action: 'accept', content: value as JsonObject });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const inText = event.target instanceof HTMLTextAreaElement || event.target instanceof HTMLInputElement;
    if (!isSubmit(event) || !inText) return;
    event.preventDefault();
    event.stopPropagation();
    send();
  };
  return (
    <>
      <div ref={element} onKeyDown={onKeyDown}>
        <Fields field={form} value={value} problems={problems} onChange={setValue} friendly />
      </div>
      <Buttons accept="Send" onAccept={send} onAnswer={onAnswer} />
    </>
  );
}
