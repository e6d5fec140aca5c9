import * as vscode from 'vscode';
import type { Replayed } from '../../../core/calls/replay';
import type { ListedCall } from '../../../core/calls/types';
import { printable } from '../../../shared/hidden-characters';
import { failureDetails, resultText } from '../../../shared/results';
import { clip } from '../../../shared/text';
import { framesOf } from '../../ui/files';

const MAX_OUTPUT = 10_000;

function heading({ name, target, resource, arguments: args }: ListedCall): string {
  const given = Object.keys(args).length > 0 ? ` ${clip(JSON.stringify(args), 500)}` : '';
  return `${name}: ${resource ?? target}${given}`;
}

/** Shows how one saved call ended. */
export function report(run: vscode.TestRun, item: vscode.TestItem, call: ListedCall, replayed: Replayed): void {
  const { verdict, mismatches, warnings, durationMs, sent, outcome } = replayed;
  const messages = mismatches.map(({ message, expected, actual }) => {
    const shown =
      expected === undefined || actual === undefined
        ? new vscode.TestMessage(printable(message))
        : vscode.TestMessage.diff(printable(message), expected, actual);
    if (item.uri && item.range) shown.location = new vscode.Location(item.uri, item.range.start);
    return shown;
  });
  const details = outcome ? failureDetails(outcome) : [];
  const [first] = messages;
  if (first && outcome?.stderr) first.stackTrace = framesOf(outcome.stderr);
  if (first) first.message = [first.message as string, ...details.map(printable)].join('\n\n');
  const output = [
    heading(sent ?? call),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...(outcome && 'result' in outcome
      ? [clip(resultText(outcome.result), MAX_OUTPUT)]
      : mismatches.map(({ message }) => message)),
    ...details,
  ];
  // The output is shown in a terminal.
  run.appendOutput(`${printable(output.join('\n'))}\n\n`.replaceAll('\n', '\r\n'), undefined, item);
  if (verdict === 'passed') run.passed(item, durationMs);
  else if (verdict === 'failed') run.failed(item, messages, durationMs);
  else if (verdict === 'cancelled') run.skipped(item);
  else run.errored(item, messages);
}
