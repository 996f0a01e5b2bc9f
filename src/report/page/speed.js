// Speed over attempts: against the ceiling, or against the baseline where there is no ceiling.

function speedMeasure(attempts) {
  if (attempts.some(it => it.score?.share_of_ceiling > 0))
    return {field: 'share_of_ceiling', words: percent, tick: it => `${digits(100 * it)}%`, goal: 'ceiling'};
  return {field: 'speedup', words: times, tick: it => `${digits(it)}×`, goal: 'baseline'};
}

/** A phase's band, its name, and the steps of its best kernel. */
function speedBand(own, x, y, width, speedOf) {
  const [left, right] = [x(own[0]) - width / 2, x(own.at(-1)) + width / 2];
  const steps = own.filter(it => it.promoted && speedOf(it) !== undefined)
    .map((it, i) => i ? `H${x(it)}V${y(speedOf(it))}` : `M${x(it)},${y(speedOf(it))}`);
  const name = own[0].phase.name;
  return svg(`g.${own[0].hue}`,
    svg('rect.band', {x: left + 1, y: plot.top, width: Math.max(1, right - left - 2), height: plot.bottom - plot.top}),
    label((left + right) / 2, plot.height - 6, 'middle', right - left > 5.5 * name.length ? name : name.split('-')[0],
      'tinted'),
    steps.length > 0 && svg('path.steps', {d: `${steps.join('')}H${right - 1}`}));
}

function speedChart(attempts, picked, measure) {
  // A wrong kernel's speed says nothing, so it sits on the axis.
  const speedOf = it => it.correct ? it.score[measure.field] : undefined;
  const y = linearScale(1.1 * Math.max(1, ...attempts.map(it => speedOf(it) ?? 0)), plot.bottom, plot.top);
  const width = (plot.right - plot.left) / attempts.length;
  const x = attempt => plot.left + width * (attempts.indexOf(attempt) + 0.5);
  const phases = [...new Set(attempts.map(it => it.phase))];
  return chart(`Speed of each attempt against the ${measure.goal}`,
    phases.map(phase => speedBand(attempts.filter(it => it.phase === phase), x, y, width, speedOf)),
    levels(y, measure.tick),
    rule('goal', plot.left, y(1), plot.right, y(1)),
    label(plot.left + 8, y(1) - 7, 'start', measure.goal, 'good'),
    attempts.map((it, i) => [
      i % Math.ceil(24 / width) === 0 && label(x(it), plot.bottom + 20, 'middle', it.shortName),
      it.best && speedOf(it) !== undefined && label(x(it), y(speedOf(it)) - 13, 'middle', measure.words(speedOf(it)), 'strong'),
      attemptMark(it, picked, x(it), y(speedOf(it) ?? 0),
        speedOf(it) === undefined ? '' : `${micros(it.score.us)}: ${measure.words(speedOf(it))} of the ${measure.goal}`)]));
}

function speedCard(attempts, picked) {
  return card('speed', 'Speed over attempts', markLegend(), speedChart(attempts, picked, speedMeasure(attempts)));
}
