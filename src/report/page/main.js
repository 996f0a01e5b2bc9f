// Where documents come from, and which view the address asks for. All that a reader picks is kept after the
// '#', so any view can be linked to.

function setting(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

function address(changes, kept = location.hash.slice(1)) {
  const settings = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(changes)) value ? settings.set(name, value) : settings.delete(name);
  return `#${settings}`;
}

/** Changes the view without adding to the browser's history. */
function choose(changes) {
  location.replace(address(changes));
}

const packedSource = {
  live: false,
  async unpack(id) {
    const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), letter => letter.charCodeAt(0));
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream('deflate'))).text();
  },
  index() { return this.indexText ??= this.unpack('index'); },
  run(position) { return this.unpack(`run-${position}`); },
};

const servedSource = {
  live: true,
  async get(path) {
    const reply = await fetch(path);
    if (!reply.ok) throw new Error(await reply.text());
    return reply.text();
  },
  index() { return this.get('index.json'); },
  run(position, name) { return this.get(`run.json?${new URLSearchParams({name})}`); },
};

class Page {
  constructor(source) {
    this.source = source;
    this.crumbs = h('nav');
    this.connection = h('span.connection', {role: 'status'});
    this.main = h('main');
    this.requests = 0;
    document.body.append(h('div.bar', h('b.brand', 'opsmith'), this.crumbs, this.connection), this.main);
  }

  async load() {
    const indexText = await this.source.index();
    const index = JSON.parse(indexText);
    const ops = index.summary.ops;
    const position = index.kind === 'one_run' ? 0 : ops.findIndex(op => op.name === setting('op'));
    if (position < 0) return {index, text: indexText};
    const row = ops[position];
    const runText = await this.source.run(position, row.name);
    return {index, row, run: JSON.parse(runText), text: JSON.stringify(row) + runText};
  }

  async refresh() {
    const request = ++this.requests;
    try {
      const loaded = await this.load();
      if (request !== this.requests) return;
      if (loaded.text + location.hash !== this.drawn) this.draw(loaded);
      this.drawn = loaded.text + location.hash;
      this.connection.replaceChildren(this.source.live ? h('span.pill.good', 'live') : '');
    } catch (error) {
      this.connection.replaceChildren(h('span.pill.bad', `Not up to date: ${error.message}`));
    }
    document.body.dataset.shows = location.hash;
  }

  draw({index, row, run}) {
    const listed = index.kind !== 'one_run';
    const back = h('a', {href: address({op: '', attempt: '', base: ''})}, index.summary.name);
    this.crumbs.replaceChildren(...(row && listed ? [back, h('span', row.name)] : [h('span', index.summary.name)]));
    document.title = `${row?.name ?? index.summary.name} · opsmith`;
    const focused = document.activeElement?.id;
    const view = row ? runView(row, run, index) : batchView(index);
    this.main.replaceChildren(...view.flat().filter(Boolean));
    if (focused) document.getElementById(focused)?.focus({preventScroll: true});
    if (row?.name !== this.shownOp) scrollTo(0, 0);
    this.shownOp = row?.name;
  }

  async follow() {
    if (!document.hidden) await this.refresh();
    setTimeout(() => this.follow(), 2000);
  }
}

addEventListener('DOMContentLoaded', () => {
  const page = new Page(document.getElementById('index') ? packedSource : servedSource);
  addEventListener('hashchange', () => page.refresh());
  page.source.live ? page.follow() : page.refresh();
});
