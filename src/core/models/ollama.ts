// Ollama never refuses a request as too long: it drops the start of it without a word.
import type { OpenAI } from 'openai';
import { isObject } from '../../shared/json';
import { parseObject } from './reply';
import { listOf, numberOf } from './wire';

/** The window that the model is running with, which Ollama tells only once it is loaded. */
export async function ollamaContextWindow(client: OpenAI, name: string): Promise<number | undefined> {
  try {
    const url = new URL('../api/ps', `${client.baseURL}/`).href;
    const response = await client.get(url, { signal: AbortSignal.timeout(2000) }).asResponse();
    const loaded = listOf(parseObject(await response.text())?.models).filter(isObject);
    return (
      numberOf(loaded.find((model) => model.name === name || model.name === `${name}:latest`)?.context_length) ||
      undefined
    );
  } catch {
    return undefined;
  }
}
