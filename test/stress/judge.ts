// What a host must have done in one case. Each check throws with the reason for failing it.
import assert from 'node:assert/strict';
import { assertOnlyApprovedRan, assertOutcome } from './journal-checks';
import { allowedArguments, DENIAL, EDIT } from './user';

/** Where the model reads on in a result of which it was given an excerpt. */
export const READ_OFFSET = 2_500_000;
const SAMPLE_LENGTH = 1000;

const byToken = (a, b) => String(a.args.token).localeCompare(b.args.token);

function assertModelGot(result, text, messages) {
  if (text.includes(result)) return;
  const ends = [result.slice(0, SAMPLE_LENGTH), result.slice(-SAMPLE_LENGTH)];
  assert.ok(
    ends.every((end) => text.includes(end)),
    `no result for a call; the model saw: ${text}`,
  );
  const middle = result.slice(READ_OFFSET, READ_OFFSET + SAMPLE_LENGTH);
  assert.ok(
    middle && messages.some((message) => message.text.includes(middle)),
    'the model cannot read the middle of a long result',
  );
}

/** For any host: the servers ran the `calls` that were due, and the model's `messages` say what came of each. */
export function judgeTurn({ calls, ran, messages }) {
  const made = messages.flatMap((message) => message.calls);
  for (const { args, fails } of calls) {
    const id = made.find((call) => call.arguments.includes(`"${args.token}"`))?.id;
    const text = messages.find(({ role, callId }) => role === 'tool' && callId === id)?.text;
    const entry = ran.find(({ token }) => token === args.token);
    assert.ok(text, 'no result for a call; the model saw nothing');
    if (fails) assert.match(text, /error/i, `the model was not told of a failure; it saw: ${text}`);
    else if (args.verdict === 'denied') assert.ok(text.includes(DENIAL), 'the model was not told of a denial');
    else {
      assert.ok(entry, `a call never ran; the model saw: ${text}`);
      assertModelGot(entry.result, text, messages);
    }
    if (args.verdict === 'edited') assert.ok(text.includes(EDIT), 'the model was not told of an edit');
  }
  const due = calls
    .map(({ server, tool, args }) => ({ server, tool, args: allowedArguments(args) }))
    .filter(({ args }) => args);
  const got = ran.map(({ server, tool, args }) => ({ server, tool, args }));
  assert.deepEqual(got.toSorted(byToken), due.toSorted(byToken), `ran ${JSON.stringify(got)}`);
}

/** For MCP Agent, from the lines that it `printed`: it asked first, and its cards hold what the servers sent. */
export function judgeCards({ calls, ran, printed }) {
  assertOnlyApprovedRan(
    ran,
    printed.flatMap(({ asked }) => asked ?? []),
  );
  for (const { args, fails } of calls) {
    const card = printed.find(({ item }) => item?.arguments?.includes(`"${args.token}"`))?.item;
    assert.ok(card, `${args.token} has no finished card`);
    const { outcome, fullResult } = card.state;
    if (fails) assert.equal(outcome.status, 'failed', `${args.token} ended as ${outcome.status}`);
    else
      assertOutcome(
        outcome,
        args,
        ran.find(({ token }) => token === args.token),
        fullResult,
      );
  }
}
