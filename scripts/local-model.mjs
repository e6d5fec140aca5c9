// Serves a small open model that calls tools, on loopback, until it is stopped.
// Ollama does the serving because it also converts the publisher's own weights, which llama.cpp cannot do alone.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  createWriteStream,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { CACHE, ROOT } from './paths.mjs';

const REPOSITORY = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';
const FILES = [
  'config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'model.safetensors',
];
const NAME = 'smollm2';
const WEIGHTS = 'smollm2-weights';
const HOME = join(CACHE, 'local-model');
const LOG = join(HOME, 'ollama.log');

function findOllama() {
  if (!spawnSync('ollama', ['--help']).error) return 'ollama';
  const prefix = join(HOME, 'ollama');
  const program = join(prefix, process.platform === 'win32' ? 'Library/bin/ollama.exe' : 'bin/ollama');
  if (existsSync(program)) return program;
  if (spawnSync('micromamba', ['--version']).error) {
    throw new Error('Ollama is missing: install it from ollama.com, or install micromamba so that it can be fetched.');
  }
  console.log(`Installing Ollama from conda-forge in ${prefix}`);
  const create = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'ollama=*=cpu*'];
  execFileSync('micromamba', create, { stdio: 'inherit' });
  return program;
}

async function download(folder) {
  console.log(`Downloading ${REPOSITORY} from Hugging Face (3.4 GB, once)`);
  mkdirSync(folder, { recursive: true });
  for (const name of FILES.filter((file) => !existsSync(join(folder, file)))) {
    const url = `${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/${REPOSITORY}/resolve/main/${name}`;
    const response = await fetch(url).catch((error) => ({ status: error.cause?.message ?? error.message }));
    if (!response.ok)
      throw new Error(`Could not download ${url} (${response.status}); check your network and run this again.`);
    await pipeline(response.body, createWriteStream(join(folder, 'partial')));
    renameSync(join(folder, 'partial'), join(folder, name));
  }
}

async function serve({ port, threads }) {
  mkdirSync(HOME, { recursive: true });
  const ollama = findOllama();
  const url = `http://127.0.0.1:${port}`;
  const answers = () => fetch(url).then(Boolean, () => false);
  if (await answers()) throw new Error(`Port ${port} is in use; stop what is there, or pass --port.`);

  // A store of its own leaves the user's Ollama models alone.
  const env = { ...process.env, OLLAMA_HOST: url, OLLAMA_MODELS: join(HOME, 'store'), OLLAMA_NO_CLOUD: '1' };
  const log = openSync(LOG, 'w');
  const server = spawn(ollama, ['serve'], { env, stdio: ['ignore', log, log] });
  const exited = once(server, 'exit');
  process.on('exit', () => server.kill());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
  const stopped = new Error(`Ollama stopped; its log is ${LOG}.`);
  while (!(await answers())) {
    if (server.exitCode !== null || server.signalCode) throw stopped;
    await sleep(200);
  }

  function create(name, folder, lines, ...options) {
    writeFileSync(join(folder, 'Modelfile'), lines.join('\n'));
    execFileSync(ollama, ['create', name, ...options], { env, cwd: folder, stdio: 'pipe', maxBuffer: Infinity });
  }
  if (spawnSync(ollama, ['show', WEIGHTS], { env }).status !== 0) {
    const folder = join(HOME, 'download');
    await download(folder);
    console.log('Converting it to 8 bits');
    create(WEIGHTS, folder, ['FROM .'], '--quantize', 'q8_0');
    rmSync(folder, { recursive: true });
  }
  create(NAME, HOME, [
    `FROM ${WEIGHTS}`,
    `TEMPLATE """${readFileSync(join(ROOT, 'scripts', 'local-model.tmpl'), 'utf8')}"""`,
    'PARAMETER num_ctx 8192',
    // A model this small can repeat itself for ever.
    'PARAMETER num_predict 512',
    // Always the likeliest token. A temperature would not do: Ollama's OpenAI API resets it to 1.
    'PARAMETER top_k 1',
    ...(threads ? [`PARAMETER num_thread ${threads}`] : []),
  ]);

  console.log(`Serving ${NAME} at ${url}/v1; Ctrl+C stops it.
In the editor: "MCP Agent: Select model", "Another endpoint", that address, and no key.
In a terminal: node dist/cli.js ask --base-url ${url}/v1 --model ${NAME} --server dist/sample-server.js "What's the weather in Paris?"`);
  await exited;
  throw stopped;
}

try {
  await serve(
    parseArgs({ options: { port: { type: 'string', default: '11435' }, threads: { type: 'string' } } }).values,
  );
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
