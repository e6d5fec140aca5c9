import type { SchemaProblem } from '../../shared/calls';
import { pathText, unreadProblems } from '../../shared/form-values';
import type { JsonObject } from '../../shared/json';
import { checkSchema } from '../../shared/validate';

/** Everything that keeps a form's value from being sent. */
export function problemsOf(schema: JsonObject, value: unknown): SchemaProblem[] {
  const unread = unreadProblems(value);
  const isAboutUnread = ({ path }: SchemaProblem) =>
    unread.some((problem) => pathText(path.slice(0, problem.path.length)) === pathText(problem.path));
  return [...unread, ...checkSchema(schema, value).filter((problem) => !isAboutUnread(problem))];
}

/** Until the first attempt to send, a field that is still empty is not a mistake. */
export function shownProblems(problems: SchemaProblem[], attempted: boolean): SchemaProblem[] {
  return attempted ? problems : problems.filter(({ message }) => !/^(is required|Enter a value,)/.test(message));
}

export function focusFirstProblem(form: HTMLElement | null): void {
  requestAnimationFrame(() => {
    const invalid = form?.querySelector<HTMLElement>('[aria-invalid="true"]');
    if (invalid) invalid.focus();
    else form?.querySelector('.field-problem')?.scrollIntoView({ block: 'nearest' });
  });
}
