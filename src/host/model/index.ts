import type { Host } from '../host';

export function registerModel(_host: Host): void {}
