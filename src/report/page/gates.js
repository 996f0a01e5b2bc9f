// One attempt's gates, each with what was measured for it. A gate that is not named here, such as a
// plugin's, shows its verdict, reason and detail.

function limitShare(error, limit) {
  return limit > 0 && error !== null ? error / limit : 0;
}

function errorCell(error, limit) {
  const share = limitShare(error, limit);
  return h('span.share', `${error?.toExponential(1)} of ${limit?.toExponential(1)}`, meter(share, share > 1 ? 'bad' : 'good'));
}

function precisionEvidence({precision: {cases, policy}}, observed) {
  if (!cases.length) return [];
  const worst = Math.max(...cases.flatMap(it =>
    [limitShare(it.mean_error, it.mean_limit), limitShare(it.max_error, it.max_limit)]));
  const compared = observed ? `${compact(observed.values)} values against fp64; ` : '';
  return [`${compared}the worst error is ${percent(worst)} of its limit`,
    policy && h('p', `Lower precision by design: ${policy.reason}`),
    table(['Worst cases', 'Type', 'Inputs', 'Output', '>Mean error', '>Largest error'], cases.map(it => [
      assignments(it.dims) || it.kind.replace('_', ' '), it.dtype, it.profile, it.tensor,
      errorCell(it.mean_error, it.mean_limit), errorCell(it.max_error, it.max_limit)]))];
}

function performanceEvidence({performance, mfu_ceiling: {per_case, skipped}}) {
  if (!performance.cases.length) return [];
  const against = (other, it) => it &&
    `${times(it.ratio)} the ${other} (${digits(it.low)} to ${digits(it.high)}${it.call === 'same' ? ', inside the noise' : ''})`;
  const isPytorch = performance.versus_eager !== undefined;
  const ceilings = Object.values(per_case);
  const advice = [...ceilings.flatMap(it => [it.verdict, ...it.levers ?? [], ...it.warnings]),
    ...performance.cases.flatMap(it => it.advice ?? []), ...skipped.map(it => `No ceiling for ${it.name}: ${it.reason}`)];
  if (performance.compiled_problem) advice.push(`A time for torch.compile is missing: ${performance.compiled_problem}`);
  return [
    [`${micros(performance.us)} on ${counted(performance.threads, 'thread')}`, against('baseline', performance.versus_baseline),
      against('speed of eager PyTorch', performance.versus_eager), against('speed of torch.compile', performance.versus_compiled),
      against('best before it', performance.versus_rival)].filter(Boolean).join('; '),
    table(['Case', '>Median', '>Between', '>Samples', `>Baseline (${performance.baseline_name ?? performance.baseline})`,
      ...isPytorch ? ['>Eager', '>Compiled'] : [], '>Of ceiling', 'Bound by'],
      performance.cases.map(it => [it.name, micros(it.us), `${micros(it.us_low)} and ${micros(it.us_high)}`, it.samples,
        micros(it.baseline_us), ...isPytorch ? [micros(it.eager_us), micros(it.compiled_us)] : [],
        shareCell(per_case[it.name]?.gap_to_achievable), per_case[it.name]?.limited_by])),
    [...new Set(advice)].map(text => h('p.muted', text))];
}

function plausibilityEvidence({mfu_ceiling: {per_case}}) {
  const cases = Object.entries(per_case);
  if (!cases.length) return [];
  return [`at least ${times(Math.min(...cases.map(([, it]) => it.measured_us / it.floor_us)))} the time that the hardware needs`,
    table(['Case', '>Measured', '>Floor'], cases.map(([name, it]) => [name, micros(it.measured_us), micros(it.floor_us)]))];
}

/** Each gives a line, then anything that belongs under it. `seen` is absent in the report of a large batch. */
const gateEvidence = new Map(Object.entries({
  build: ({provenance}, seen, verdict) =>
    [provenance.toolchain, verdict === 'pass' && seen?.build_log && h('pre', seen.build_log)],
  symbols: (_, seen) => seen ? [`imports ${counted(seen.imported_symbols.length, 'symbol')}`,
    seen.imported_symbols.length > 0 && h('pre', seen.imported_symbols.join(' '))] : [],
  execution: ({provenance}, seen) =>
    [[seen && counted(seen.trials, 'trial'), `sandbox: ${provenance.sandbox}`, provenance.device].filter(Boolean).join('; ')],
  coverage: (_, seen) => seen ?
    [`${seen.trials} of ${counted(seen.planned_trials, 'planned trial')}, ${seen.held_back_trials} of them held back`] : [],
  precision: precisionEvidence,
  determinism: ({determinism: {policy, bit_identical}}, seen) => bit_identical === undefined ? [policy] :
    [`${policy}; ${bit_identical ? 'the same' : 'different'} bits in ${seen ? counted(seen.repeated_trials, 'repeated trial') : 'repeated trials'}`],
  sanitizer: (_, seen) => seen?.sanitizer_trials === undefined ? [] : [counted(seen.sanitizer_trials, 'trial')],
  performance: performanceEvidence,
  plausibility: plausibilityEvidence,
  source: ({source}) => source ? [`run on ${source.target} (${source.lane}) with ${source.toolchain}`] : [],
  provenance: ({provenance: it}) => [`source ${it.source_sha256.slice(0, 12)}`,
    facts([['Source', it.source_sha256], ['Binary', it.binary_sha256], ['Operator', it.op_sha256]])],
}));

function gateRow(attempt, name, {verdict, reason, detail}) {
  const judged = verdict === 'pass' || verdict === 'fail';
  const [line, ...more] = (judged && gateEvidence.get(name)?.(attempt.verification, attempt.observed, verdict)) || [];
  const refuses = verdict === 'fail' || (verdict === 'error' && reason !== 'NO_EVIDENCE');
  const below = [refuses && detail && h('pre', detail), ...more].filter(Boolean);
  const summary = [h('b', name), pill(verdict),
    h('span.muted', reason && h(refuses ? 'code.bad' : 'code', reason), ' ', verdict === 'pass' ? line : !refuses && detail)];
  return h('div.gate', {'data-gate': name}, below.length === 0 ? h('div.line', summary) :
    fold(`${name} ${refuses}`, refuses, summary, h('div.evidence', below)));
}

function gatesCard(attempt) {
  const known = [...gateEvidence.keys()];
  const rank = ([name, {verdict}]) =>
    100 * ['fail', 'error', 'pass', 'skip'].indexOf(verdict) + (known.includes(name) ? known.indexOf(name) : 99);
  const gates = Object.entries(attempt.verification?.gates ?? {}).sort((a, b) => rank(a) - rank(b));
  const seconds = attempt.observed?.seconds.total;
  return card('gates', `Gates of ${attempt.key}`,
    [attempt.verification?.final === false && 'a quick verdict', seconds !== undefined && `measured in ${duration(seconds)}`]
      .filter(Boolean).join(', '),
    attempt.notes.map(note => h('p.banner', note)),
    facts([['Asked to', attempt.approach], ['The agent says', attempt.summary]]),
    gates.map(([name, verdict]) => gateRow(attempt, name, verdict)),
    !attempt.score && h('p.empty', `This attempt is ${attempt.verdict}.`));
}
