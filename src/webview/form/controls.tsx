import { useState } from 'preact/hooks';
import type { Choice, Field } from '../../shared/form';
import { isUnread, jsonText, sameValue, valueOfText } from '../../shared/form-values';
import { clip } from '../../shared/text';

export interface ControlProps {
  value: unknown;
  onChange: (value: unknown) => void;
  /** What ties the control to its label, description and error. */
  tie: { id: string; 'aria-describedby'?: string; 'aria-invalid': boolean; 'aria-required'?: boolean };
}

const EXAMPLES = new Map([
  ['date', 'YYYY-MM-DD'],
  ['date-time', 'YYYY-MM-DDThh:mm:ssZ'],
  ['time', 'hh:mm:ssZ'],
  ['email', 'name@example.com'],
  ['uri', 'https://…'],
]);

function placeholderOf(field: Field): string | undefined {
  if (field.default !== undefined && field.default !== null && field.default !== '')
    return `Default: ${clip(typeof field.default === 'string' ? field.default : JSON.stringify(field.default), 80)}`;
  if (field.kind === 'json')
    return field.expects === 'array' ? '[ … ]' : field.expects ? '{ … }' : 'JSON, such as "text", 42 or { … }';
  return field.kind === 'string' ? EXAMPLES.get(field.format ?? '') : undefined;
}

export function TextControl({ field, value, onChange, tie }: ControlProps & { field: Field }) {
  // "1." and "1" are the same value: what was typed stays on screen for as long as it stands for the value.
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  const emptied = typed?.text === '' && (value === undefined || value === '' || isUnread(value));
  let text = field.kind === 'string' && typeof value === 'string' ? value : jsonText(value);
  if (typed && field.kind !== 'string' && (sameValue(typed.value, value) || (emptied && text === '')))
    text = typed.text;
  const common = {
    ...tie,
    value: text,
    placeholder: value === '' ? '(empty text)' : placeholderOf(field),
    spellcheck: false,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => {
      const next = valueOfText(field, currentTarget.value);
      setTyped({ text: currentTarget.value, value: next });
      onChange(next);
    },
  };
  if (field.kind === 'number') return <input {...common} class="field-number" inputMode="decimal" autocomplete="off" />;
  return <textarea {...common} class={field.kind === 'json' ? 'mono' : undefined} rows={1} />;
}

export function SelectControl({ options, value, onChange, tie }: ControlProps & { options: Choice[] }) {
  const chosen = value === undefined ? -1 : options.findIndex((option) => sameValue(option.value, value));
  return (
    <select
      {...tie}
      value={chosen}
      onChange={({ currentTarget }) => onChange(options[Number(currentTarget.value)]?.value)}
    >
      {(chosen < 0 || !tie['aria-required']) && (
        <option value={-1}>{tie['aria-required'] ? 'Select…' : '(not set)'}</option>
      )}
      {options.map((option, index) => (
        <option value={index}>{clip(option.label, 200)}</option>
      ))}
    </select>
  );
}

export function ChoicesControl({
  options,
  value,
  onChange,
  tie,
  labelId,
}: ControlProps & { options: Choice[]; labelId: string }) {
  const chosen: unknown[] = Array.isArray(value) ? value : [];
  const toggle = (option: Choice, on: boolean) => {
    const next = on ? [...chosen, option.value] : chosen.filter((item) => !sameValue(item, option.value));
    onChange(next.length > 0 || tie['aria-required'] ? next : undefined);
  };
  return (
    <div class="field-choices" role="group" aria-labelledby={labelId} aria-describedby={tie['aria-describedby']}>
      {options.map((option) => (
        <label>
          <input
            type="checkbox"
            aria-invalid={tie['aria-invalid']}
            checked={chosen.some((item) => sameValue(item, option.value))}
            onChange={({ currentTarget }) => toggle(option, currentTarget.checked)}
          />
          {clip(option.label, 200)}
        </label>
      ))}
    </div>
  );
}
