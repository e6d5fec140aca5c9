// What an entry leaves to its variables and its `envFile`, and the user must still see before accepting it.
import { isCredential, looksLikeCredential, mapCredentials } from './secrets/credentials';
import { describeTarget } from './describe-target';
import { envFileOf, lookUp, peekEnvFile } from './environment';
import { HIDDEN } from './secrets/mask';
import { placeVariable, withPlaces } from './paths';
import type { ServerSpec } from './spec';
import { splitUrl } from './entry/url';
import { mapStrings, replaceVariables, variablesIn } from './variables';
import { visible } from '../../shared/hidden-characters';

/** Variables whose value decides which code runs. */
const LOADS_CODE =
  /^(PATH|NODE_(OPTIONS|PATH)|PYTHON(PATH|HOME|STARTUP|_BIN)|(LD|DYLD|NPM_CONFIG|UV|PIP)_\w+|BASH_ENV|(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS|CLASSPATH|RUBYOPT|PERL5OPT|DOTNET_STARTUP_HOOKS|GOFLAGS|DOCKER_HOST)$/i;

function originOf(url: string): string | undefined {
  const { scheme, rest } = splitUrl(url.trim());
  return scheme ? (scheme + rest.split(/[/?#\\]/, 1).join()).toLowerCase() : undefined;
}

/** The part of a variable's value that says where data goes or which code runs. */
function describeVariable({ target }: ServerSpec, name: string, value: string): string {
  const shown = LOADS_CODE.test(name)
    ? mapCredentials({ target, env: { [name]: value }, headers: {} }, () => HIDDEN).env[name]
    : (originOf(value) ?? (/(^|_)HOST(NAME)?$/i.test(name) ? value : undefined));
  return shown ? `${name}=${shown}` : name;
}

/**
 * One fact a line, none of which changes when a secret is rotated. `inFile` holds the variables of the `envFile`, if
 * it has just been read.
 */
export function resolvedFacts(spec: ServerSpec, env: NodeJS.ProcessEnv, inFile?: Record<string, string>): string[] {
  const { target, folder, cwd, interpreter, envFile } = spec;
  if (!envFile && variablesIn(spec).length === 0) return [];
  const file = inFile ?? peekEnvFile(envFileOf(spec, env));
  const fill = (text: string, own: ServerSpec['env'], outer = env): string =>
    replaceVariables(text, (variable) => {
      const value = placeVariable(variable, folder) ?? lookUp(variable, own, outer, (rest) => fill(rest, own, outer));
      return value && (isCredential(variable.name, value) || looksLikeCredential(value)) ? undefined : value;
    });
  const own = { ...file, ...mapStrings(spec.env, (text) => fill(text, file)) };
  const ifFilled = (label: string, written: string | undefined, filled = written && fill(written, own)) =>
    written && filled !== withPlaces(written, folder) ? [`${label}: ${filled}`] : [];
  const targetWith = (change: (text: string) => string) =>
    describeTarget({ ...spec, target: mapStrings(target, change) });
  const program = targetWith((text) => withPlaces(text, folder));

  const fromFile = Object.entries(file).map(([name, value]) => describeVariable(spec, name, value));
  // The editor's own PATH and the like differ from window to window, and are the user's.
  const throughFile = Object.entries(spec.env).flatMap(([name, value]) => {
    const filled = value && fill(value, file, {});
    return filled && filled !== fill(value, {}, {}) ? describeVariable(spec, name, filled) : [];
  });
  const filledProgram = targetWith((text) => fill(text, own));
  const destination =
    target.kind === 'http'
      ? ifFilled('Which is at', originOf(target.url) ?? target.url, originOf(fill(target.url, own)) ?? target.url)
      : ifFilled('Which is', program, filledProgram);
  return [
    ...destination,
    ...ifFilled('Its build is', spec.build),
    ...ifFilled('Its debugger is', spec.debugger?.debugpyPath),
    ...Object.entries(spec.sandbox?.filesystem ?? {}).flatMap(([list, paths]) =>
      ifFilled(`Its ${list} is`, paths.join(', ')),
    ),
    ...ifFilled('Its folder is', cwd),
    ...ifFilled('Its interpreter is', interpreter),
    ...(envFile ? [`Set by ${envFile}: ${[...fromFile, ...throughFile].toSorted().join(', ') || 'nothing'}`] : []),
  ].map(visible);
}
