/** A codicon that is only decoration: the text beside it carries the meaning. */
export function Icon({ name }: { name: string }) {
  return <span class={`codicon codicon-${name}${name === 'loading' ? ' spin' : ''}`} aria-hidden="true" />;
}

export function IconButton(props: { icon: string; label: string; disabled?: boolean; onClick: () => void }) {
  const { icon, label, ...rest } = props;
  return (
    <button type="button" class="icon" title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
