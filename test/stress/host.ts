// One chat turn on the product's core, in a process of its own. It prints each item as it is finished.
import { writeSync } from 'node:fs';
import { createChats } from '../../src/core/chat/chats';
import { resolveModel } from '../../src/core/models/resolve';
import { openCore } from '../fixtures/core';
import { testPorts } from '../fixtures/ports';

const { servers, url, storageDir, message = 'Go.', resume, dieAfter } = JSON.parse(process.argv[2]);
const print = (value) => writeSync(1, `${JSON.stringify(value)}\n`);

async function main() {
  const ports = testPorts(storageDir && { storageDir });
  const entries = Object.entries(servers).map(([name, entry]) => ({ name, ...entry, approvalMode: 'never_require' }));
  const core = await openCore({ servers: entries, ports, folder: process.cwd() });
  const chats = createChats({
    ...core,
    model: () => resolveModel({ name: 'scripted', baseUrl: url }, { ...ports, env: {} }, core.workspace),
    workspace: () => core.workspace,
    instructions: () => '',
  });
  const [earlier] = await chats.list();
  const chat = earlier ? await chats.open(earlier.id) : chats.create();
  let printed = 0;
  chat.onEvent(({ item }) => {
    const isFinished = item?.kind === 'user' || item?.streaming === false || item?.state?.phase === 'done';
    if (!isFinished) return;
    print({ item });
    if (++printed === dieAfter) process.kill(process.pid, 'SIGKILL');
  });
  if (resume) await chat.resume();
  await chat.send(message);
  await chats.dispose();
  await core.dispose();
  print({ answer: chat.transcript.items.at(-1).text });
}

void main();
