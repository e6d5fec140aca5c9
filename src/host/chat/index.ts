import type { Host } from '../host';

export function registerChat(_host: Host): void {}
