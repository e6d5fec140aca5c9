import { createContext, Script } from 'node:vm';
import type { SchemaProblem } from '../../shared/calls';
import type { JsonObject } from '../../shared/json';
import { compileSchema } from '../../shared/validate';

const TIME_LIMIT_MS = 250;
const CAN_RUN_AWAY = /"(pattern|patternProperties|uniqueItems|\$\w*[rR]ef)":/;

type Check = (value: unknown) => SchemaProblem[];

const checks = new WeakMap<JsonObject, Check>();
const runJob = new Script('job()');
let context: { job?: () => SchemaProblem[] } | undefined;

/** A script's timeout is the one thing that interrupts a regular expression on this thread. */
function withTimeLimit(check: Check): Check {
  return (value) => {
    context ??= createContext();
    context.job = () => check(value);
    try {
      return runJob.runInContext(context, { timeout: TIME_LIMIT_MS }) as SchemaProblem[];
    } finally {
      context.job = undefined;
    }
  };
}

/** The value's problems, or undefined when the schema is broken or too slow to tell. */
export function check(schema: JsonObject, value: unknown): SchemaProblem[] | undefined {
  try {
    let run = checks.get(schema);
    if (!run) {
      run = compileSchema(schema);
      if (CAN_RUN_AWAY.test(JSON.stringify(schema))) run = withTimeLimit(run);
      checks.set(schema, run);
    }
    return run(value);
  } catch {
    return undefined;
  }
}
