import { createHash } from 'node:crypto';
import { isObject } from '../shared/json';

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown, indent?: number): string {
  const sortKeys = (_: string, item: unknown) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => (a < b ? -1 : 1))) : item;
  return JSON.stringify(value, sortKeys, indent);
}

export function hashOf(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}
