import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE } from '../../scripts/paths.mjs';

const WINDOWS = process.platform === 'win32';

/** The interpreter of a cached virtual environment that has this major version of the `mcp` package. */
export function pythonWithMcp(major = 1) {
  return pythonWith(`python-mcp-${major}`, `mcp==${major}.*`);
}

export function pythonWith(name, ...requirements) {
  const venv = join(CACHE, name);
  const python = join(venv, WINDOWS ? 'Scripts/python.exe' : 'bin/python');
  const complete = join(venv, 'complete');
  const wanted = requirements.join('\n');
  if (!existsSync(complete) || readFileSync(complete, 'utf8') !== wanted) {
    execFileSync(WINDOWS ? 'python' : 'python3', ['-m', 'venv', '--clear', venv], { stdio: 'inherit' });
    execFileSync(python, ['-m', 'pip', 'install', '--quiet', ...requirements], { stdio: 'inherit' });
    writeFileSync(complete, wanted);
  }
  return python;
}
