// Preloaded into the suite, whose servers keep no record of their answers. It writes one line for each piece they send.
import { appendFileSync } from 'node:fs';
import { ServerResponse } from 'node:http';

const numbers = new WeakMap();
let responses = 0;

for (const method of ['write', 'end']) {
  const send = ServerResponse.prototype[method];
  ServerResponse.prototype[method] = function (piece, ...rest) {
    if (!numbers.has(this)) numbers.set(this, responses++);
    if (piece && typeof piece !== 'function') {
      const line = { response: numbers.get(this), base64: Buffer.from(piece).toString('base64') };
      appendFileSync(process.env.MCP_AGENT_SERVED, `${JSON.stringify(line)}\n`);
    }
    return send.call(this, piece, ...rest);
  };
}
