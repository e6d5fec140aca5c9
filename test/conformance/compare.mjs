// The suite judges only what a client sends. This compares what its servers sent with what our client ended up with.
import { isDeepStrictEqual } from 'node:util';

const linesOf = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The JSON-RPC results in the text that journal.mjs wrote, whether they went as JSON or as server-sent events. */
function servedResults(journal) {
  const bodies = [];
  for (const { response, base64 } of linesOf(journal)) (bodies[response] ??= []).push(Buffer.from(base64, 'base64'));
  return bodies
    .map((pieces) => Buffer.concat(pieces).toString())
    .flatMap((body) => (body.startsWith('{') ? [body] : (body.match(/(?<=^data: ?)\{.*/gm) ?? [])))
    .flatMap((message) => JSON.parse(message).result ?? []);
}

const toolGist = ({ name, description, inputSchema }) => ({ name, description, inputSchema });
const resultGist = ({ content, structuredContent, isError = false }) => ({ content, structuredContent, isError });

/** Each kind of answer, from a list of results in the protocol's form. Of a list, the latest one counts. */
const KINDS = {
  tools: (results) => results.findLast(({ tools }) => tools)?.tools.map(toolGist),
  'tool results': (results) => results.filter(({ content }) => content).map(resultGist),
  resources: (results) => results.findLast(({ resources }) => resources)?.resources.map(({ uri }) => uri),
  prompts: (results) => results.findLast(({ prompts }) => prompts)?.prompts.map(({ name }) => name),
};

/** How many items the servers sent, and one line for each kind that `printed`, the client's output, has otherwise. */
export function compareAnswers(journal, printed) {
  const [served, got] = [servedResults(journal), linesOf(printed)];
  const kinds = Object.entries(KINDS).map(([kind, read]) => ({
    kind,
    sent: read(served) ?? [],
    kept: read(got) ?? [],
  }));
  return {
    answers: kinds.reduce((sum, { sent }) => sum + sent.length, 0),
    differences: kinds
      .filter(({ sent, kept }) => !isDeepStrictEqual(sent, kept))
      .map(
        ({ kind, sent, kept }) => `${kind}: sent ${JSON.stringify(sent)}, but the client has ${JSON.stringify(kept)}`,
      ),
  };
}
