import { formOf, type Field, type Property } from '../../shared/form';
import { dotted } from '../../shared/looks';
import type { Tool } from '../../shared/mcp';
import { oneLine } from '../../shared/text';

function typeOf(field: Field): string {
  switch (field.kind) {
    case 'number':
      return field.integer ? 'integer' : 'number';
    case 'choice':
      return field.options.map(({ label }) => label).join(' | ');
    case 'choices':
      return `list of ${typeOf({ ...field, kind: 'choice' })}`;
    case 'list':
      return `list of ${typeOf(field.item)}`;
    case 'union':
      return [...new Set(field.variants.map(typeOf))].join(' | ');
    case 'json':
      return field.expects ?? 'any';
    default:
      return field.kind;
  }
}

/** Such as "integer, optional, default 5 · How many days to cover". */
export function describeParameter(property: Property): string {
  const preset = property.default ?? undefined;
  const facts = [
    oneLine(typeOf(property), 80),
    property.required ? 'required' : 'optional',
    preset !== undefined && `default ${oneLine(JSON.stringify(preset), 40)}`,
  ];
  return dotted(facts.filter(Boolean).join(', '), oneLine(property.description ?? '', 400));
}

export function parametersOf({ inputSchema }: Tool): Property[] {
  const form = formOf(inputSchema);
  return form.kind === 'object' ? form.properties : [];
}
