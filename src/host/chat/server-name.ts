import type { Host } from '../host';

/** A card keeps the name that its server had at the time. */
export function nameNow({ registry }: Host, name: string): string {
  return (registry.get(name) ?? registry.servers.find(({ firstName }) => firstName === name))?.spec.name ?? name;
}
