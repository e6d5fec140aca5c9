// One streamed turn on a peer, set up as its own guide shows, with default options. `npm run stress` runs it.
const { peer, servers, url } = JSON.parse(process.argv[2]);
const apiKey = 'unused';

// Some options make a peer download a tokenizer. Nothing but the scripted endpoint may be reached from here.
const { fetch } = globalThis;
globalThis.fetch = (input, init) =>
  String(input.url ?? input).startsWith(url)
    ? fetch(input, init)
    : Promise.reject(new Error('Only the scripted endpoint is allowed.'));

const peers = {
  async agents() {
    const { Agent, connectMcpServers, MCPServerStdio, OpenAIProvider, Runner } = await import('@openai/agents');
    const connected = await connectMcpServers(
      Object.entries(servers).map(([name, entry]) => new MCPServerStdio({ name, ...entry })),
    );
    try {
      const runner = new Runner({ modelProvider: new OpenAIProvider({ apiKey, baseURL: url, useResponses: false }) });
      const result = await runner.run(
        new Agent({ name: 'stress', model: 'scripted', mcpServers: connected.active }),
        'Go.',
        { stream: true },
      );
      for await (const _ of result);
      await result.completed;
      return result.finalOutput;
    } finally {
      await connected.close();
    }
  },

  async aiSdk() {
    const { createMCPClient } = await import('@ai-sdk/mcp');
    const { Experimental_StdioMCPTransport: Stdio } = await import('@ai-sdk/mcp/mcp-stdio');
    const { createOpenAI } = await import('@ai-sdk/openai');
    const { ToolLoopAgent } = await import('ai');
    const clients = await Promise.all(
      Object.values(servers).map((entry) => createMCPClient({ transport: new Stdio(entry) })),
    );
    try {
      const tools = Object.assign({}, ...(await Promise.all(clients.map((client) => client.tools()))));
      const agent = new ToolLoopAgent({ model: createOpenAI({ apiKey, baseURL: url }).chat('scripted'), tools });
      return await (
        await agent.stream({ prompt: 'Go.' })
      ).text;
    } finally {
      await Promise.all(clients.map((client) => client.close()));
    }
  },

  async langchain() {
    const { MCPAdapter } = await import('@langchain/mcp-adapters');
    const { ChatOpenAI } = await import('@langchain/openai');
    const { createAgent } = await import('langchain');
    const adapter = new MCPAdapter({ servers });
    try {
      const model = new ChatOpenAI({ model: 'scripted', apiKey, configuration: { baseURL: url } });
      const agent = createAgent({ model, tools: await adapter.listTools() });
      let answer;
      for await (const [mode, state] of await agent.stream(
        { messages: 'Go.' },
        { streamMode: ['messages', 'values'] },
      )) {
        if (mode === 'values') answer = state.messages.at(-1).text;
      }
      return answer;
    } finally {
      await adapter.close();
    }
  },
};

const outcome = await peers[peer]().then(
  (answer) => ({ answer }),
  (error) => ({ error: String(error?.message ?? error) }),
);
process.stdout.write(`${JSON.stringify(outcome)}\n`, () => process.exit());
