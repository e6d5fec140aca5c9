import { NeedsValue } from '../../../shared/failure';
import { Mistake } from '../entry/mistake';
import { hashOf } from '../../hash';
import type { Ports, Question } from '../../ports';
import type { Input, ServerSpec } from '../spec';
import { constantName, variablesIn } from '../variables';

/** A secret or an input that a server needs from the user. */
export interface Wanted {
  /** `secret:NAME` or `input:id`, as between the braces. */
  variable: string;
  /** Where the answer is kept in secret storage. */
  key: string;
  name: string;
  question: Question;
  input?: Input;
}

export function wantedBy(spec: ServerSpec): Wanted[] {
  const names = new Set(variablesIn(spec).flatMap(({ kind, name }) => (kind === 'secret' ? name : [])));
  const secrets = [...names].map((name) => ({
    variable: `secret:${name}`,
    key: `secret:${name}`,
    name,
    question: { prompt: `${spec.name} needs the secret ${name}`, password: true },
  }));
  const inputs = (spec.inputs ?? []).map((input) => ({
    variable: `input:${input.id}`,
    // Another file's input of the same id is another question, and must not get this answer.
    key: `input:${hashOf([spec.source.file, input.id])}`,
    name: input.id,
    question: {
      prompt: `${spec.name}: ${input.description ?? input.id}`,
      password: input.password,
      options: input.options,
      default: input.default,
    },
    input,
  }));
  return [...secrets, ...inputs];
}

export async function answerFor(wanted: Wanted, ports: Ports, ask: boolean): Promise<string> {
  const { key, name, input, question } = wanted;
  const { values } = ports;
  if (input?.command && values.runCommand) {
    if (!ask) throw new NeedsValue(`The input "${name}" comes from an editor command: start the server to run it.`);
    const result = await values.runCommand(input.command, input.args);
    if (typeof result === 'string') return result;
    throw new Mistake(`The command ${input.command} gave no text for the input "${name}": check "inputs".`);
  }
  const variable = input ? constantName(name) : name;
  const known = (await ports.secrets.get(key)) ?? (input && values.preset(variable));
  if (known || (input && known === '')) return known;

  const answer = (ask ? await askOnce(wanted, ports) : undefined) ?? values.unanswered(question);
  if (answer !== undefined) return answer;
  const what = input ? `input "${name}"` : `secret ${name}`;
  throw new NeedsValue(`The ${what} has no value: ${values.howToSet(variable)}.`, [{ kind: 'setSecret' }]);
}

/** The questions that are open or waiting, by key. */
const openQuestions = new WeakMap<Ports, Map<string, Promise<string | undefined>>>();

/** All who want a value at one time share one question, so that declining it is not met with the same one again. */
function askOnce({ key, input, question }: Wanted, ports: Ports): Promise<string | undefined> {
  const ask = async () => {
    const stored = await ports.secrets.get(key);
    if (stored) return stored;
    const answer = (await ports.ask.text(question))?.trim();
    if (answer === undefined || (!answer && !input)) return undefined;
    await ports.secrets.set(key, answer);
    return answer;
  };
  const open = openQuestions.get(ports) ?? new Map<string, Promise<string | undefined>>();
  const answer = open.get(key) ?? ports.values.oneAtATime(ask).finally(() => open.delete(key));
  openQuestions.set(ports, open.set(key, answer));
  return answer;
}
