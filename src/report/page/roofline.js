// Each timed case of each attempt, under the roof of its hardware.

function rooflinePoints(attempts) {
  return attempts.flatMap(attempt => Object.entries(attempt.verification?.mfu_ceiling.per_case ?? {})
    .filter(([, it]) => [it.flops, it.measured_us, it.achievable_us, it.arithmetic_intensity, it.ridge_ai, it.peak_TFLOPS]
      .every(value => value > 0))
    .map(([name, it]) => ({
      attempt, name, ceiling: it, intensity: it.arithmetic_intensity, ridge: it.ridge_ai, peak: it.peak_TFLOPS * 1e12,
      rate: it.flops / it.measured_us * 1e6, achievable: it.flops / it.achievable_us * 1e6,
    })));
}

function lastOfEach(items, keyOf) {
  return [...new Map(items.map(item => [keyOf(item), item])).values()];
}

/** Cases differ in their roofs, as their data lies in different levels of memory. The picked one's is named. */
function roof(point, x, y, named) {
  const start = Math.max(x.low, y.low * point.ridge / point.peak);
  const corners = [[start, point.peak * start / point.ridge], [point.ridge, point.peak], [x.high, point.peak]]
    .map(([intensity, rate]) => [x(intensity), y(rate)]);
  const line = svg(named ? 'polyline.roof' : 'polyline.roof.other', {points: corners.join(' ')});
  if (!named) return line;
  const [[x0, y0], [x1, y1]] = corners;
  const turn = `translate(${x0},${y0}) rotate(${Math.atan2(y1 - y0, x1 - x0) * 180 / Math.PI})`;
  return [
    svg('polygon.under', {points: [...corners, [plot.right, plot.bottom], [x0, plot.bottom]].join(' ')}), line,
    label(plot.right - 4, y1 - 7, 'end', `peak ${compact(point.peak, 'FLOP/s')}`, 'strong'),
    svg('g', {transform: turn}, label(14, -7, 'start', compact(point.peak / point.ridge, 'B/s'), 'strong')),
  ];
}

/** The attempts of one case share an intensity, so marks that would hide each other step aside. */
function spreadMarks(points, x, y, picked) {
  const placed = [];
  const byWeight = [...points].sort((a, b) => b.attempt.best - a.attempt.best);
  return byWeight.map(point => {
    const top = y(point.rate);
    const isFree = left => placed.every(([a, b]) => Math.hypot(a - left, b - top) > 9);
    const places = [0, 10, -10, 20, -20, 30, -30].map(step => x(point.intensity) + step);
    const left = places.find(isFree) ?? places[placed.length % places.length];
    placed.push([left, top]);
    const {ceiling} = point;
    return attemptMark(point.attempt, picked, left, top, `${point.name}\n${compact(point.rate, 'FLOP/s')} in ` +
      `${micros(ceiling.measured_us)}: ${percent(ceiling.gap_to_achievable)} of the ceiling, bound by ${ceiling.limited_by}`);
  }).reverse();
}

function rooflineChart(points, picked) {
  const span = values => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const [left, right] = span(points.flatMap(it => [it.intensity, it.ridge]));
  const [low, high] = span(points.flatMap(it => [it.rate, it.peak, it.achievable]));
  const x = logScale(left / 4, right * 4, plot.left, plot.right);
  const y = logScale(low / 2, high * 1.5, plot.bottom, plot.top + 12);
  const named = points.find(it => it.attempt === picked) ?? points.at(-1);
  const roofKey = it => `${it.peak.toPrecision(2)} ${it.ridge.toPrecision(2)}`;
  const goals = lastOfEach(points, it => `${it.attempt.phase.direction} ${it.name}`);
  return chart('Roofline with every timed attempt',
    levels(y, compact),
    x.ticks.map(tick => [rule('grid', x(tick), plot.top, x(tick), plot.bottom),
      label(x(tick), plot.bottom + 16, 'middle', compact(tick))]),
    label(plot.left - 8, plot.top, 'end', 'FLOP/s'),
    label((plot.left + plot.right) / 2, plot.height - 6, 'middle', 'FLOPs for each byte moved'),
    lastOfEach([...goals, named], roofKey).map(it => roof(it, x, y, it === named)),
    goals.map(it => svg('g', svg('title', `The ceiling at ${it.name}: ${compact(it.achievable, 'FLOP/s')}`),
      rule('lane', x(it.intensity), y(it.achievable), x(it.intensity), plot.bottom),
      rule('goal', x(it.intensity) - 12, y(it.achievable), x(it.intensity) + 12, y(it.achievable)))),
    spreadMarks(points, x, y, picked));
}

function rooflineCard(attempts, picked) {
  const points = rooflinePoints(attempts);
  if (!points.length) {
    const movesOnly = attempts.some(it => it.verification?.performance.cases.some(timed => timed.flops === 0));
    return card('roofline', 'Roofline', '', h('p.empty', movesOnly ?
      'This operator has no FLOPs, so its ceiling is the bandwidth alone.' : 'No attempt has both a time and a ceiling.'));
  }
  const drawn = new Set(points.map(it => it.attempt));
  const absent = attempts.filter(it => !drawn.has(it)).map(it => it.key);
  const hardware = points.at(-1).attempt.verification.mfu_ceiling.hw;
  return card('roofline', `Roofline of ${hardware}`, h('span.legend', h('span', h('span.good', '━'), ' ceiling')),
    rooflineChart(points, picked),
    absent.length > 0 && h('p.muted.foot', `Not timed: ${absent.slice(0, 6).join(', ')}`,
      absent.length > 6 && ` and ${absent.length - 6} more`));
}
