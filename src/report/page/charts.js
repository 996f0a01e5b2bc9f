// What the two plots share: scales, a frame, and the mark of an attempt.

const plot = {width: 580, height: 300, left: 48, right: 566, top: 14, bottom: 258};

function linearScale(high, from, to) {
  const unit = 10 ** Math.floor(Math.log10(high / 5));
  const step = unit * [1, 2, 2.5, 5, 10].find(it => high / (unit * it) <= 6);
  const ticks = Array.from({length: Math.floor(high / step) + 1}, (_, i) => i * step);
  return Object.assign(value => from + (to - from) * value / high, {ticks});
}

function logScale(low, high, from, to) {
  const decades = Math.log10(high / low);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 8))
    ticks.push(...(decades < 3 ? [1, 2, 5] : [1]).map(it => it * 10 ** power).filter(it => it >= low && it <= high));
  return Object.assign(value => from + (to - from) * Math.log10(value / low) / decades, {ticks, low, high});
}

function chart(description, ...content) {
  return svg('svg.chart', {viewBox: `0 0 ${plot.width} ${plot.height}`, role: 'img', 'aria-label': description}, content);
}

function label(x, y, anchor, text, classes = '') {
  return svg(`text.${classes}`, {x, y, 'text-anchor': anchor}, text);
}

function rule(classes, x1, y1, x2, y2) {
  return svg(`line.${classes}`, {x1, y1, x2, y2});
}

function levels(y, words) {
  return y.ticks.map(tick => [rule('grid', plot.left, y(tick), plot.right, y(tick)),
    label(plot.left - 8, y(tick) + 4, 'end', words(tick))]);
}

/** A cross if it was refused, a full dot if it is or was the best, else a ring, which is dotted until it is judged. */
function attemptMark(attempt, picked, x, y, about) {
  const shape = attempt.status === 'FAIL' ? svg('path.cross', {d: 'M-4,-4L4,4M-4,4L4,-4'}) :
    svg(attempt.promoted ? 'circle.full' : 'circle.ring', {r: attempt.best ? 5.5 : 4});
  return svg(`g.mark.${attempt.score ? attempt.hue : 'idle'}`,
    {transform: `translate(${x},${y})`, 'data-attempt': attempt.key, onclick: () => pick(attempt)},
    svg('title', `${attempt.key}: ${attempt.verdict}\n${about}`),
    svg(attempt === picked ? 'circle.halo' : 'circle.reach', {r: 10}), shape);
}

function markLegend() {
  return h('span.legend', h('span', '● best so far'), h('span', '○ correct'), h('span', h('span.bad', '✕'), ' refused'));
}
