// The editor's theme under the names that the specification gives to apps.
import type { AppLook } from '../../shared/pages/apps';

/** Each takes the first of the editor's variables that the theme defines. */
const FROM_EDITOR: Record<string, string[]> = {
  'color-background-secondary': ['textCodeBlock-background', 'editorWidget-background'],
  'color-background-tertiary': ['input-background'],
  'color-background-inverse': ['foreground'],
  'color-background-info': ['inputValidation-infoBackground'],
  'color-background-danger': ['inputValidation-errorBackground'],
  'color-background-success': ['diffEditor-insertedLineBackground', 'editor-background'],
  'color-background-warning': ['inputValidation-warningBackground'],
  'color-background-disabled': ['input-background'],
  'color-text-primary': ['foreground'],
  'color-text-secondary': ['descriptionForeground'],
  'color-text-tertiary': ['input-placeholderForeground'],
  'color-text-inverse': ['editor-background'],
  'color-text-ghost': ['descriptionForeground'],
  'color-text-info': ['textLink-foreground'],
  'color-text-danger': ['errorForeground'],
  'color-text-success': ['charts-green'],
  'color-text-warning': ['editorWarning-foreground'],
  'color-text-disabled': ['disabledForeground'],
  'color-border-primary': ['contrastBorder', 'dropdown-border'],
  'color-border-secondary': ['contrastBorder', 'panel-border'],
  'color-border-tertiary': ['contrastBorder', 'widget-border', 'panel-border'],
  'color-border-inverse': ['foreground'],
  'color-border-info': ['inputValidation-infoBorder'],
  'color-border-danger': ['inputValidation-errorBorder'],
  'color-border-success': ['charts-green'],
  'color-border-warning': ['inputValidation-warningBorder'],
  'color-border-disabled': ['disabledForeground'],
  'color-ring-primary': ['focusBorder'],
  'color-ring-secondary': ['focusBorder'],
  'color-ring-inverse': ['editor-background'],
  'color-ring-info': ['focusBorder'],
  'color-ring-danger': ['errorForeground'],
  'color-ring-success': ['charts-green'],
  'color-ring-warning': ['editorWarning-foreground'],
  'font-sans': ['font-family'],
  'font-mono': ['editor-font-family'],
};

/** As multiples of the editor's font size. */
const FONT_SIZES = {
  'text-xs': 0.85,
  'text-sm': 0.92,
  'text-md': 1,
  'text-lg': 1.15,
  'heading-xs': 1,
  'heading-sm': 1.08,
  'heading-md': 1.15,
  'heading-lg': 1.3,
  'heading-xl': 1.54,
  'heading-2xl': 1.85,
  'heading-3xl': 2.15,
};

const FIXED = {
  '--color-background-ghost': 'transparent',
  '--color-border-ghost': 'transparent',
  '--border-radius-xs': '2px',
  '--border-radius-sm': '2px',
  '--border-radius-md': '4px',
  '--border-radius-lg': '6px',
  '--border-radius-xl': '8px',
  '--border-width-regular': '1px',
};

export function appLookOf(holder: HTMLElement, fillsPage: boolean): AppLook {
  const style = getComputedStyle(holder);
  const editor = (name: string) => style.getPropertyValue(`--vscode-${name}`);
  const variables: Record<string, string> = { ...FIXED, '--color-background-primary': style.backgroundColor };
  for (const [name, sources] of Object.entries(FROM_EDITOR)) {
    const value = sources.map(editor).find(Boolean);
    if (value) variables[`--${name}`] = value;
  }
  const base = parseFloat(editor('font-size'));
  for (const [name, factor] of Object.entries(FONT_SIZES))
    variables[`--font-${name}-size`] = `${Math.round(base * factor)}px`;
  return {
    theme: style.colorScheme === 'dark' ? 'dark' : 'light',
    variables,
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    width: holder.clientWidth,
    height: fillsPage ? holder.clientHeight : undefined,
  };
}

/** Calls back whenever the theme or the holder's size may have changed. */
export function watchLook(holder: HTMLElement, onChange: () => void): () => void {
  const size = new ResizeObserver(onChange);
  const theme = new MutationObserver(onChange);
  size.observe(holder);
  theme.observe(document.documentElement, { attributeFilter: ['style'] });
  theme.observe(document.body, { attributeFilter: ['class'] });
  return () => {
    size.disconnect();
    theme.disconnect();
  };
}
