import type { Host } from '../host';

export function registerSetup(_host: Host): void {}
