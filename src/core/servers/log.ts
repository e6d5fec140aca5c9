import { Failure } from '../../shared/failure';
import { clip, messageOf } from '../../shared/text';
import { mask } from '../config/mask';
import type { LogLevel, Ports } from '../ports';
import { LIMITS } from './limits';

/** What a line costs beyond its text, so that a flood of empty lines is bounded too. */
const LINE_COST = 100;

/** One server's log, and the keeper of the credentials to mask in anything that comes from that server. */
export class ServerLog {
  private secrets: string[] = [];
  private budget = 0;
  private refillAt = 0;

  constructor(
    private readonly sink: Ports['log'],
    readonly server: string,
  ) {}

  get isDebug(): boolean {
    return this.sink.isDebug();
  }

  hide(secrets: (string | undefined)[]): void {
    this.secrets = [...new Set([...this.secrets, ...secrets.filter((secret): secret is string => !!secret)])];
  }

  mask(text: string): string {
    return this.secrets.length > 0 ? mask(text, this.secrets) : text;
  }

  /** Masks every string in a JSON value. */
  maskAll<T>(value: T): T {
    return maskJson(value, this.secrets);
  }

  /** As `maskAll`, for content: a password that could be an ordinary word is not worth garbling a document. */
  redact<T>(value: T): T {
    return maskJson(
      value,
      this.secrets.filter((secret) => secret.length >= (/^[a-z]+$/i.test(secret) ? 16 : 8)),
    );
  }

  /** Any error as a Failure that is safe to show. A Failure keeps its class. */
  failure(error: unknown): Failure {
    const failure = error instanceof Failure ? error : new Failure(messageOf(error));
    failure.message = clip(this.mask(failure.message), LIMITS.logLineChars);
    failure.stack = failure.message;
    return failure;
  }

  write(level: LogLevel, text: string): void {
    if (level === 'debug' && !this.isDebug) return;
    this.sink.write(level, clip(this.mask(text), LIMITS.logLineChars), this.server);
  }

  /** Writes text whose amount the server decides. */
  relay(level: LogLevel, text: string): void {
    if (level === 'debug' && !this.isDebug) return;
    if (Date.now() >= this.refillAt) {
      this.refillAt = Date.now() + 60_000;
      this.budget = LIMITS.logCharsPerMinute;
    }
    if (this.budget <= 0) return;
    this.budget -= LINE_COST + Math.min(text.length, LIMITS.logLineChars);
    this.write(level, text);
    if (this.budget <= 0) this.write('warn', 'Too much output: the rest of this minute is left out of the log.');
  }
}

/** Gives back the same object where nothing matched. */
function maskJson<T>(value: T, secrets: string[]): T {
  if (secrets.length === 0) return value;
  if (typeof value === 'string') return mask(value, secrets) as T;
  if (typeof value !== 'object' || value === null) return value;
  const before = Object.entries<unknown>(value as Record<string, unknown>);
  const isList = Array.isArray(value);
  const after = before.map(([key, item]) => [isList ? key : mask(key, secrets), maskJson(item, secrets)] as const);
  if (after.every(([key, item], i) => key === before[i]?.[0] && item === before[i][1])) return value;
  return (isList ? after.map(([, item]) => item) : Object.fromEntries(after)) as T;
}
