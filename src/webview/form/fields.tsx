import type { ComponentChildren } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import type { SchemaProblem } from '../../shared/calls';
import type { Field } from '../../shared/form';
import {
  fits,
  isUnread,
  pathText,
  startValue,
  suitability,
  unread,
  valueAt,
  withProperty,
} from '../../shared/form-values';
import { isObject, type JsonObject } from '../../shared/json';
import { clip } from '../../shared/text';
import { Icon, IconButton } from '../icon';
import { ChoicesControl, SelectControl, TextControl, type ControlProps } from './controls';
import './form.css';

const ANY_JSON: Field = { kind: 'json', nullable: false };
const BOOLEANS = [true, false].map((value) => ({ value, label: String(value) }));
/** Longer lists are edited as JSON, which stays quick. */
const MAX_LIST_ITEMS = 200;

interface Props {
  field: Field;
  value: unknown;
  /** Their paths start at this field. */
  problems: SchemaProblem[];
  onChange: (value: unknown) => void;
  /** For people who did not write the server: titles in place of names, and no types. */
  friendly?: boolean;
}

/** The fields of a whole form. */
export function Fields(props: Props) {
  const { field, value } = props;
  if (field.kind !== 'object' || !isObject(value)) return <Row {...props} label="arguments" required />;
  return (
    <div class="fields">
      <Properties {...props} field={field} value={value} />
      <Problem problem={unplaced(field, value, props.problems)} />
    </div>
  );
}

function inside(problems: SchemaProblem[], key: string | number): SchemaProblem[] {
  return problems.filter(({ path }) => path[0] === key).map(({ path, message }) => ({ path: path.slice(1), message }));
}

/** The first problem that no field inside this one will show. */
function unplaced(field: Field, value: unknown, problems: SchemaProblem[]): SchemaProblem | undefined {
  const hasRow = (key: string | number | undefined) => {
    if (key === undefined) return false;
    if (field.kind !== 'object' || !isObject(value)) return field.kind === 'list';
    return Object.hasOwn(value, key) || field.properties.some(({ name }) => name === key);
  };
  return problems.find(({ path }) => !hasRow(path[0]));
}

function Problem({ problem, id }: { problem: SchemaProblem | undefined; id?: string }) {
  if (!problem) return null;
  const { path, message } = problem;
  const sentence = message.endsWith('.') ? message : `${path.length > 0 ? pathText(path) : 'This'} ${message}.`;
  return (
    <p class="field-problem" id={id}>
      {sentence}
    </p>
  );
}

function typeName(field: Field): string {
  if (field.kind === 'number') return field.integer ? 'integer' : 'number';
  if (field.kind === 'list') return `${field.item.kind === 'union' ? 'any' : typeName(field.item)}[]`;
  if (field.kind === 'json') return field.expects ?? 'JSON';
  return field.kind === 'choice' || field.kind === 'choices' || field.kind === 'union' ? '' : field.kind;
}

