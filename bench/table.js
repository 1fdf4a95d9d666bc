// The one table that all benchmarks add their rows to.

/**
 * @typedef {object} Row
 * @property {string} work
 * @property {string} result
 * @property {string} [peer] What was measured beside it in the same run. Where no other program
 *   does the work, that is tracekeep on less input, or nothing.
 * @property {number} [ratio] Above 1 when tracekeep does better than the peer.
 * @property {string} [goal]
 * @property {boolean} [met]
 */

/** @type {Row[]} */
const rows = [];

/** @param {Row} row */
export function report(row) {
  rows.push(row);
  if (row.goal && !row.met) process.exitCode = 1;
}

/**
 * @param {string} work
 * @param {number} seconds
 * @param {{name: string, seconds: number}} peer
 * @param {number} [goal] The least ratio.
 */
export function reportTimes(work, seconds, peer, goal) {
  const ratio = peer.seconds / seconds;
  report({
    work,
    result: milliseconds(seconds),
    peer: `${peer.name}: ${milliseconds(peer.seconds)}`,
    ratio,
    goal: goal ? `ratio >= ${goal}` : undefined,
    met: ratio >= Number(goal),
  });
}

/** @param {number} seconds */
export function milliseconds(seconds) {
  return `${(1000 * seconds).toFixed(seconds < 0.1 ? 1 : 0)} ms`;
}

/** The rows so far, as Markdown that also reads as text. */
export function table() {
  const lines = [
    ["Work", "tracekeep", "Peer", "Ratio", "Goal"],
    ...rows.map(({ work, result, peer, ratio, goal, met }) => [
      work,
      result,
      peer ?? "none",
      ratio?.toFixed(ratio < 10 ? 2 : 1) ?? "",
      goal ? `${goal}: ${met ? "met" : "MISSED"}` : "",
    ]),
  ];
  const widths = lines[0].map((_, at) => Math.max(...lines.map((cells) => cells[at].length)));
  lines.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  return lines
    .map((cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`)
    .join("\n");
}
