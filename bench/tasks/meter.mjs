// What a provider would bill, and how long it would take. docs/performance.md gives the source of each constant.
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { memoize } from 'es-toolkit';
import { billOf } from './price.mjs';

const FEWEST_CACHED = 1024;
const CACHE_BLOCK = 128;
const FIRST_TOKEN_MS = 500;
const UNCACHED_TOKEN_MS = 0.11;
const CACHED_TOKEN_MS = 0.019;
const OUTPUT_TOKEN_MS = 1000 / 80;

const tokensOf = memoize((text) => encode(text));
const cacheable = (tokens) => (tokens < FEWEST_CACHED ? 0 : tokens - (tokens % CACHE_BLOCK));

/** What the model's runs and its writing would take with no input at all, in seconds. */
export const leastSeconds = ({ requests, output }) => (requests * FIRST_TOKEN_MS + output * OUTPUT_TOKEN_MS) / 1000;

/** The totals of one task, which starts with an empty cache. */
export class Meter {
  requests = 0;
  billed = 0;
  /** What `billed` would be if each request had begun with the whole of the one before. */
  billedIfKept = 0;
  output = 0;
  modelMs = 0;
  #cache = new Map();
  #lastInput = 0;

  /** Stores the prompt in a tree of blocks, and tells how many of its tokens were already there. */
  #remember(tokens) {
    let known = 0;
    let node = this.#cache;
    for (let start = 0; start + CACHE_BLOCK <= tokens.length; start += CACHE_BLOCK) {
      const block = tokens.slice(start, start + CACHE_BLOCK).join();
      if (node.has(block)) known += CACHE_BLOCK;
      else node.set(block, new Map());
      node = node.get(block);
    }
    return known;
  }

  charge(promptParts, reply) {
    const tokens = promptParts.flatMap((part) => tokensOf(part));
    const input = tokens.length;
    const cached = cacheable(this.#remember(tokens));
    const output = tokensOf(reply).length;
    this.requests++;
    this.billed += billOf(input, cached);
    this.billedIfKept += billOf(input, cacheable(Math.min(input, this.#lastInput)));
    this.output += output;
    this.modelMs +=
      FIRST_TOKEN_MS + (input - cached) * UNCACHED_TOKEN_MS + cached * CACHED_TOKEN_MS + output * OUTPUT_TOKEN_MS;
    this.#lastInput = input;
  }
}
