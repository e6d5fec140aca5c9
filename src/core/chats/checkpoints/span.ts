// The time between two checkpoints in which a chat's calls run. Calls that overlap share one.
import { dirname, join, relative, sep, basename } from 'node:path';
import { attempt, uniq } from 'es-toolkit';
import { count, fileSize, messageOf } from '../../../shared/text';
import { isInside } from '../../config/paths';
import { realPath } from '../../tools/paths';
import { Pace, statsAt } from './disk';
import { judge } from './doubts';
import { labelOf } from './labels';
import type { Lease, LeaseLine } from './lease';
import type { FileChange, Ledger } from './ledger';
import { MAX_FILE_BYTES, Objects } from './objects';
import { Comparison, versionOf } from './snapshot/compare';
import { FOLDER_LIMIT, NAMED_LIMIT, type Mirror } from './snapshot/mirror';
import { headOf, repositoryAround } from './snapshot/repositories';
import { TooLarge, type Limit } from './snapshot/scan';
import { loadTree, withoutEntries, type TreeNode } from './snapshot/tree';

const MAX_NOTED_PATHS = 20;
const UNCOVERED = {
  ignored: 'was deleted or moved, and has no copy since git ignores it',
  unread: `changed, and is unreadable or larger than ${fileSize(MAX_FILE_BYTES)}`,
};

interface Root {
  isNamed: boolean;
  tree: TreeNode | undefined;
}

function describeLimit({ files, bytes }: Limit): string {
  return `more than ${count(files, 'file')} or ${fileSize(bytes)}`;
}

/** The highest folder that writing to the path would have to create, or else the path. */
function firstMissing(path: string): string {
  const parent = dirname(path);
  return parent === path || attempt(() => !statsAt(parent))[1] !== true ? path : firstMissing(parent);
}

/** Where a call that names these paths could write: to a link or through it, and in new folders on the way. */
export function placesOf(paths: string[]): string[] {
  const places = paths.flatMap((path) => {
    const isLink = attempt(() => statsAt(path))[1]?.isSymbolicLink();
    const real = realPath(path);
    return [firstMissing(real), real, ...(isLink ? [join(realPath(dirname(path)), basename(path))] : [])];
  });
  return uniq(places).filter((place) => !place.split(sep).includes('.git'));
}

export class Span {
  readonly warnings: string[] = [];
  readonly lasting: string[] = [];
  /** The workspace's folders come first. */
  private readonly roots = new Map<string, Root>();
  private readonly repositories = new Set<string>();

  constructor(
    readonly lease: Lease,
    private readonly mirror: Mirror,
  ) {}

  /** Picks up where a killed process left off. */
  static async resume(lease: Lease, mirror: Mirror): Promise<Span> {
    const span = new Span(lease, mirror);
    const pace = new Pace();
    for (const line of lease.read()) {
      if (line.type !== 'root') continue;
      await span.guarded(line.path, line.isNamed, async () => {
        const tree = line.tree && (await loadTree(line.tree, new Objects(line.objects), pace));
        span.roots.set(line.path, { isNamed: line.isNamed, tree });
      });
    }
    return span;
  }

  async coverFolders(signal?: AbortSignal): Promise<void> {
    for (const folder of this.lease.holder.folders)
      await this.guarded(folder, false, async () =>
        this.add(folder, false, await this.mirror.scanFolder(folder, { signal })),
      );
  }

  async coverNamed(places: string[]): Promise<void> {
    for (const place of places)
      if (!this.roots.has(place) && !this.isInFolders(place))
        await this.guarded(place, true, async () => this.add(place, true, await this.mirror.scanNamed(place)));
  }

