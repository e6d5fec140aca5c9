// One long chat in which scripts, tasks, rules, queued messages and undo meet.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isEqual } from 'es-toolkit';
import { stateOf } from '../fixtures/changes';
import { calling, lastItem } from '../fixtures/chat';
import { scripting, turnsOf } from '../fixtures/pairs';
import { tempDir } from '../fixtures/ports';
import { startTaskServer } from '../fixtures/servers/tasks';
import { openWindow } from '../fixtures/window';
import { createRig, seeded } from './rig';
import { allowedArguments, answerTo, VERDICTS } from './user';

const TURNS = 200;
const MIN_TURNS = 30;

export async function soakTurns(seed, share) {
  const random = seeded(seed);
  const pick = (list) => list[random(list.length)];
  const rig = createRig();
  const folder = tempDir({ 'free/0': 'first', 'held/0': 'first' });
  const jobs = await startTaskServer('2026-07-28');
  const entries = [rig.server('a', { tools: ['alpha'] }), rig.server('b', { tools: ['beta'] }), { url: jobs.url }];
  const named = (suffix) => Object.fromEntries(entries.map((entry, index) => [`s${index}-${suffix}`, entry]));
  const window = await openWindow({ folder, user: named(0) });
  const tally = { scripts: 0, tasks: 0, 'calls under a rule': 0, denials: 0, 'queued messages': 0, undos: 0 };

  /** For each tool, the rule that the user may choose, and the calls that it is meant for. */
  const RULES = {
    alpha: {
      rule: { kind: 'folder', folder: join(folder, 'free') },
      fits: ({ path }) => dirname(path) === join(folder, 'free'),
    },
    beta: { rule: { kind: 'value', name: 'act', json: '"plain"' }, fits: ({ act }) => act === 'plain' },
    render: { rule: { kind: 'server' }, fits: () => true },
  };
  const ruled = new Set();
  const isCovered = ([tool, args]) => ruled.has(tool) && RULES[tool].fits(args);
  const asked = new Set();
  let toQueue;

  function answerCard({ item }) {
    if (item?.state?.phase !== 'approval') return;
    const { request } = item.state;
    asked.add(request.arguments.token);
    if (toQueue) {
      tally['queued messages']++;
      const text = toQueue;
      toQueue = undefined;
      void window.chat.send(text);
    }
    const rule = request.rules.find((offered) => isEqual(offered, RULES[request.tool].rule));
    const choosesRule = rule && request.arguments.verdict === 'allowed';
    if (choosesRule) ruled.add(request.tool);
    window.chat.answerApproval(item.id, choosesRule ? { allow: rule } : answerTo(request));
  }
  window.chat.onEvent(answerCard);

  const finishing = setInterval(() => {
    for (const task of jobs.begun.slice(tally.tasks)) {
      tally.tasks++;
      writeFileSync(task.arguments.path, task.arguments.token);
      task.finish('Rendered');
    }
  }, 20);

  const upheavals = [
    (round) => window.update({ user: named(round) }),
    () => pick(window.registry.servers).restart(),
    async () => {
      await window.reload();
      window.chat.onEvent(answerCard);
      // A rule for a server lasts until the window closes.
      ruled.delete('render');
    },
    async () => {
      for (const grant of (await window.grants()).list()) await (await window.grants()).revoke(grant);
      ruled.clear();
    },
  ];

  async function restore(turns, direction, expected) {
    const ask = async (conflicts) => assert.fail(`a conflict without an edit: ${JSON.stringify(conflicts)}`);
    await window.chat.changes.restore({ turns, direction, ask });
    assert.deepEqual(stateOf(folder), expected, `${direction} did not bring the files back`);
  }

  async function runTurn(round) {
    const tools = [
      ...Array.from({ length: 1 + random(5) }, () => pick(['alpha', 'beta'])),
      ...(random(3) ? [] : ['render']),
    ];
    const calls = tools.map((tool, index) => {
      const path = join(folder, pick(['free', 'held']), String(random(4)));
      return [tool, { token: `t${round}-${index}`, path, act: pick(['plain', 'other']), verdict: pick(VERDICTS) }];
    });
    const wasCovered = calls.map(isCovered);
    const before = stateOf(folder);
    const earlierTurns = turnsOf(window.chat).length;
    const isScript = random(2) === 0;
    if (isScript) tally.scripts++;
    toQueue = random(4) === 0 ? 'And be brief.' : undefined;
    const code = `await Promise.allSettled(${JSON.stringify(calls)}.map(([tool, args]) => tools[tool](args)))`;
    await window.ask(isScript ? scripting(code) : calling(...calls));
    assert.equal(lastItem(window.chat).text, 'Done');

    const ran = [...rig.calls().map(({ args }) => args), ...jobs.begun.map((task) => task.arguments)];
    for (const [index, call] of calls.entries()) {
      const [, args] = call;
      const wasAsked = asked.has(args.token);
      assert.ok(wasAsked || isCovered(call), `${args.token} was not asked about, and no rule covers it`);
      assert.ok(!(wasAsked && wasCovered[index]), `${args.token} was asked about despite a rule`);
      const due = wasAsked ? allowedArguments(args) : args;
      const got = ran.filter(({ token }) => token === args.token);
      assert.deepEqual(got, due ? [due] : [], `${args.token} did not run once, as the user decided`);
      if (!wasAsked) tally['calls under a rule']++;
      if (!due) tally.denials++;
    }

    const after = stateOf(folder);
    if (isEqual(before, after) || random(2)) return;
    const turns = turnsOf(window.chat).slice(earlierTurns);
    await restore(turns.toReversed(), 'undo', before);
    tally.undos++;
    if (random(2)) await restore(turns, 'redo', after);
  }

  const rounds = Math.max(MIN_TURNS, TURNS * share);
  const initial = stateOf(folder);
  try {
    for (let round = 1; round <= rounds; round++) {
      await runTurn(round);
      if (round % 3 === 0) await upheavals[(round / 3) % upheavals.length](round);
    }
    await restore(turnsOf(window.chat).toReversed(), 'undo', initial);
  } finally {
    clearInterval(finishing);
    await window.close();
    jobs.close();
  }
  assert.deepEqual(await rig.sweep(5000), [], 'processes left');
  for (const [what, times] of Object.entries(tally)) assert.ok(times > 0, `the run had no ${what}`);
  const counts = Object.entries(tally).map(([what, times]) => `${times} ${what}`);
  return `${rounds} turns with ${counts.join(', ')}: each call ran as the user decided, and undo brought every file back`;
}
