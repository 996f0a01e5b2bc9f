// The shortest way from one list of lines to another, by Myers' algorithm.

/** Past this many edits the search would hold up the page, so the rest counts as rewritten. */
const maxEdits = 2000;

/** For each number of edits, how far along `a` each diagonal gets. Null if it takes too many. */
function furthestReaches(a, b) {
  const rounds = [];
  for (let edits = 0; edits <= maxEdits; ++edits) {
    const [before, reach] = [rounds.at(-1), new Int32Array(edits + 1)];
    rounds.push(reach);
    for (let slot = 0; slot <= edits; ++slot) {
      let i = edits === 0 ? 0 : comesByAdding(before, slot) ? before[slot] : before[slot - 1] + 1;
      let j = i - (2 * slot - edits);
      while (i < a.length && j < b.length && a[i] === b[j]) { ++i; ++j; }
      reach[slot] = i;
      if (i >= a.length && j >= b.length) return rounds;
    }
  }
  return null;
}

function comesByAdding(before, slot) {
  return slot === 0 || (slot < before.length && before[slot - 1] < before[slot]);
}

/** A string with ' ', '-' or '+' for each line. */
function middleSigns(a, b) {
  const rounds = a.length && b.length && furthestReaches(a, b);
  if (!rounds) return '-'.repeat(a.length) + '+'.repeat(b.length);
  let signs = '';
  let slot = (a.length - b.length + rounds.length - 1) / 2;
  for (let edits = rounds.length - 1; edits > 0; --edits) {
    const [before, end] = [rounds[edits - 1], rounds[edits][slot]];
    const added = comesByAdding(before, slot);
    signs = (added ? '+' : '-') + ' '.repeat(end - (added ? before[slot] : before[--slot] + 1)) + signs;
  }
  return ' '.repeat(rounds[0][0]) + signs;
}

function commonEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) ++start;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) ++end;
  return [start, end];
}

/** Each line as {sign, text, before, after}, with its numbers on the sides that have it. */
function lineEdits(a, b) {
  const [start, end] = commonEnds(a, b);
  const middle = middleSigns(a.slice(start, a.length - end), b.slice(start, b.length - end))
    .replace(/[-+]+/g, run => [...run].sort().reverse().join(''));
  let [i, j] = [0, 0];
  return [...' '.repeat(start) + middle + ' '.repeat(end)].map(sign =>
    ({sign, text: sign === '+' ? b[j] : a[i], before: sign !== '+' && ++i, after: sign !== '-' && ++j}));
}
