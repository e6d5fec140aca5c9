// An app's frame, and the relay between it and the host.
import { attempt, isEqual } from 'es-toolkit';
import type { AppAction, AppRequest, AppState } from '../../shared/pages/apps';
import { appUpdates } from '../host-messages';
import { appLookOf, watchLook } from './look';

const MAX_MESSAGES_PER_SECOND = 1000;
const MAX_MESSAGE_MB = 32;

export interface FrameOptions {
  /** Names the call to the host. */
  source: string;
  title: string;
  post(request: AppRequest): void;
  fillsPage?: boolean;
}

export type Frame = ReturnType<typeof openFrame>;

function createFrame(title: string) {
  const element = Object.assign(document.createElement('iframe'), { title, referrerPolicy: 'no-referrer' });
  // Never `allow-same-origin`: in a browser, the frame is served from the editor's own origin.
  element.sandbox.add('allow-scripts', 'allow-forms');
  Object.assign(element.style, { display: 'block', width: '100%', height: '100%', border: '0' });
  // A frame in a shadow tree is not among `parent.frames`, so no other app can post to it.
  const box = Object.assign(document.createElement('div'), { className: 'app-box' });
  box.attachShadow({ mode: 'open' }).append(element);
  return { box, element };
}

export function openFrame(holder: HTMLElement, options: FrameOptions, show: (state: AppState) => void) {
  const { source, title, fillsPage = false } = options;
  const id = crypto.randomUUID();
  const send = (action: AppAction) => options.post({ type: 'app', frame: id, ...action });
  const { box, element } = createFrame(title);
  let look = appLookOf(holder, fillsPage);
  let recent = { since: 0, messages: 0 };
  let isClosing = false;

  function end(state: AppState): void {
    box.remove();
    updates.dispose();
    window.removeEventListener('message', relay);
    if (!isClosing) show(state);
  }

  function fail(message: string): void {
    end({ phase: 'failed', message });
    send({ action: 'close' });
  }

  function relay({ source: sender, data, timeStamp }: MessageEvent<unknown>): void {
    if (!sender || sender !== element.contentWindow) return;
    if (timeStamp - recent.since > 1000) recent = { since: timeStamp, messages: 0 };
    if (++recent.messages > MAX_MESSAGES_PER_SECOND)
      return fail(`It sent more than ${MAX_MESSAGES_PER_SECOND} messages in a second.`);
    const [, json] = attempt(() => JSON.stringify(data));
    if (!json) return;
    if (json.length > MAX_MESSAGE_MB * 2 ** 20) fail(`It sent a message of more than ${MAX_MESSAGE_MB} MB.`);
    else send({ action: 'relay', json });
  }

  const updates = appUpdates.on((update) => {
    if (!('frame' in update) || update.frame !== id) return;
    // The frame's origin is opaque, so it cannot be named.
    if ('relay' in update) return element.contentWindow?.postMessage(update.relay, '*');
    const { state } = update;
    if (state.phase === 'closed' || state.phase === 'failed') return end(state);
    if (isClosing) return;
    if (state.phase === 'shown' && !box.isConnected) {
      element.src = state.url;
      holder.append(box);
    }
    show(state);
  });
  const unwatch = watchLook(holder, () => {
    const now = appLookOf(holder, fillsPage);
    if (now.width === 0 || isEqual(now, look)) return;
    look = now;
    send({ action: 'look', look });
  });
  window.addEventListener('message', relay);
  send({ action: 'open', source, look });

  return {
    send,
    /** The holder is about to go, so the frame waits out of sight until the app has answered its teardown. */
    close(): void {
      isClosing = true;
      unwatch();
      box.hidden = true;
      if (box.isConnected && 'moveBefore' in document.body) document.body.moveBefore(box, null);
      send({ action: 'close' });
    },
  };
}
