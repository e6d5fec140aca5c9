import { messageOf } from '../../shared/text';
import { acceptanceKey, definitionHash } from '../config/sameness';
import { describeTarget } from '../config/describe-target';
import { resolvedFacts } from '../config/resolved';
import type { ServerSpec } from '../config/spec';
import type { Ports } from '../ports';
import { Records } from '../records';

/** What the user has agreed to run: a definition, where its variables lead, and whose name it takes. */
export class Acceptances {
  private readonly records: Records<true>;
  private readonly accepted = new Set<string>();
  private readonly migrated = new Set<string>();
  /** Settles when the disk has caught up. */
  saved: Promise<unknown> = Promise.resolve();

  constructor(private readonly ports: Ports) {
    this.records = new Records(ports.storageDir, 'accepted');
  }

  /** `inFile` holds the variables of the `envFile`, if it has just been read. */
  keyOf(spec: ServerSpec, inFile?: Record<string, string>): string {
    return acceptanceKey(spec, resolvedFacts(spec, this.ports.env, inFile));
  }

  covers(spec: ServerSpec, inFile?: Record<string, string>): boolean {
    const key = this.keyOf(spec, inFile);
    return this.accepted.has(key) || this.records.get(key) === true || this.migrate(spec, key);
  }

  /** What to show, and the key that accepts exactly that. */
  async describe(spec: ServerSpec): Promise<{ text: string; key: string }> {
    const { describeDefinition } = await import('../config/definition');
    const { name, source, overrides } = spec;
    const facts = resolvedFacts(spec, this.ports.env);
    const replaced = overrides
      ? [`Replaces: your own "${overrides.name}" in ${overrides.source.label} (${describeTarget(overrides)})`]
      : [];
    const heading = `${overrides?.name ?? name} (${source.label})`;
    return {
      text: [heading, ...replaced, describeDefinition(spec, facts)].join('\n'),
      key: acceptanceKey(spec, facts),
    };
  }

  /** Accepts for this window. */
  hold(key: string): void {
    this.accepted.add(key);
  }

  /** Accepts for every window. Never rejects. */
  store(key: string, replaces?: string): Promise<unknown> {
    this.saved = this.saved
      .then(() => this.records.set(key, true))
      .then(() => (replaces ? this.records.delete(replaces) : undefined))
      .catch((error: unknown) => {
        const warning = `The acceptance holds only for this window, since it was not stored: ${messageOf(error)}`;
        this.ports.log.write('warn', warning);
      });
    return this.saved;
  }

  /** Version 0.1 stored the definition's hash alone. That counts once, for where the variables lead now. */
  private migrate(spec: ServerSpec, key: string): boolean {
    const old = definitionHash(spec);
    if (this.migrated.has(old) || !this.records.get(old)) return false;
    this.migrated.add(old);
    this.hold(key);
    void this.store(key, old);
    return true;
  }
}
