import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { CallOutcome } from '../../shared/calls';
import type { Fix } from '../../shared/failure';
import { looksLikeJson } from '../../shared/json-text';
import type { ToolResult } from '../../shared/mcp';
import type { Whole } from '../../shared/result/preview';
import { errorDataText, withoutQuotedStderr } from '../../shared/results';
import { clip } from '../../shared/text';
import type { FilePosition } from '../../shared/traffic';
import { Button, FixButtons } from '../buttons';
import { Icon } from '../icon';
import { Switch } from '../switch';
import { Block, More, DataTable, Text, TextOrJson } from './blocks';
import { dataIn, rawText, structuredText, tableIn, tableOfRecords } from './data';
import { PrintedText } from './printed';
import './result.css';

const BLOCKS_PER_PAGE = 50;

interface Actions {
  /** Opens the whole result in an editor. */
  onOpenFull: () => void;
  onOpenResource?: (uri: string) => void;
  onOpenPosition: (position: FilePosition) => void;
  onFix: (fix: Fix) => void;
}

/** What a call gave, or why it gave nothing. The caller shows the status and the duration. */
export function ResultView({ outcome, whole, ...actions }: { outcome: CallOutcome; whole?: Whole } & Actions) {
  const stderr = outcome.stderr && (
    <Labelled label="The server's stderr during this call">
      <PrintedText printed={outcome.stderr} onOpen={actions.onOpenPosition} />
    </Labelled>
  );
  if (!('result' in outcome)) {
    const quiet = outcome.status === 'cancelled' || outcome.status === 'denied';
    return (
      <div class="stack result">
        <Message icon={quiet ? 'circle-slash' : 'error'} text={withoutQuotedStderr(outcome)} />
        <div class="actions">
          <FixButtons fixes={outcome.fixes} onFix={actions.onFix} />
        </div>
        {outcome.data !== undefined && (
          <Labelled label="The error's data">
            <TextOrJson text={errorDataText(outcome.data)} />
          </Labelled>
        )}
        {stderr}
      </div>
    );
  }
  return (
    <div class={outcome.status === 'error' ? 'stack result result-failed' : 'stack result'}>
      {outcome.warnings.map((warning) => (
        <Message icon="warning" text={warning} />
      ))}
      <Answer result={outcome.result} whole={whole} {...actions} />
      {stderr}
    </div>
  );
}

function Labelled({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="stack" role="group" aria-label={label}>
      <p class="result-note">{label}</p>
      {children}
    </div>
  );
}

function Message({ icon, text }: { icon: string; text: string }) {
  return (
    <p class="result-message">
      <Icon name={icon} />
      <span>{clip(text, 10_000)}</span>
    </p>
  );
}

type View = 'Table' | 'Content' | 'Structured' | 'Raw';

function Answer({ result, whole, onOpenFull, onOpenResource }: { result: ToolResult; whole?: Whole } & Actions) {
  const [chosen, choose] = useState<View>();
  const [limit, setLimit] = useState(BLOCKS_PER_PAGE);
  const { content, structuredContent } = result;
  // The blocks of a preview would give a table that only seems whole.
  const data = useMemo(() => dataIn(whole ? { content: [], structuredContent } : result), [result, whole]);
  const table = useMemo(
    () => (whole ? whole.records && tableOfRecords(whole.records) : data && tableIn(data)),
    [data, whole],
  );
  const views: View[] = [];
  if (content.length > 0 || structuredContent === undefined) views.push('Content');
  if (structuredContent !== undefined) views.push('Structured');
  // A table comes first only when it hides nothing.
  if (table && !table.partOf && content.every(({ type }) => type === 'text')) views.unshift('Table');
  else if (table) views.push('Table');
  views.push('Raw');
  const view = chosen && views.includes(chosen) ? chosen : (views[0] ?? 'Raw');
  const json = useMemo(() => {
    if (view === 'Raw') return rawText(result, whole?.lengths);
    return view === 'Structured' && data ? structuredText(data) : undefined;
  }, [view, result, data]);
  const beside = whole
    ? content.filter((block) => block.type === 'text' && !looksLikeJson(block.text))
    : (data?.beside ?? []);
  const blocks = { Content: content, Table: beside, Structured: beside, Raw: [] }[view];
  return (
    <>
      <div class="actions">
        <Switch label="Show the result as" options={views} value={view} onChange={choose} />
        <Button label="Open in editor" class="link result-open" onClick={onOpenFull} />
      </div>
      {view === 'Content' && content.length === 0 && <p class="result-note">The tool returned no content.</p>}
      {blocks.slice(0, limit).map((block) => (
        <Block block={block} length={whole?.lengths[content.indexOf(block)]} onOpenResource={onOpenResource} />
      ))}
      <More
        shown={limit}
        held={blocks.length}
        total={view === 'Content' ? whole?.blocks : undefined}
        noun="block"
        onMore={() => setLimit(limit + BLOCKS_PER_PAGE)}
      />
      {json !== undefined && <Text key={view} text={json} json />}
      {view === 'Table' && table && <DataTable table={table} />}
    </>
  );
}
