import { setImmediate } from 'node:timers/promises';
import { pickBy } from 'es-toolkit';
import { Failure } from '../../shared/failure';
import { visible } from '../../shared/hidden-characters';
import type { ToolResult } from '../../shared/mcp';
import type { FilledSpec } from '../config/spec';
import type { ScanLimits } from '../launch/sources/scan';
import type { Launch } from '../launch/types';
import { denialIn, mayBeDenial } from './denials';
import { noteExposure } from './exposure';
import { mirrorHosts, withOwnCaches } from './packages';
import { canonical, isInAny, policyOf, searchPathOf } from './policy';
import { requireInstalled, requirePossible } from './support';
import { type Denial, type Job, JOB, type Policy, type Surroundings } from './types';
import { unconfinedCode } from './unconfined-code';

const MAX_DENIALS = 10;
const MAX_EXPLAINED = 3;
/** Of one text, which may be a result of many megabytes. */
const READ = { characters: 20_000, lines: 10, lineCharacters: 2000 };
const SYSTEM_FOLDERS = ['/usr/local/bin', '/usr/bin', '/bin'];
const LISTS = {
  allowWrite: '"sandbox.filesystem.allowWrite", with "." to keep the workspace writable',
  allowedDomains: '"sandbox.network.allowedDomains"',
};

/** One start of a sandboxed server: it wraps the build and the server, and keeps what they were refused. */
export class Confinement {
  private readonly helper = require.resolve('#sandbox-helper');
  private readonly policy: Policy;
  /** For the helper, which runs outside the sandbox, and so takes no program from where the server can write. */
  private readonly searchPath: string[];
  private readonly heard = new Map<string, { denial: Denial; at: number }>();
  private cwd = '/';

  /** Throws where the rules cannot be enforced. */
  constructor(
    spec: FilledSpec,
    private readonly around: Surroundings,
    limits: ScanLimits,
  ) {
    requirePossible(spec);
    this.policy = policyOf(spec, around, this.helper);
    this.policy.guarded.push(...unconfinedCode(around, this.policy.writable, limits));
    const { env } = around.ports;
    const unsafe = [...this.policy.writable, ...around.workspace().folders.map(canonical)];
    const isSafe = (folder: string) => !isInAny(canonical(folder), unsafe) || SYSTEM_FOLDERS.includes(folder);
    this.searchPath = (env.PATH ? searchPathOf(env) : SYSTEM_FOLDERS).filter(isSafe);
    requireInstalled(this.searchPath);
  }

  get denials(): Denial[] {
    return Array.from(this.heard.values(), ({ denial }) => denial);
  }

  /** The entry's variables reach only the server: NODE_OPTIONS or LD_PRELOAD would run code in the helper. */
  readonly wrap = async (launch: Launch, ending: AbortSignal): Promise<Launch> => {
    const { policy, around } = this;
    await noteExposure(around.log.server, policy, around.ports.storageDir, ending);
    const env = withOwnCaches(launch.env, policy);
    const allowedDomains = [...policy.allowedDomains, ...mirrorHosts(env)];
    const job: Job = { launch: { ...launch, env }, policy: { ...policy, allowedDomains } };
    this.cwd = launch.cwd;
    const kept = pickBy(around.ports.env, (_, name) => /^((https?|no)_proxy|HOME|TMPDIR)$/i.test(name));
    const own = { PATH: this.searchPath.join(':'), ELECTRON_RUN_AS_NODE: '1', [JOB]: JSON.stringify(job) };
    return { ...launch, command: process.execPath, args: [this.helper], env: { ...(kept as Launch['env']), ...own } };
  };

  /** Takes what the server has printed or answered. */
  hear(whole: string): void {
    const text = whole.slice(0, READ.characters);
    if (!mayBeDenial(text)) return;
    for (const line of text.split('\n').filter(mayBeDenial).slice(0, READ.lines)) {
      const denial = denialIn(line.slice(0, READ.lineCharacters), this.policy, this.cwd);
      if (denial) this.keep(denial);
    }
  }

  /** What was refused during a call, as warnings for its result. */
  async explainResult({ content, isError }: ToolResult, durationMs: number): Promise<string[]> {
    const since = performance.now() - durationMs - 1;
    // Many servers report a failure as an ordinary short answer. A long one is rather a file that mentions an error.
    for (const block of content.slice(0, READ.lines))
      if (block.type === 'text' && (isError || block.text.length < READ.lineCharacters)) this.hear(block.text);
    return (await this.denialsSince(since)).map(withRemedy);
  }

  /** Runs `work`. If it fails after a denial, its failure begins with that. */
  async explaining<T>(work: Promise<T>): Promise<T> {
    const since = performance.now();
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof Failure) || error.message.startsWith('The sandbox')) throw error;
      this.hear(error.message);
      const denials = await this.denialsSince(since);
      error.message = [...denials.map(withRemedy), error.message].join('\n');
      const canAllow = denials.some(({ allowance }) => allowance);
      throw canAllow ? Object.assign(error, { fixes: [{ kind: 'allowInSandbox' }, ...error.fixes] }) : error;
    }
  }

  private async denialsSince(time: number): Promise<Denial[]> {
    // stderr may be read just after the answer that it explains.
    await setImmediate();
    return [...this.heard.values()].flatMap(({ denial, at }) => (at >= time ? denial : [])).slice(-MAX_EXPLAINED);
  }

  private keep(found: Denial): void {
    const message = visible(this.around.secrets.mask(found.message));
    // What cannot be shown as it is cannot be agreed to.
    const denial = message === found.message ? found : { message };
    const isNew = !this.heard.delete(message);
    this.heard.set(message, { denial, at: performance.now() });
    const [oldest = ''] = this.heard.keys();
    if (this.heard.size > MAX_DENIALS) this.heard.delete(oldest);
    if (isNew) this.around.changed();
  }
}

function withRemedy({ message, allowance }: Denial): string {
  return allowance
    ? `${message} The user can allow it, by adding ${allowance.value} to ${LISTS[allowance.list]}.`
    : message;
}
