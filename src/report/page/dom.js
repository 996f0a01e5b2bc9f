// Elements are made here and nowhere else. A string only ever becomes a text node or an attribute's value.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? '' : value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

/** h('td.num', {title: 'x'}, child, [children]). The attributes may be left out. */
function make(create, selector, rest) {
  const [tag, ...classes] = selector.split('.');
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const node = fill(create(tag), attributes, rest);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

function h(selector, ...rest) {
  return make(tag => document.createElement(tag), selector, rest);
}

function svg(selector, ...rest) {
  return make(tag => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, rest);
}

function card(id, title, aside, ...content) {
  return h('section.card', {id}, h('header', h('h2', title), h('div.aside', aside)), content);
}

/** A heading that starts with '>' belongs to a column of numbers. */
function table(headings, rows) {
  const cell = (tag, i, content) => h(tag + (headings[i].startsWith('>') ? '.num' : ''), content);
  return h('div.scroll', h('table',
    h('thead', h('tr', headings.map((text, i) => cell('th', i, text.replace(/^>/, ''))))),
    h('tbody', rows.map(row => h('tr', row.attributes ?? {}, (row.cells ?? row).map((it, i) => cell('td', i, it)))))));
}

function facts(pairs) {
  return h('dl', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));
}

function meter(share, tone = '') {
  return h(`span.meter.${tone}`, h('span', {style: {width: `${100 * Math.min(1, share)}%`}}));
}

function shareCell(share, tone = '') {
  return share === undefined ? '' : h('span.share', percent(share), meter(share, tone));
}

const tones = {
  PASS: 'good', pass: 'good', BELOW_THRESHOLD: 'slow', FAIL: 'bad', fail: 'bad', ERROR: 'bad', error: 'bad',
  RUNNING: 'busy', WAITING: 'asks',
};

function toneOf(status) {
  return tones[status] ?? 'idle';
}

function pill(status) {
  return h(`span.pill.${toneOf(status)}`, status.replaceAll('_', ' '));
}

const foldedByReader = new Map();

/** A <details> that stays as the reader left it when the page is drawn again. */
function fold(key, openAtFirst, summary, ...content) {
  const remember = () => foldedByReader.set(key, !node.open);
  const node = h('details', {open: foldedByReader.get(key) ?? openAtFirst}, h('summary', {onclick: remember}, summary),
    content);
  return node;
}
