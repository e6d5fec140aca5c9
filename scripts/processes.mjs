import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';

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

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Each process is paused first, since one that runs could start another after the list was made. */
export function killTree(root) {
  const paused = new Set();
  for (let fresh = [root]; fresh.length > 0;) {
    for (const pid of fresh) {
      signal(pid, 'SIGSTOP');
      paused.add(pid);
    }
    fresh = descendants(root).flatMap(({ pid }) => (paused.has(pid) ? [] : pid));
  }
  for (const pid of paused) signal(pid, 'SIGKILL');
}

function workingFolderOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}

/** The processes that work in or below `folder`, which finds those whose parent is gone. Empty without /proc. */
export function workingIn(folder) {
  const pids = existsSync('/proc/self') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  return pids.filter((pid) => `${workingFolderOf(pid)}/`.startsWith(`${folder}/`));
}
