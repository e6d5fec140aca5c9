import { useEffect } from 'preact/hooks';

/** The editor focuses only a page's frame. This passes that on, once, to the first match of `selector` in `part`. */
export function useFirstFocus(part: { current: HTMLElement | null }, selector: string): void {
  useEffect(() => {
    const focus = () => {
      if (document.activeElement === document.body)
        part.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
    };
    if (document.hasFocus()) focus();
    window.addEventListener('focus', focus, { once: true });
    return () => window.removeEventListener('focus', focus);
  }, []);
}