function Row(props: Props & { label: string; required: boolean; action?: ComponentChildren }) {
  const { field: declared, value, onChange, label, required, friendly } = props;
  const id = useId();
  const row = useRef<HTMLDivElement>(null);
  const [picked, pick] = useState(0);
  // A value that the control cannot show is edited as JSON, and stays so until the focus leaves it.
  const [editingJson, setEditingJson] = useState(false);
  const variants = declared.kind === 'union' ? declared.variants : [declared];
  const scores = variants.map((variant) => suitability(variant, value));
  const index = scores[picked] === Math.max(...scores) ? picked : scores.indexOf(Math.max(...scores));
  const variant = variants[index] ?? declared;
  const isNull = value === null && declared.nullable;
  const tooLong = Array.isArray(value) && value.length > MAX_LIST_ITEMS;
  const asJson = !isNull && (editingJson || tooLong || !fits(variant, value));
  const field = asJson ? ANY_JSON : variant;
  const problems =
    variants.length > 1 ? props.problems.filter((problem) => concerns(field, value, problem)) : props.problems;
  const problem = unplaced(field, value, problems) ?? (problems.length === 0 ? props.problems[0] : undefined);
  const description = declared.description ?? variant.description;
  const isGroup = field.kind === 'object' || field.kind === 'list';
  const tie = {
    id,
    'aria-describedby':
      [description && `${id}-about`, problem && `${id}-problem`].filter(Boolean).join(' ') || undefined,
    'aria-invalid': problem !== undefined,
    'aria-required': required || undefined,
  };
  const Label = isGroup || isNull || field.kind === 'choices' ? 'span' : 'label';
  const focusLater = (selector: string) =>
    requestAnimationFrame(() => [...(row.current?.querySelectorAll<HTMLElement>(selector) ?? [])].at(-1)?.focus());
  const focusInside = (scope: string) =>
    requestAnimationFrame(() =>
      row.current?.querySelector<HTMLElement>(`${scope} :is(input, select, textarea)`)?.focus(),
    );

  let body: ComponentChildren;
  if (isNull) body = null;
  else if (field.kind === 'object' && !isObject(value)) {
    const add = () => (onChange(startValue(field, true) ?? {}), focusInside(':scope > .field-group'));
    body = <AddButton label={`Add ${label}`} onClick={add} />;
  } else if (field.kind === 'object' && isObject(value)) {
    body = (
      <div class="fields field-group" role="group" aria-labelledby={`${id}-label`}>
        <Properties {...props} field={field} value={value} problems={problems} />
      </div>
    );
  } else if (field.kind === 'list') {
    const items: unknown[] = Array.isArray(value) ? value : [];
    const blank = field.item.kind === 'string' ? '' : unread('', 'Enter a value, or remove this item.');
    const add = () => {
      onChange([...items, startValue(field.item, true) ?? blank]);
      focusInside(':scope > .field-group > :last-child');
    };
    const remove = (at: number) => {
      onChange(items.length > 1 || required ? items.toSpliced(at, 1) : undefined);
      focusLater(':scope > .field-add');
    };
    body = (
      <>
        {items.length > 0 && (
          <div class="fields field-group" role="group" aria-labelledby={`${id}-label`}>
            {items.map((item, at) => (
              <Row
                key={at}
                field={{ ...field.item, description: at === 0 ? field.item.description : undefined }}
                label={`${label}[${at}]`}
                required
                friendly={friendly}
                value={item}
                problems={inside(problems, at)}
                onChange={(next) => onChange(items.with(at, next === undefined ? blank : next))}
                action={<IconButton icon="close" label={`Remove ${label}[${at}]`} onClick={() => remove(at)} />}
              />
            ))}
          </div>
        )}
        <AddButton label={`Add to ${label}`} onClick={add} />
      </>
    );
  } else if (asJson) {
    body = (
      <div onFocusIn={() => setEditingJson(true)} onFocusOut={() => setEditingJson(false)}>
        <TextControl field={field} value={value} onChange={onChange} tie={tie} />
      </div>
    );
  } else body = <Control field={field} value={value} onChange={onChange} tie={tie} />;

  return (
    <div class="field" ref={row}>
      <div class="field-head">
        <Label class="field-name" id={`${id}-label`} {...(Label === 'label' && { for: id })}>
          {clip(label, 200)}
        </Label>
        {required && !props.action && (
          <span class="field-required" title="Required" aria-hidden="true">
            *
          </span>
        )}
        {variants.length > 1 && !isNull && (
          <select
            class="field-variant"
            aria-label={`Type of ${label}`}
            value={index}
            onChange={({ currentTarget }) => {
              pick(Number(currentTarget.value));
              onChange(startValue(variants[Number(currentTarget.value)] ?? declared, required));
            }}
          >
            {variants.map((option, at) => (
              <option value={at}>{clip(variantName(option), 60)}</option>
            ))}
          </select>
        )}
        {!friendly && variants.length === 1 && <span class="field-type">{typeName(declared)}</span>}
        {declared.nullable && (
          <label class="field-null">
            <input
              type="checkbox"
              aria-label={`Send null as ${label}`}
              checked={isNull}
              onChange={() => onChange(isNull ? startValue({ ...variant, default: undefined }, required) : null)}
            />
            null
          </label>
        )}
        {props.action}
        {!required && field.kind === 'object' && isObject(value) && (
          <IconButton
            icon="close"
            label={`Remove ${label}`}
            onClick={() => (onChange(undefined), focusLater(':scope > .field-add'))}
          />
        )}
      </div>
      {description && (
        <p class="field-about" id={`${id}-about`}>
          {clip(description.trim(), 4000)}
        </p>
      )}
      {body}
      <Problem problem={problem} id={`${id}-problem`} />
    </div>
  );
}

/** A failed union reports on all of its variants; this keeps what is about the one on screen. */
function concerns(variant: Field, value: unknown, { path, message }: SchemaProblem): boolean {
  if (path.length === 0) return isUnread(value) || !/^must be \w+( or \w+)*, not /.test(message);
  if (variant.kind !== 'object' || !isObject(value)) return true;
  const property = variant.properties.find(({ name }) => name === path[0]);
  return (
    property !== undefined &&
    !(property.kind === 'choice' && valueAt(value, property.name) !== undefined && fits(property, value[property.name]))
  );
}

function variantName(variant: Field): string {
  if (variant.title) return variant.title;
  if (variant.kind !== 'object') return typeName(variant) || 'one of a list';
  const tag = variant.properties.find((property) => property.kind === 'choice' && property.options.length === 1);
  return (
    (tag?.kind === 'choice' && tag.options[0]?.label) || `{ ${variant.properties.map(({ name }) => name).join(', ')} }`
  );
}

function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <button type="button" class="secondary field-add" aria-label={label} onClick={onClick}>
      <Icon name="add" />
      Add
    </button>
  );
}

function Control({ field, ...props }: ControlProps & { field: Field }) {
  if (field.kind === 'choice') return <SelectControl options={field.options} {...props} />;
  if (field.kind === 'choices')
    return <ChoicesControl options={field.options} labelId={`${props.tie.id}-label`} {...props} />;
  if (field.kind !== 'boolean') return <TextControl field={field} {...props} />;
  // A checkbox has no way to say "not set".
  return <SelectControl options={BOOLEANS} {...props} />;
}

function Properties({
  field,
  value,
  problems,
  onChange,
  friendly,
}: Props & { field: Field & { kind: 'object' }; value: JsonObject }) {
  const known = new Set(field.properties.map(({ name }) => name));
  const extras = Object.keys(value)
    .filter((name) => !known.has(name))
    .map((name) => ({
      ...ANY_JSON,
      name,
      required: false,
      title: undefined,
      description: 'Not in the schema. Clear it to leave it out.',
    }));
  return (
    <>
      {[...field.properties, ...extras].map((property) => (
        <Row
          key={property.name}
          field={property}
          label={(friendly && property.title) || property.name}
          required={property.required}
          friendly={friendly}
          value={valueAt(value, property.name)}
          problems={inside(problems, property.name)}
          onChange={(next) => onChange(withProperty(value, property.name, next))}
        />
      ))}
    </>
  );
}