  /** Takes the checkpoint after the calls, and records what they changed. Resolves with whether that was any file. */
  async close(ledger: Ledger, wasKilled = false): Promise<boolean> {
    const { lease, mirror } = this;
    const { turn, folders, isLate } = lease.holder;
    const lines = lease.read();
    // The user stopped the call before it was sent.
    if (!isLate && !lines.some(({ type }) => type === 'call')) return false;
    const comparison = new Comparison();
    for (const [path, { isNamed, tree: since }] of this.roots) {
      await this.guarded(path, isNamed, async () => {
        const { tree } = await (isNamed ? mirror.scanNamed(path, since) : mirror.scanFolder(path, { since }));
        comparison.add(path, since, tree);
      });
    }
    // Read again, since others can have added to it during the scans.
    const doubtOf = judge({
      lines: lease.read(),
      comparison,
      isLate,
      killedAt: wasKilled ? lease.lastAlive : undefined,
    });
    const files: FileChange[] = [];
    const pace = new Pace();
    for (const [path, { before, after }] of comparison.differences) {
      if (pace.isDue) await pace.rest();
      const change = { path, before: versionOf(before), after: versionOf(after), doubt: doubtOf(path) };
      // A copy that could not be made shows when it is needed, and must not cost the other files theirs.
      for (const hash of [change.before?.hash, change.after?.hash])
        if (hash) attempt(() => ledger.objects.put(mirror.objects.get(hash)));
      files.push(change);
    }
    const gaps = comparison.uncovered.map(([path, why]) => `${labelOf(path, folders)} ${UNCOVERED[why]}.`);
    const more = gaps.splice(MAX_NOTED_PATHS).length;
    const warnings = [...this.warnings, ...gaps, ...(more > 0 ? [`So it is with ${count(more, 'more path')}.`] : [])];
    const lasting = [...this.lasting, ...lastingEffects(lines, folders, files.length > 0)];
    if (files.length + warnings.length + lasting.length > 0)
      ledger.append({ type: 'changes', id: lease.id, turn, files, warnings, lasting });
    return files.length > 0;
  }

  private add(path: string, isNamed: boolean, { tree, repositories }: { tree?: TreeNode; repositories: string[] }) {
    const objects = this.mirror.objects.folder;
    this.lease.add({ type: 'root', path, isNamed, objects, tree: tree && withoutEntries(tree) });
    this.roots.set(path, { isNamed, tree });
    for (const repository of [...repositories, repositoryAround(path)]) {
      if (repository === undefined || this.repositories.has(repository)) continue;
      this.repositories.add(repository);
      this.lease.add({ type: 'repository', path: repository, head: headOf(repository) });
    }
  }

  /** Whether the checkpoint of a workspace folder holds the path. */
  private isInFolders(path: string): boolean {
    return this.lease.holder.folders.some((folder) => {
      let node = isInside(path, folder) ? this.roots.get(folder)?.tree : undefined;
      for (const name of relative(folder, path).split(sep).filter(Boolean)) node = node?.entries?.get(name);
      return node !== undefined && node.kind !== 'ignored';
    });
  }

  /** One path that cannot be covered leaves the others covered. */
  private async guarded(path: string, isNamed: boolean, work: () => Promise<void>): Promise<void> {
    const label = labelOf(path, this.lease.holder.folders);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof TooLarge))
        (isNamed ? this.lasting : this.warnings).push(`No checkpoint could be made of ${label}: ${messageOf(error)}`);
      else if (isNamed) this.lasting.push(`Changes in ${label}, which holds ${describeLimit(NAMED_LIMIT)}.`);
      else
        this.warnings.push(
          `${label} is too large for checkpoints: it holds ${describeLimit(FOLDER_LIMIT)}. Only the files that calls ` +
            'name can be undone. Open a smaller folder, or add to its .gitignore.',
        );
    }
  }
}

function lastingEffects(lines: LeaseLine[], folders: string[], changedFiles: boolean): string[] {
  return lines.flatMap((line) => {
    if (line.type === 'repository' && line.head !== headOf(line.path))
      return `A commit, checkout or reset in the git repository ${labelOf(line.path, folders)}.`;
    if (line.type !== 'call' || (changedFiles && !line.reachesOut)) return [];
    return `Whatever ${line.label} did outside these files.`;
  });
}
