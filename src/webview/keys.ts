/** Keys belong to the input method while it composes. Safari ends the composition first and sends code 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.altKey && !isComposing(event);
}

/** A ref that moves the focus to a field when it appears. */
export function focusOnMount(element: HTMLElement | null): void {
  element?.focus();
}
