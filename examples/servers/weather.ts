// A weather server with canned data, over stdio. The build bundles it as the extension's sample server.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as z from 'zod';

const WEATHER = { Paris: 'Sunny, 22°C', London: 'Rainy, 14°C', Tokyo: 'Cloudy, 18°C' };

const server = new McpServer({ name: 'weather', version: '1.0.0' });

server.registerTool(
  'get_weather',
  {
    description: 'Get the current weather in a city. Knows Paris, London and Tokyo.',
    inputSchema: { city: z.string().describe('The name of the city') },
  },
  ({ city }) => {
    const found = Object.entries(WEATHER).find(([name]) => name.toLowerCase() === city.trim().toLowerCase());
    if (!found) throw new Error(`No weather for ${city}. Try ${Object.keys(WEATHER).join(', ')}.`);
    return { content: [{ type: 'text', text: found.join(': ') }] };
  },
);

void server.connect(new StdioServerTransport());
