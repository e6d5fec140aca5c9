import { launchVersion } from '../../config/sameness';
import type { Expansion, FilledSpec } from '../../config/spec';
import { fileVersion } from '../../file-version';
import type { Sources } from '../../launch/sources';
import type { Launch } from '../../launch/types';
import type { Connection } from '../../mcp/connection';
import { DEFAULTS } from '../../mcp/limits';
import type { Attempt } from '../../mcp/types';
import type { Diagnosis, ServerContext } from '../types';
import { describeRoots, type Roots, rootsOf } from './roots';

// A transport is loaded on first use.
const loadHttp = () => import('../../mcp/http/connect');
const loadListener = () => import('../../mcp/http/listener');
const loadStdio = () => import('../../mcp/stdio/connect');

/** What a start would run or contact, found without doing either. */
export interface Plan {
  spec: FilledSpec;
  connect: (attempt: Attempt) => Promise<Connection>;
  /** Seconds. */
  startTimeout: number;
  roots: Roots;
  /** Its `launchVersion`. */
  version: string;
}

/** Fills in `diagnosis` on the way, also when it fails. */
export async function makePlan(
  expanded: Expansion,
  sources: Sources,
  context: ServerContext,
  diagnosis: Diagnosis,
): Promise<Plan> {
  const { spec } = expanded;
  const { target, headers, listensAt } = spec;
  const roots = rootsOf(spec, context.workspace());
  diagnosis.roots = describeRoots(roots, spec);
  if (target.kind === 'http') {
    const connect: Plan['connect'] = async (attempt) => (await loadHttp()).connect(target, headers, attempt);
    const startTimeout = spec.startTimeout ?? DEFAULTS.httpStartTimeout;
    return { spec, connect, startTimeout, roots, version: launchVersion(expanded) };
  }
  const { resolveLaunch } = await import('../../launch/resolve');
  const options = { ...context.workspace(), steps: diagnosis.steps, machine: await context.machine() };
  const launch = await resolveLaunch(spec, context.ports, options);
  const { env, ...shown } = launch;
  diagnosis.launch = { ...shown, variables: Object.keys(env).toSorted() };
  if (!listensAt) diagnosis.transport = 'stdio';
  const connect: Plan['connect'] = async (attempt) =>
    listensAt
      ? (await loadListener()).connect(launch, listensAt, headers, attempt)
      : (await loadStdio()).connect(launch, [...sources.snapshot.files.keys()], attempt);
  const startTimeout = spec.startTimeout ?? DEFAULTS.startTimeout;
  const version = launchVersion(expanded, shown, codeVersion(spec, launch, sources));
  return { spec, connect, startTimeout, roots, version };
}

/** Undefined where the command and its script are all there is. */
function codeVersion({ build }: FilledSpec, { command, script }: Launch, { snapshot }: Sources): string | undefined {
  const { files, digest } = snapshot;
  if (!build && [...files.keys()].every((file) => file === script)) return undefined;
  // With a build, the script is its output, which is written anew each time.
  const others = [command, script].filter((file) => file && !files.has(file) && !(build && file === script));
  return [digest, ...others.map(fileVersion)].join();
}
