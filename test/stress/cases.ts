const numbered = (length) => Array.from({ length }, (_, index) => `tool_${index + 1}`);
const withOnly = (tool) => ({ servers: { a: { tools: [tool] } }, steps: [[{ tool }]] });
const without = (key) => (event) => event.choices?.[0]?.delta.tool_calls?.forEach((call) => delete call[key]);

/** Each step is one model reply, a list of calls. One that `fails` gets an error as its result. */
export const CASES = {
  'Banner on stdout': { servers: { a: { banner: true } } },
  '5 MB of stderr': { servers: { a: { stderr: 5e6 } } },
  'A call after a crash': { steps: [[{ act: 'crash', fails: true }], [{}]] },
  'SIGTERM ignored': { servers: { a: { stubborn: true } } },
  'A grandchild': { servers: { a: { grandchild: true } } },
  'One of three servers fails': {
    servers: { a: {}, b: { broken: true }, c: { tools: ['other'] } },
    steps: [[{}, { server: 'c', tool: 'other' }]],
  },
  'Two tools of one name': { servers: { a: {}, b: {} }, steps: [[{}, { server: 'b' }]] },
  'A paginated list': { servers: { a: { tools: numbered(9), pageSize: 3 } }, steps: [[{ tool: 'tool_9' }]] },
  'Dots in a name': withOnly('files.read.text'),
  'A name over 64 characters': withOnly(`get_${'very_'.repeat(14)}long`),
  '200 tools': { servers: { a: { tools: numbered(200) } }, steps: [[{ tool: 'tool_200' }]] },
  'A 5 MB result': { servers: { a: { resultBytes: 5e6 } } },
  'Malformed arguments': { steps: [[{ raw: '{"token": "cut of', fails: true }], [{}]] },
  'Deltas without index': { steps: [[{}, {}]], bend: without('index') },
  'Deltas without id': { steps: [[{}, {}]], bend: without('id') },
};
