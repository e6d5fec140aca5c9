import { useRef } from 'preact/hooks';
import { positionsIn, type JsonProblem } from '../../shared/form-json';

const MAX_LISTED = 8;

export function JsonEditor({
  text,
  marks,
  onChange,
}: {
  text: string;
  marks: JsonProblem[];
  onChange: (text: string) => void;
}) {
  const input = useRef<HTMLTextAreaElement>(null);
  const listed = marks.slice(0, MAX_LISTED).toSorted((a, b) => a.offset - b.offset);
  const locate = positionsIn(text);
  const select = ({ offset, length }: JsonProblem) => {
    input.current?.focus();
    input.current?.setSelectionRange(offset, offset + length);
  };
  // A textarea cannot underline part of its text, so an invisible copy behind it does. The copy also sets the height.
  const padded = `${text} `;
  let end = 0;
  const copy = listed.flatMap(({ offset, length }) => {
    if (offset < end) return [];
    const before = padded.slice(end, offset);
    end = offset + Math.max(length, 1);
    return [before, <mark>{padded.slice(offset, end)}</mark>];
  });
  return (
    <div class="field">
      <div class="json-editor">
        <div class="mono" aria-hidden="true">
          {copy}
          {padded.slice(end)}
        </div>
        <textarea
          ref={input}
          class="mono"
          aria-label="Arguments as JSON"
          aria-invalid={marks.length > 0}
          aria-describedby="json-problems"
          spellcheck={false}
          value={text}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      </div>
      <div id="json-problems" class="field">
        {listed.map((mark) => {
          const { line, column } = locate(mark.offset);
          return (
            <p class="field-problem">
              <button type="button" class="json-place" onClick={() => select(mark)}>
                Line {line}, column {column}
              </button>
              : {mark.message}
            </p>
          );
        })}
      </div>
    </div>
  );
}
