// Random days of work on the real core, judged by the servers' own journals.
// SESSION_RUNS=500 runs that many, and SESSION_SEED picks others.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { itemsOf } from '../../fixtures/chat';
import { openWindow } from '../../fixtures/window';
import { betweenTurns } from './actions';
import { Expected } from './expected';
import { turn } from './turn';

const byText = (calls) =>
  calls.map((call) => `${call.arguments.text}: ${call.name}`).toSorted((a, b) => a.localeCompare(b));

/** Each call that a journal holds, with the process that got it. */
function processesOf({ process }) {
  let pid;
  return new Map(
    process.seen().entries.flatMap((entry) => {
      pid = entry.pid ?? pid;
      return entry.method === 'tools/call' ? [[entry.params.arguments.text, pid]] : [];
    }),
  );
}

/** A chat is told exactly when its call is the first of its own to reach another process than before. */
function assertToldOfRestarts({ servers }, { chat }) {
  const results = itemsOf(chat, 'call').filter(({ state }) => state.outcome.status === 'ok');
  const cards = new Map(results.map((card) => [JSON.parse(card.arguments).text, card]));
  for (const server of servers) {
    let last;
    for (const [text, pid] of [...processesOf(server)].filter(([one]) => cards.has(one))) {
      const isTold = cards.get(text).state.outcome.warnings.some((warning) => warning.includes('restarted'));
      assert.equal(isTold, last !== undefined && last !== pid, text);
      last = pid;
    }
  }
}

/** Checks after each command what must hold at all times. */
const checked = (command) => ({
  ...command,
  async run(expected, window) {
    const barred = expected.servers.filter((server) => !server.mayRun);
    const starts = barred.map(({ process }) => process.seen().pids.length);
    await command.run(expected, window);
    for (const [index, server] of barred.entries())
      if (!server.mayRun) assert.equal(server.process.seen().pids.length, starts[index], `${server.name} started`);
    for (const { process, calls } of expected.servers) assert.deepEqual(byText(process.seen().calls), byText(calls));
    assertToldOfRestarts(expected, window);
    assert.doesNotMatch(window.model.requests.at(-1)?.raw ?? '', /TOKEN-of/);
  },
});

describe('whatever the user does', function () {
  this.timeout(0);

  it('exactly the calls that they allowed reach the servers, as shown, and nothing starts that they ruled out', async () => {
    const commands = fc.oneof({ arbitrary: turn, weight: 1 }, { arbitrary: fc.oneof(...betweenTurns), weight: 2 });
    let sent = 0;
    await fc.assert(
      fc.asyncProperty(fc.commands([commands.map(checked)], { maxCommands: 40, size: 'max' }), async (sequence) => {
        const model = new Expected();
        const real = await openWindow(model.settings);
        try {
          await fc.asyncModelRun(() => ({ model, real }), sequence);
        } finally {
          await real.close();
        }
        sent += model.servers.flatMap(({ calls }) => calls).length;
      }),
      {
        seed: Number(process.env.SESSION_SEED ?? 11),
        numRuns: Number(process.env.SESSION_RUNS ?? 20),
        endOnFailure: true,
      },
    );
    assert.ok(sent > 20, `only ${sent} calls were sent`);
  });
});
