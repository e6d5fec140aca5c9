// Turns a server's resource or prompt into an addition to the unsent message.
import * as vscode from 'vscode';
import { withText } from '../../core/resources';
import { Failure } from '../../shared/failure';
import type { Content, ResourceContents } from '../../shared/mcp';
import { contentText } from '../../shared/results';
import { clip } from '../../shared/text';
import { IMAGE_TYPES, type Attachment } from '../../shared/chat/message';
import { askValues } from '../resources/ask-values';
import { uriOf, type ServerPrompt, type ServerResource } from '../resources/pick';
import type { Addition } from './views';

/** A longer prompt would make the message box crawl, and becomes an attachment. */
const MAX_TYPED_PROMPT = 50_000;
const IN_CHAT_VIEW = { location: { viewId: 'mcpAgent.chat' } };

function contentsAttachment(contents: ResourceContents): Attachment {
  const { uri: label, mimeType = '', text, blob = '' } = withText(contents);
  if (text !== undefined) return { kind: 'text', label, text };
  if (IMAGE_TYPES.includes(mimeType)) return { kind: 'image', label, mimeType, data: blob };
  throw new Failure(
    `${clip(label, 100)} is neither text nor an image, so a model cannot read it. Attach another resource.`,
  );
}

export async function resourceAddition({ server, resource }: ServerResource): Promise<Addition | undefined> {
  const uri = await uriOf({ server, resource });
  if (uri === undefined) return undefined;
  const contents = await vscode.window.withProgress(IN_CHAT_VIEW, () => server.content.readResource(uri));
  if (contents.length === 0) throw new Failure(`${clip(uri, 100)} is empty, so there is nothing to attach.`);
  // Text that came as base64 can be masked only now.
  return { attachments: server.redact(contents.map(contentsAttachment)) };
}

function blockAttachment(block: Content, label: string): Attachment | undefined {
  if (block.type === 'resource') return contentsAttachment(block.resource);
  return block.type === 'image' ? { kind: 'image', label, mimeType: block.mimeType, data: block.data } : undefined;
}

/** A prompt goes into the message box, so that the user reads a server's words before sending them as their own. */
export async function promptAddition({ server, prompt }: ServerPrompt): Promise<Addition | undefined> {
  const values = await askValues(server, { prompt: prompt.name }, prompt.arguments ?? []);
  if (!values) return undefined;
  const messages = await vscode.window.withProgress(IN_CHAT_VIEW, () => server.content.getPrompt(prompt.name, values));
  const isDialogue = messages.some(({ role }) => role === 'assistant');
  const attachments: Attachment[] = [];
  const paragraphs: string[] = [];
  for (const { role, content } of messages) {
    const attachment = blockAttachment(content, prompt.name);
    if (attachment) attachments.push(server.redact(attachment));
    else paragraphs.push((isDialogue ? `${role}: ` : '') + contentText(content));
  }
  const text = paragraphs.join('\n\n');
  if (text.length <= MAX_TYPED_PROMPT) return { text, attachments };
  return { attachments: [{ kind: 'text', label: prompt.name, text }, ...attachments] };
}
