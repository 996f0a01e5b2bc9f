// Numbers as people read them. Each gives '' for a number that is absent.

function digits(value) {
  return value >= 999.5 ? Math.round(value).toLocaleString('en') : String(Number(value.toPrecision(3)));
}

function micros(us) {
  if (us === undefined) return '';
  return us < 999.5 ? `${digits(us)} µs` : us < 999.5e3 ? `${digits(us / 1e3)} ms` : `${digits(us / 1e6)} s`;
}

function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function percent(share) {
  return share === undefined ? '' : `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

function times(ratio) {
  return ratio === undefined ? '' : `${ratio.toFixed(ratio < 99.5 ? 2 : 0)}×`;
}

const twoDecimals = new Intl.NumberFormat('en', {minimumFractionDigits: 2, maximumFractionDigits: 2});

function dollars(amount) {
  return `$${twoDecimals.format(amount)}`;
}

function compact(value, unit = '') {
  const step = Math.max(0, Math.min(5, Math.floor(Math.log10(value || 1) / 3)));
  return digits(value / 1000 ** step) + (unit && ' ') + ['', 'k', 'M', 'G', 'T', 'P'][step] + unit;
}

function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

function moment(timestamp) {
  return timestamp && `${timestamp.slice(0, 16).replace('T', ' ')} UTC`;
}

function assignments(values) {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`).join(' ');
}

function total(items, amount) {
  return items.reduce((sum, item) => sum + amount(item), 0);
}
