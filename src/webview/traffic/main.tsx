import '../base.css';
import { render } from 'preact';
import { useRef } from 'preact/hooks';
import { dotted } from '../../shared/looks';
import { count } from '../../shared/text';
import { TRAFFIC_GROUPS, type TrafficState } from '../../shared/traffic';
import { Button, IconButton } from '../buttons';
import { useFirstFocus } from '../first-focus';
import { Switch } from '../switch';
import { Detail } from './detail';
import { List } from './list';
import { ask, connect, query, ROWS_PER_PAGE, send, state } from './state';
import '../result/result.css';
import './traffic.css';

function Toolbar() {
  const { text, group } = query.value;
  return (
    <div class="actions traffic-bar">
      <input
        type="text"
        aria-label="Filter"
        placeholder="Filter (e.g. tools/call -ping)"
        value={text}
        onInput={({ currentTarget }) => ask({ text: currentTarget.value, limit: ROWS_PER_PAGE })}
      />
      <Switch
        label="Show"
        options={[...TRAFFIC_GROUPS]}
        value={group}
        onChange={(next) => ask({ group: next, limit: ROWS_PER_PAGE })}
      />
      <div class="inline traffic-tools">
        <IconButton icon="copy" label="Copy all matching rows" onClick={() => send({ type: 'copyAll' })} />
        <IconButton icon="save" label="Export all matching rows" onClick={() => send({ type: 'export' })} />
        <IconButton icon="output" label="Show server log" onClick={() => send({ type: 'showLog' })} />
        <IconButton icon="clear-all" label="Clear" onClick={() => send({ type: 'clear' })} />
      </div>
    </div>
  );
}

function Summary({ server, serverState, rows, matching, total, dropped }: TrafficState) {
  const amount =
    matching === total ? count(total, 'row') : `${matching.toLocaleString('en-US')} of ${count(total, 'row')}`;
  const facts = dotted(server, serverState, amount, dropped > 0 && `${count(dropped, 'older row')} dropped`);
  return (
    <p class="inline traffic-summary">
      <span class="muted">{facts}</span>
      {matching > rows.length && (
        <Button label="Show earlier rows" class="link" onClick={() => ask({ limit: rows.length + ROWS_PER_PAGE })} />
      )}
    </p>
  );
}

function Traffic(traffic: TrafficState) {
  const { server, rows, total, detail } = traffic;
  const body = useRef<HTMLDivElement>(null);
  useFirstFocus(body, '.traffic-list');
  const whyEmpty =
    total > 0 ? 'Nothing matches the filter.' : 'Nothing yet. Start the server, or call one of its tools.';
  return (
    <main class="traffic">
      <h1 class="sr-only">Traffic of {server}</h1>
      <Toolbar />
      <div class="traffic-body" ref={body}>
        {rows.length > 0 ? <List rows={rows} /> : <p class="traffic-empty muted">{whyEmpty}</p>}
        {detail && <Detail key={detail.id} detail={detail} />}
      </div>
      <Summary {...traffic} />
    </main>
  );
}

function Page() {
  return state.value && <Traffic {...state.value} />;
}

render(<Page />, document.getElementById('root') ?? document.body);
connect();
