import { messageOf } from '../../shared/text';
import { programKey } from '../config/sameness';
import type { OwnSandbox, ServerSpec } from '../config/spec';
import type { Ports } from '../ports';
import { Records } from '../records';

type Stored = OwnSandbox & { program: string };

/** By server id, what the user chose for entries that are not ours to edit. */
export class SandboxChoices {
  private readonly records: Records<Stored>;

  constructor(private readonly ports: Ports) {
    this.records = new Records(ports.storageDir, 'sandboxed', { keepsRefused: true });
  }

  /** The sandbox stays with the server, while what was allowed stays with its program. */
  applyTo(spec: ServerSpec, id: string): ServerSpec {
    const stored = this.records.get(id);
    if (!stored) return spec;
    const { program, ...own } = stored;
    return { ...spec, ownSandbox: program === programKey(spec) ? own : { isOn: own.isOn } };
  }

  async set(id: string, spec: ServerSpec, own: OwnSandbox | undefined): Promise<void> {
    try {
      await (own ? this.records.set(id, { ...own, program: programKey(spec) }) : this.records.delete(id));
    } catch (error) {
      this.ports.log.write('warn', `The choice of a sandbox holds only until the window closes: ${messageOf(error)}`);
    }
  }
}
