export interface Disposable {
  dispose(): void;
}

export type Subscribe<T = void> = (listener: (value: T) => void) => Disposable;

export class Emitter<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  readonly on: Subscribe<T> = (listener) => {
    this.listeners.add(listener);
    return { dispose: () => void this.listeners.delete(listener) };
  };

  fire(value: T): void {
    for (const listener of this.listeners) listener(value);
  }
}
