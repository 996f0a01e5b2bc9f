// The difference between any two attempts' kernels.

const contextLines = 3;
const linesAtOnce = 400;
const codeTokens = new RegExp([
  /(\/\/.*|\/\*.*?(?:\*\/|$))/, /("(?:[^"\\]|\\.)*"|\b\d[\w.']*)/,
  /(^\s*#\s*\w+|\b(?:auto|bool|break|case|class|const|constexpr|continue|double|else|extern|float|for|if|inline|int|namespace|return|static|struct|template|typename|unsigned|using|void|while)\b)/,
].map(it => it.source).join('|'));

function colouredCode(text) {
  if (text.length > 500) return text;
  return text.split(codeTokens).map((part, i) =>
    part && i % 4 ? h(`span.${['comment', 'literal', 'keyword'][i % 4 - 1]}`, part) : part);
}

/** Where as many lines came as went, each is given the span that differs from its counterpart. */
function markChangedSpans(lines) {
  for (const {index, 1: gone, 2: come} of lines.map(it => it.sign).join('').matchAll(/(-+)(\+*)/g)) {
    for (let i = 0; gone.length === come.length && i < gone.length; ++i) {
      const pair = [lines[index + i], lines[index + gone.length + i]];
      const [start, end] = commonEnds(pair[0].text, pair[1].text);
      if (start + end > pair[0].text.length / 2) for (const line of pair) line.span = [start, line.text.length - end];
    }
  }
}

function codeRow({sign, text, before, after, span}) {
  const code = !span ? colouredCode(text) :
    [colouredCode(text.slice(0, span[0])), h('mark', text.slice(...span)), colouredCode(text.slice(span[1]))];
  return h(`tr.${{'+': 'added', '-': 'removed'}[sign] ?? ''}`, h('td.at', before), h('td.at', after), h('td.sign', sign),
    h('td.text', code));
}

/** A row that stands for `lines` until it is clicked. */
function foldedRow(lines, words) {
  const show = () => row.replaceWith(...lines.slice(0, linesAtOnce).map(codeRow),
    ...lines.length > linesAtOnce ? [foldedRow(lines.slice(linesAtOnce), words)] : []);
  const row = h('tr.folded', h('td', {colspan: 4}, h('button', {onclick: show}, counted(lines.length, words))));
  return row;
}

function diffRows(lines) {
  const isNear = i => lines.slice(Math.max(0, i - contextLines), i + contextLines + 1).some(it => it.sign !== ' ');
  const rows = [];
  for (let i = 0, end; i < lines.length; i = end) {
    if (rows.length >= linesAtOnce) return [...rows, foldedRow(lines.slice(i), 'more line')];
    for (end = i; end < lines.length && !isNear(end);) ++end;
    rows.push(end > i + 1 ? foldedRow(lines.slice(i, end), 'unchanged line') : codeRow(lines[i]));
    end = Math.max(end, i + 1);
  }
  return rows;
}

function fileDiff(name, before, after) {
  const linesOf = text => text ? text.replace(/\n$/, '').split('\n') : [];
  const lines = lineEdits(linesOf(before), linesOf(after));
  markChangedSpans(lines);
  const count = sign => lines.filter(it => it.sign === sign).length;
  const state = before === undefined ? 'new' : after === undefined ? 'deleted' : before === after ? 'unchanged' : '';
  return h('div.file', h('div.name', h('code', name), h('span.muted', state), h('span.good', `+${count('+')}`),
    h('span.bad', `−${count('-')}`)), h('table.code', h('tbody', diffRows(lines))));
}

function diffCard(sources, attempts, picked) {
  const keyed = key => attempts.find(it => it.key === key);
  const base = keyed(setting('base') ?? picked.parentKey);
  const menu = (id, chosen, first, change) => h('select', {id, 'aria-label': id, onchange: it => change(it.target.value)},
    first, attempts.map(it => h('option', {value: it.key, selected: it === chosen}, it.key)));
  const menus = [menu('from', base, h('option', {value: 'nothing'}, 'nothing'), key => choose({base: key})), '→',
    menu('to', picked, '', key => choose({attempt: key, base: base?.key ?? 'nothing'}))];
  const lacking = [base, picked].find(it => it && !it.files);
  if (lacking) return card('diff', 'Source', menus, h('p.empty', `There is no source of ${lacking.key} here. `, lacking.notes.join(' ')));
  const [before, after] = [base?.files ?? {}, picked.files].map(files =>
    new Map(Object.entries(files).map(([name, place]) => [name, sources[place]])));
  const names = [...new Set([...before.keys(), ...after.keys()])].sort();
  return card('diff', 'Source', menus, names.map(name => fileDiff(name, before.get(name), after.get(name))),
    names.length === 0 && h('p.empty', 'The kernel has no files.'));
}
