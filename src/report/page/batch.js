// The view of a batch, or of several workspaces.

/** The worst first. */
const statusOrder = ['ERROR', 'FAIL', 'WAITING', 'INTERRUPTED', 'BELOW_THRESHOLD', 'RUNNING', 'NOT_STARTED', 'PASS'];
const rowsAtFirst = 100;

function opLink(name) {
  return h('a', {href: address({op: name})}, name);
}

const opColumns = [
  {key: 'name', title: 'Operator', value: op => op.name, cell: op => opLink(op.name)},
  {key: 'status', title: 'Status', value: op => statusOrder.indexOf(op.status), cell: op => pill(op.status)},
  {key: 'target', title: 'Target', value: op => op.target, cell: op => op.target},
  {key: 'us', title: 'Time', number: true, cell: op => micros(op.us)},
  {key: 'ratio', title: 'Speed-up', number: true, cell: op => times(op.ratio)},
  {key: 'against', title: 'Baseline', value: op => op.against ?? '', cell: op => op.against},
  {key: 'share_of_ceiling', title: 'Of ceiling', number: true, cell: op => shareCell(op.share_of_ceiling)},
  {key: 'spawns', title: 'Turns', number: true, cell: op => op.spawns},
  {key: 'dollars', title: 'Cost', number: true, cell: op => dollars(op.dollars)},
  {key: 'seconds', title: 'Worked', number: true, cell: op => duration(op.seconds)},
  {key: 'reason', title: 'Note', value: op => op.reason, cell: op => h('div.note', {title: op.reason}, op.reason)},
];

function opSorting() {
  const wanted = setting('sort') ?? '';
  const column = opColumns.find(it => it.key === wanted.replace(/^-/, '')) ?? opColumns[1];
  return {column, sign: wanted.startsWith('-') ? -1 : 1};
}

/** An operator that lacks the figure comes last in both directions. */
function sortedOps(ops) {
  const {column, sign} = opSorting();
  const value = column.value ?? (op => op[column.key]);
  const words = new Intl.Collator('en', {numeric: true});
  return [...ops].sort((left, right) => {
    const [a, b] = [value(left), value(right)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (typeof a === 'string' ? words.compare(a, b) : a - b);
  });
}

function opHeading(column) {
  const sorting = opSorting();
  const sign = sorting.column === column ? sorting.sign : 0;
  const sort = () => choose({sort: (sign > 0 ? '-' : '') + column.key});
  return h(column.number ? 'th.num' : 'th', {'aria-sort': sign ? (sign > 0 ? 'ascending' : 'descending') : null},
    h('button', {id: `sort-${column.key}`, onclick: sort}, column.title));
}

function opTable(ops, words) {
  const status = setting('status');
  const fits = op => `${op.name} ${op.target} ${op.reason}`.toLowerCase().includes(words.toLowerCase());
  const found = sortedOps(ops.filter(op => (!status || op.status === status) && fits(op)));
  if (!found.length) return [h('p.empty', ops.length ? 'No operator fits.' : 'There is no workspace here yet.')];
  const shown = setting('all') ? found : found.slice(0, rowsAtFirst);
  const row = op => h('tr', opColumns.map(column => h(column.number ? 'td.num' : 'td', column.cell(op))));
  const list = h('div.scroll', h('table', h('thead', h('tr', opColumns.map(opHeading))), h('tbody', shown.map(row))));
  if (shown.length === found.length) return [list];
  return [list, h('button.more', {id: 'all', onclick: () => choose({all: '1'})},
    `Show all ${counted(found.length, 'operator')}, each against its own baseline`)];
}

function statusCounts(ops) {
  return statusOrder.map(status => [status, ops.filter(op => op.status === status).length]).filter(([, n]) => n);
}

let opFilter;

function opsCard(ops) {
  // One field for the page's life, so that drawing again loses nothing that is being typed.
  opFilter ??= h('input', {id: 'filter', type: 'search', placeholder: 'Filter', 'aria-label': 'Filter operators'});
  const list = h('div', opTable(ops, opFilter.value));
  opFilter.oninput = () => list.replaceChildren(...opTable(ops, opFilter.value));
  const chip = ([status, count]) => {
    const pressed = setting('status') === status;
    return h('button.chip', {id: `only-${status}`, 'aria-pressed': String(pressed),
      onclick: () => choose({status: pressed ? '' : status})}, pill(status), count);
  };
  return card('operators', 'Operators', [statusCounts(ops).map(chip), opFilter], list);
}

function tile(title, figure, ...below) {
  return h('div.tile', h('div.label', title), h('div.figure', figure), below);
}

function shareHistogram(shares) {
  const bins = Array(20).fill(0);
  for (const share of shares) ++bins[Math.max(0, Math.min(19, Math.floor(share * 20)))];
  const tallest = Math.max(...bins);
  return h('div.histogram', bins.map((count, i) => h('span', {
    title: `${counted(count, 'operator')} from ${5 * i}%`, style: {height: `${100 * count / tallest}%`}})));
}

function batchTiles({kind, summary: {ops, totals, seconds_left}}) {
  const shares = ops.map(op => op.share_of_ceiling).filter(it => it !== undefined).sort((a, b) => a - b);
  const ratios = ops.map(op => op.ratio).filter(it => it > 0);
  const median = (shares[(shares.length - 1) >> 1] + shares[shares.length >> 1]) / 2;
  const part = ([status, count]) => h(`span.${toneOf(status)}`, {title: `${count} ${status}`, style: {flexGrow: count}});
  const left = seconds_left === undefined ? '' : `, about ${duration(seconds_left)} left`;
  return h('div.tiles',
    tile('Passed', [totals.passed.toLocaleString('en'), h('small', `of ${totals.ops.toLocaleString('en')}`)],
      h('div.stack', statusCounts(ops).reverse().map(part))),
    shares.length > 0 && tile('Of ceiling', [percent(median), h('small', 'median')], shareHistogram(shares)),
    ratios.length > 0 && tile('Speed-up', times(Math.exp(total(ratios, Math.log) / ratios.length)),
      h('div.muted', `geometric mean of ${counted(ratios.length, 'operator')}`)),
    tile(kind === 'batch' ? 'Cost tonight' : 'Cost', dollars(totals.dollars),
      h('div.muted', `${duration(totals.seconds)} of work${left}`)));
}

function regressionsCard(regressions) {
  return card('regressions', 'Worse than the night before', counted(regressions.length, 'regression'),
    h('div.limited', table(['Operator', 'What', 'Before', 'Now', 'Detail'], regressions.map(it =>
      [opLink(it.name), it.kind, it.before, h('b.bad', it.now), h('div.note', {title: it.detail}, it.detail)]))));
}

function lanesCard({lanes, totals}) {
  return card('lanes', 'Lanes', '', table(['Lane', '>Measurements', '>Busy', 'State'], lanes.map(lane => [
    h('code', lane.address), lane.measurements, totals.seconds ? shareCell(lane.busy_seconds / totals.seconds) : '',
    lane.parked ? h('span.bad', `parked: ${lane.parked}`) : 'in service'])));
}

function batchView(index) {
  const batch = index.summary;
  const about = index.kind === 'batch' ? `Night ${batch.night}, started ${moment(batch.started)}` : '';
  return [
    h('div.heading', h('h1', batch.name), batch.running && pill('RUNNING'), h('p', about)),
    batch.stop && h('p.banner', `Work is left over: ${batch.stop}`),
    batchTiles(index),
    batch.regressions.length > 0 && regressionsCard(batch.regressions),
    opsCard(batch.ops),
    batch.lanes.length > 0 && lanesCard(batch),
  ];
}
