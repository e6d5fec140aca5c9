type Attributes = Record<string, string | number | undefined>;

interface Span {
  traceparent: string;
  set(attributes: Attributes): void;
  fail(errorType: string): void;
}

export interface Tracer {
  span<T>(
    name: string,
    kind: 'client' | 'internal',
    attributes: Attributes,
    run: (span: Span) => Promise<T>,
  ): Promise<T>;
  /** Sends what is left. */
  shutdown(): Promise<void>;
}
