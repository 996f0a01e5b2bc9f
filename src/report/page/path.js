// The path through the workflow: a row for each state, and a column for each visit.

function visitWords(visit) {
  return [`${visit.state}: ${visit.why}`, assignments(visit.facts), duration(visit.seconds)].filter(Boolean).join('\n');
}

function visitMark(visit, x, y, own) {
  const made = own.filter(it => visit.attempts.includes(it.id));
  const names = made.length > 2 ? `${made[0].shortName}–${made.at(-1).shortName}` : made.map(it => it.shortName).join(',');
  const width = 10 + 6.5 * names.length;
  const refused = made.every(it => it.status === 'FAIL');
  return svg('g.visit', {transform: `translate(${x},${y})`}, svg('title', visitWords(visit)),
    made.length === 0 ? svg('circle.full', {r: 3.5}) :
      [svg(refused ? 'rect.full.bad' : 'rect.full', {x: -width / 2, y: -8, width, height: 16, rx: 8}),
        label(0, 4, 'middle', names, 'inverse')]);
}

function pathChart(path, own) {
  const states = [...new Set(path.map(it => it.state))];
  const left = 56 + 6.5 * Math.max(...states.map(it => it.length));
  const step = 22;
  const [width, height] = [left + step * path.length, 22 * states.length + 4];
  const x = i => left + step * (i + 0.5);
  const y = state => 22 * states.indexOf(state) + 13;
  const line = path.map(({state}, i) => i === 0 ? `M${x(0)},${y(state)}` :
    `C${x(i - 0.5)},${y(path[i - 1].state)} ${x(i - 0.5)},${y(state)} ${x(i)},${y(state)}`);
  const stay = state => total(path.filter(it => it.state === state), it => it.seconds);
  return h('div.scroll', svg('svg', {width, height, role: 'img', 'aria-label': path.map(it => it.state).join(', ')},
    states.map(state => [rule('grid', left, y(state), width, y(state)), label(0, y(state) + 4, 'start', state, 'strong'),
      stay(state) >= 0.05 && label(left - 10, y(state) + 4, 'end', duration(stay(state)))]),
    svg('path.steps', {d: line.join('')}),
    path.map((visit, i) => visitMark(visit, x(i), y(visit.state), own))));
}

function pathCard(run, attempts) {
  const phases = run.summary.phases.map((phase, i) => {
    const {path} = run.phases[i];
    const steps = table(['State', 'Why', 'The facts that decided', '>Stayed'],
      path.map(it => [it.state, h('span.wrap', it.why), h('code.wrap', assignments(it.facts)), duration(it.seconds)]));
    return path.length > 0 && h(`div.path.hue${i % 5}`,
      fold(`path ${phase.name}`, false, [h('span.dot'), h('b', phase.name), h('span.muted', counted(path.length, 'step'))],
        steps),
      pathChart(path, attempts.filter(it => it.phase === phase)));
  });
  return card('path', 'Path through the workflow', 'Numbers are attempts. Open a phase for the reasons', h('div.paths', phases));
}
