import { mapValues, maxBy, mean, minBy, pick } from 'es-toolkit';
import { OURS, PEERS } from '../contenders/workers.mjs';
import { atMost, beats, cells, format, row, within } from '../table.mjs';
import { leastSeconds } from '../tasks/meter.mjs';
import { NO_SCRIPTS, runTasks } from '../tasks/run.mjs';
import { TASKS } from '../tasks/tasks.mjs';

const MEASURES = [
  { key: 'billed', what: 'billed input', unit: 'tokens', floor: 1 / 1.4, worstFloor: 3.5 },
  { key: 'seconds', what: 'time', unit: 's', floor: 1 / 1.3, worstFloor: 1.7 },
];

const geometricMean = (values) => Math.exp(mean(values.map(Math.log)));

/** Every cost of every setup. */
function matrix(costs, names) {
  const cell = ({ requests, billed, output, seconds }) => [requests, billed, output, seconds].map(format).join(' / ');
  return [
    cells(['Requests / billed input / output / seconds', ...names]),
    `|---${'|--:'.repeat(names.length)}|`,
    ...Object.entries(costs).map(([label, each]) => cells([label, ...each.map(cell)])),
  ].join('\n');
}

function* comparisons(costs, names, { key, what, unit, floor, worstFloor }) {
  const setupsOf = (peer) => Object.keys(costs).filter((label) => label.startsWith(peer));
  const bestOf = (labels, figures) => {
    const label = minBy(labels, (one) => figures[one]);
    return [label, figures[label]];
  };
  const means = mapValues(costs, (each) => geometricMean(each.map((cost) => cost[key])));
  const bestSetups = (peers) => Object.fromEntries(peers.map((peer) => bestOf(setupsOf(peer), means)));
  const work = `Whole tasks, ${what}`;
  const against = (title, others, marks, ours = means[OURS]) =>
    row(`${work}: ${title}`, unit, { ...others, [OURS]: ours }, beats(marks));
  yield against("each peer's best setup", bestSetups(PEERS), { goal: 2, floor });
  yield against('the best setups without hosted tools', bestSetups(['AI SDK', 'LangChain']), { floor: 1 });
  yield against('peers without search or code', pick(means, PEERS), { floor: 1.5 });
  yield against('ours without scripts', bestSetups(PEERS), {}, means[NO_SCRIPTS]);

  const byTask = names.map((name, index) => {
    const figures = mapValues(costs, (each) => each[index][key]);
    const [label, figure] = bestOf(PEERS.flatMap(setupsOf), figures);
    return { name, lag: figures[OURS] / figure, figures: { [OURS]: figures[OURS], [label]: figure } };
  });
  const { name, figures } = maxBy(byTask, ({ lag }) => lag);
  const marks = { goal: 1 / 1.1, floor: 1 / worstFloor };
  yield row(`${work}: our worst task (${name}), and the best setup for it`, unit, figures, beats(marks));
}

export async function* wholeTasks({ data }) {
  const costs = await runTasks(data);
  const names = TASKS.map(({ name, hasCatalog }) => (hasCatalog && !data ? `${name}, generated` : name));
  yield { table: matrix(costs, names) };
  for (const measure of MEASURES) yield* comparisons(costs, names, measure);

  const shortest = names.map((_, index) => Math.min(...Object.values(costs).map((each) => leastSeconds(each[index]))));
  const times = {
    [OURS]: geometricMean(costs[OURS].map(({ seconds }) => seconds)),
    'no input': geometricMean(shortest),
  };
  const bound = 'Whole tasks, time: the shortest plan of any setup, with no input, client or server';
  yield row(bound, 's', times, within({ floor: 1.5 }, 'no input'));

  const { billed, billedIfKept } = maxBy(costs[OURS], (cost) => cost.billed / cost.billedIfKept);
  const kept = { [OURS]: billed, 'every prefix cached': billedIfKept };
  const marks = { goal: 1.05, floor: 1.05 };
  yield row(
    'Billed input of the task that keeps its prefix worst',
    'tokens',
    kept,
    within(marks, 'every prefix cached'),
  );

  const fanOut = TASKS.findIndex(({ isFanOut }) => isFanOut);
  const [scripted, direct] = [OURS, NO_SCRIPTS].map((label) => costs[label][fanOut]);
  const bills = { [OURS]: scripted.billed, 'without scripts': direct.billed };
  yield row(`${names[fanOut]}: requests`, '', { [OURS]: scripted.requests }, atMost({ goal: 2, floor: 2 }));
  yield row(`${names[fanOut]}: billed input`, 'tokens', bills, beats({ goal: 10, floor: 6 }));
}
