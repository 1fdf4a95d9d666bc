// What ran before a place: its stack, the last calls, and the last console lines.
import { element, span } from "../lib/dom.js";
import { formatInstant, formatSpan, streamKey } from "../lib/format.js";
import { Table } from "../lib/table.js";

/** @typedef {import("../shell/workspace.js").Workspace} Workspace */

/**
 * @param {string} title
 * @param {import("../lib/table.js").Column<any>[]} columns
 * @param {any[]} rows
 */
function section(title, columns, rows) {
  const table = new Table(title);
  table.show(columns, rows);
  return rows.length ? [element("h3", { class: "heading" }, title), table.node] : [];
}

/**
 * @param {Workspace} workspace
 * @param {any} stack
 */
function stackSection(workspace, stack) {
  const source = (/** @type {any} */ { file, line }) =>
    file
      ? workspace.anchor({ view: "source", file, line }, `${file.split(/[\\/]/).at(-1)}:${line}`)
      : "";
  const name = (/** @type {any} */ frame) => {
    const label = span(frame.interrupt ? "loss" : "", frame.function ?? frame.interrupt);
    const traits = ["inlined", "inferred"].filter((trait) => frame[trait]).join(", ");
    const place = { view: "listing", stream: streamKey(stack), at: frame.entered };
    return span(
      "",
      frame.entered ? workspace.anchor(place, label) : label,
      span("faint", ` ${traits}`),
    );
  };
  const title =
    stack.task && stack.task !== "unknown task" ? `Stack, in task ${stack.task}` : "Stack";
  return section(
    title,
    [
      { label: "Function", style: "wide", show: name },
      { label: "Source", show: source },
    ],
    stack.frames,
  );
}

/**
 * @param {Workspace} workspace
 * @param {any} answer Of the route "before".
 * @returns {HTMLElement[]} Two columns.
 */
export function leadUp(workspace, { stack, calls, console: lines }) {
  const earlier = (/** @type {any} */ { time, unit, estimated }) =>
    span(
      estimated ? "faint estimated" : "faint",
      unit === stack.unit && time <= stack.time
        ? `−${formatSpan(stack.time - time, unit)}`
        : formatInstant({ time }, unit),
    );
  const outermost = Math.min(...calls.map((/** @type {any} */ call) => call.depth));
  const name = (/** @type {any} */ call) => {
    if (call.gap) return span("loss", `(gap: ${call.gap})`);
    const link = workspace.anchor(
      { ...workspace.placeOf(call, "near"), view: "listing" },
      call.function ?? call.interrupt,
    );
    link.style.marginLeft = `${Math.min(call.depth - outermost, 12)}em`;
    return link;
  };
  const took = (/** @type {any} */ { open, duration, unit }) =>
    open ? "still open" : duration === undefined ? "" : formatSpan(duration, unit);
  const when = { label: "When", show: earlier };
  const text = (/** @type {any} */ line) =>
    span("", line.text, span("loss", line.after_gap ? ` (after a gap: ${line.after_gap})` : ""));
  const said = section(
    "Last console lines",
    [{ label: "Line", style: "wide mono", show: text }, when],
    [...(lines ?? [])].reverse(),
  );
  const called = section(
    "Last calls, newest first",
    [{ label: "Call", style: "wide", show: name }, { label: "Took", show: took }, when],
    [...calls].reverse(),
  );
  const nothing = element("p", { class: "hint" }, "The trace shows no call before this.");
  return [
    element("div", { class: "scrolls" }, ...stackSection(workspace, stack), ...said),
    element("div", { class: "scrolls" }, ...(called.length ? called : [nothing])),
  ];
}
