// The view of one workspace.

/** Every attempt of every phase in order, each with all that is known of it. */
function attemptsOf(run) {
  return run.summary.phases.flatMap((phase, p) => phase.attempts.map((attempt, i) => {
    const label = id => id === 0 ? 'start' : String(id).padStart(3, '0');
    const status = attempt.score?.status;
    return {
      ...attempt, ...run.phases[p].attempts[i], phase, status,
      key: `${phase.name}/${label(attempt.id)}`,
      parentKey: attempt.parent === undefined ? undefined : `${phase.name}/${label(attempt.parent)}`,
      shortName: attempt.id === 0 ? 'start' : String(attempt.id),
      hue: `hue${p % 5}`,
      correct: status === 'PASS' || status === 'BELOW_THRESHOLD',
      best: phase.best === attempt.id,
    };
  }));
}

function pick(attempt) {
  choose({attempt: attempt.key, base: ''});
}

function phaseTile(phase, position, attempts) {
  const score = attempts.find(it => it.phase === phase && it.best)?.score;
  const share = score?.share_of_ceiling;
  const why = phase.why || (phase.state && `in state ${phase.state}`);
  return tile([h(`span.dot.hue${position % 5}`), phase.name, pill(phase.status)],
    [micros(score?.us) || '–', score?.speedup !== undefined && h('small', `${times(score.speedup)} the baseline (${score.against})`)],
    share !== undefined && h('div.gauge', meter(share, `hue${position % 5}`), `${percent(share)} of ceiling`),
    h('div.muted', why),
    phase.archive_commit && h('div.muted', 'archived as ', h('code', phase.archive_commit.slice(0, 12))));
}

function runBanners({question, choices, problem, status}) {
  return [
    question && h('p.banner', question, h('br'),
      h('code', choices.length ? `opsmith decide WS ${choices.join('|')}` : 'opsmith resume WS')),
    status === 'INTERRUPTED' && h('p.banner', problem ?? 'No engine is at work here.', h('br'),
      h('code', 'opsmith resume WS')),
  ];
}

function attemptRow(attempt, picked) {
  const score = attempt.correct ? attempt.score : {};
  const words = attempt.verdict.replace(attempt.status, '').replace(/^[, ]+/, '');
  return {
    attributes: {class: attempt === picked ? 'pickable picked' : 'pickable', onclick: () => pick(attempt)},
    cells: [
      h('button', {id: `pick-${attempt.key}`}, h(`span.dot.${attempt.hue}`), attempt.key),
      attempt.parent === 0 ? 'start' : attempt.parent, attempt.role,
      [attempt.status && pill(attempt.status), ' ', h(attempt.best ? 'b' : 'span.muted', words)],
      micros(score.us), times(score.speedup), score.against, shareCell(score.share_of_ceiling, attempt.hue),
      attempt.id > 0 && dollars(attempt.cost.dollars), h('div.note', {title: attempt.summary}, attempt.summary)],
  };
}

function attemptsCard(attempts, picked) {
  return card('attempts', 'Attempts', 'Pick one to see its gates and its source', h('div.limited', table(
    ['Attempt', 'From', 'Role', 'Verdict', '>Time', '>Speed-up', 'Baseline', '>Of ceiling', '>Cost', 'The agent says'],
    attempts.map(attempt => attemptRow(attempt, picked)))));
}

function costCard({spent, budget}, attempts) {
  const turns = attempts.filter(it => it.id > 0);
  const who = it => `${it.role}\n${it.backend}`;
  const rows = [...new Set(turns.map(who))].map(key => {
    const own = turns.filter(it => who(it) === key);
    const sum = field => total(own, it => it.cost[field]);
    return [own[0].role, own[0].backend, own.length, compact(sum('input_tokens')), compact(sum('output_tokens')),
      duration(sum('seconds')), dollars(sum('dollars'))];
  });
  const limits = [['dollars', dollars], ['spawns', n => counted(n, 'turn')], ['hours', it => duration(it * 3600)]]
    .filter(([name]) => budget[name] !== undefined)
    .map(([name, words]) => h('span.gauge', meter(spent[name] / budget[name]),
      `${percent(spent[name] / budget[name])} of ${words(budget[name])}`));
  return card('cost', 'Cost', limits.length ? limits : 'No budget is set',
    table(['Role', 'Backend', '>Turns', '>Tokens in', '>Tokens out', '>Agents\' time', '>Cost'], rows));
}

function runWithoutPage(row, run) {
  return [
    h('div.heading', h('h1', row.name), pill(row.status)),
    h('p.banner', run.problem ?? (row.reason || 'This operator has no workspace yet.')),
  ];
}

function runView(row, run, index) {
  if (!run.summary) return runWithoutPage(row, run);
  const summary = run.summary;
  const attempts = attemptsOf(run);
  const picked = attempts.find(it => it.key === setting('attempt')) ??
    (summary.status === 'FAIL' ? attempts.at(-1) : attempts.findLast(it => it.best) ?? attempts.at(-1));
  const {spent} = summary;
  const about = [summary.target, run.lane !== 'local' && run.lane, moment(run.started)].filter(Boolean).join(' · ');
  return [
    h('div.heading', h('h1', summary.op), pill(summary.status), h('span.muted', about), h('p', run.description)),
    index.kind === 'batch' && row.status !== summary.status && h('p.banner', `In the batch: ${row.status} ${row.reason}`),
    runBanners(summary),
    h('div.tiles', summary.phases.map((phase, i) => phaseTile(phase, i, attempts)),
      tile('Cost', [dollars(spent.dollars), h('small', counted(spent.spawns, 'turn'))],
        h('div.muted', `${duration(spent.hours * 3600)} of work`),
        h('div.muted', `${compact(spent.input_tokens)} tokens in, ${compact(spent.output_tokens)} out`))),
    picked && [
      h('div.pair', rooflineCard(attempts, picked), speedCard(attempts, picked)),
      attemptsCard(attempts, picked),
      gatesCard(picked),
      attempts.some(it => it.files) && diffCard(run.sources, attempts, picked),
    ],
    pathCard(run, attempts),
    picked && costCard(summary, attempts),
  ];
}
