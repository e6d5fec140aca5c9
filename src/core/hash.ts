import { createHash } from 'node:crypto';
import { sortingKeys } from '../shared/json';

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, sortingKeys, indent);
}

export function hashOf(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}
