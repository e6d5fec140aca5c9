import {
  Agent,
  connectMcpServers,
  getAllMcpTools,
  MCPServerStdio,
  OpenAIProvider,
  Runner,
  setTracingDisabled,
} from '@openai/agents';

export async function open({ servers, modelUrl }) {
  setTracingDisabled(true);
  const connections = servers.map(
    (server) => new MCPServerStdio({ ...server, cacheToolsList: true, clientSessionTimeoutSeconds: 120 }),
  );
  const group = await connectMcpServers(connections, { connectInParallel: true, strict: true, connectTimeoutMs: null });
  const lists = await Promise.all(connections.map((connection) => connection.listTools()));
  const owners = new Map(lists.flatMap((tools, index) => tools.map(({ name }) => [name, connections[index]])));
  // Converted once, which is faster than giving the agent `mcpServers`.
  const tools = modelUrl ? await getAllMcpTools(connections) : [];
  const agent = new Agent({ name: 'bench', model: 'bench', tools });
  const modelProvider = new OpenAIProvider({ baseURL: modelUrl, apiKey: 'none', useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  return {
    toolCount: lists.flat().length,
    call: async (name, args) => (await owners.get(name).callTool(name, args))[0].text,
    async ask(question) {
      const run = await runner.run(agent, question, { stream: true, maxTurns: 50 });
      let answer = '';
      for await (const { data } of run) if (data?.type === 'output_text_delta') answer += data.delta;
      await run.completed;
      return answer;
    },
    close: () => group.close(),
  };
}
