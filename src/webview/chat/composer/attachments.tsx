import { useSignal } from '@preact/signals';
import type { Attachment } from '../../../shared/chat/message';
import { IconButton } from '../../buttons';
import { Icon } from '../../icon';
import { post } from '../store';

/** Text opens in an editor, and an image grows in place. */
function Chip({ attachment, onOpen }: { attachment: Attachment; onOpen: () => void }) {
  const large = useSignal(false);
  const isImage = attachment.kind === 'image';
  return (
    <button
      type="button"
      class="quiet"
      title={attachment.label}
      aria-expanded={isImage ? large.value : undefined}
      onClick={isImage ? () => (large.value = !large.value) : onOpen}
    >
      {isImage ? <img src={`data:${attachment.mimeType};base64,${attachment.data}`} alt="" /> : <Icon name="file" />}
      {/* A path is told by its end, so its start is cut. */}
      <span class="ellipsis" dir={attachment.label.includes('/') ? 'rtl' : undefined}>
        <bdi>{attachment.label}</bdi>
      </span>
    </button>
  );
}

interface Props {
  list: Attachment[];
  /** Of the sent message that has them. The draft has none. */
  id?: string;
  /** The places of those not to show. */
  removed?: number[];
  onRemove?: (index: number) => void;
}

export function Attachments({ list, id, removed = [], onRemove }: Props) {
  const shown = [...list.entries()].filter(([index]) => !removed.includes(index));
  if (shown.length === 0) return null;
  return (
    <ul class="attachments" aria-label="Attachments">
      {shown.map(([index, attachment]) => (
        <li key={index}>
          <Chip attachment={attachment} onOpen={() => post({ type: 'openAttachment', id, index })} />
          {onRemove && <IconButton icon="close" label={`Remove ${attachment.label}`} onClick={() => onRemove(index)} />}
        </li>
      ))}
    </ul>
  );
}
