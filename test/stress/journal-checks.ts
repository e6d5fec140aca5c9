// Compares what the product says with what the servers wrote down.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resultText } from '../../src/shared/results';
import { repeated } from './rig';
import { allowedArguments, DENIAL } from './user';

/** Each call that `ran` did so once, on the server and with the arguments that the user allowed when `asked`. */
export function assertOnlyApprovedRan(ran, asked) {
  assert.deepEqual(repeated(ran.map(({ token }) => token)), [], 'calls that ran twice');
  const requests = new Map(asked.map((request) => [request.arguments.token, request]));
  for (const { server, tool, token, args } of ran) {
    const request = requests.get(token);
    assert.ok(request, `${token} ran unasked`);
    assert.deepEqual(
      [server, tool, args],
      [request.server, request.tool, allowedArguments(request.arguments)],
      `${token} did not run as approved`,
    );
  }
}

/** The outcome of a call that nothing disturbed. `entry` is its line in the journal, and `file` its stored result. */
export function assertOutcome(outcome, args, entry, file?) {
  const { token, verdict } = args;
  assert.equal(outcome.status, verdict === 'denied' ? 'denied' : 'ok', `${token} ended as ${outcome.status}`);
  if (verdict === 'denied') {
    assert.ok(outcome.message.includes(DENIAL), `${token} lost the reason for its denial`);
    return;
  }
  assert.deepEqual(entry?.args, allowedArguments(args), `${token} did not reach its server as it was meant`);
  const kept = file ? readFileSync(file, 'utf8') : resultText(outcome.result);
  assert.ok(kept === entry.result, `the result kept for ${token} is not what its server sent`);
}
