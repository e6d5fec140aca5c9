// The entry that the extension host calls, under desktop VS Code and code-server alike.
const { register } = require('tsx/cjs/api');
const { Mocha } = require('mocha');

exports.run = async () => {
  register();
  const { files, grep } = JSON.parse(process.env.MCP_AGENT_HOST_SUITE);
  const mocha = new Mocha({ timeout: 60_000, reporter: 'spec', color: false, failZero: true, grep });
  for (const file of files) mocha.addFile(file);
  const failures = await new Promise((resolve) => mocha.run(resolve));
  if (failures > 0) throw new Error(`${failures} failed in the extension host.`);
};
