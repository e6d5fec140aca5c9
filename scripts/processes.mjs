import { execFileSync } from 'node:child_process';

/** Every live process below `root`, as `{ pid, command }`. POSIX only, like code-server. */
export function descendants(root) {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'));
  const below = (parent) =>
    rows
      .filter(([, ppid]) => Number(ppid) === parent)
      .flatMap(([pid, , , ...command]) => [{ pid: Number(pid), command: command.join(' ') }, ...below(Number(pid))]);
  return below(root);
}

export function killTree(root) {
  for (const { pid } of [{ pid: root }, ...descendants(root)]) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}
