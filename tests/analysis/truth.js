// The simulated firmware's captures, and the calls that it really made (docs/reference/simulator.md).
import { readFileSync } from "node:fs";

import * as tk from "../support/program.js";

export const CLOCK_HZ = 31250000;
export const NS_PER_CYCLE = 1e9 / CLOCK_HZ;
export const ELF = tk.built("tests/sim/out/m7.elf");
export const RATES = ["--cpu-hz", `${CLOCK_HZ}`, "--timestamp-hz", `${CLOCK_HZ}`];

export const capture = (name) => tk.built(`tests/sim/out/${name}`);

const linesOf = (path) =>
  readFileSync(capture(path), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split(" "));

/** Each has its name, task, start and end, its stack from the inside out, and all that was open. */
function readCalls() {
  const calls = [];
  const tasks = new Map([["0", [[]]]]);
  let [task, last] = ["0", 0];
  const names = (levels) => levels.flat().map((call) => call.name);
  for (const [, cycle, what, name, address] of linesOf("exact/calls.txt")) {
    const levels = tasks.get(task);
    last = Number(cycle);
    if (what === "call" || what === "tail") {
      const call = { name, address, task, start: last, others: [...tasks.values()].flatMap(names) };
      calls.push(call);
      levels.at(-1).push(call);
      call.stack = names(levels).reverse();
    } else if (what === "return" || what === "unwind") {
      levels.at(-1).pop().end = last;
    } else if (what === "exception") {
      levels.push([]);
    } else if (what === "exception_return") {
      levels.pop();
    } else if (!tasks.has((task = name))) {
      tasks.set(task, [[]]);
    }
  }
  return { calls, last };
}

export const { calls: CALLS, last: LAST_CYCLE } = readCalls();
export const callsOf = (...names) => CALLS.filter((call) => names.includes(call.name));

/** In cycles, of those that ended. */
export const durationsOf = (name) =>
  callsOf(name)
    .filter((call) => call.end !== undefined)
    .map((call) => call.end - call.start);

/** The cycles at which the ITM saw that vector do that. */
export const exceptionCycles = (action, vector) =>
  linesOf("exact/itm.txt")
    .filter(([, what, number]) => what === action && number === `${vector}`)
    .map(([cycle]) => Number(cycle));

export const FRAMES = readFileSync(capture("exact/trace.tpiu"));

/** The description of those frames, for a recorder. */
export const FRAMES_TARGET = [
  ...["--elf", ELF, ...RATES, "--framing", "tpiu", "--core", "cortex-m7"],
  ...["--trace", "1=itm", "--trace", "2=etmv4,TRCCONFIGR=0x811"],
];

/** Sends the frames from one fraction to another, in pieces that are each stored before the next. */
export async function feed(source, store, from, to, pieces = 3) {
  const at = (part) => Math.round(FRAMES.length * (from + (part * (to - from)) / pieces));
  for (let part = 0; part < pieces; part++) {
    await source.send(FRAMES.subarray(at(part), at(part + 1)));
    await tk.until(() => {
      const listed = tk.run(["list", "--store", store, "--format", "json"]).stdout;
      return listed && JSON.parse(listed).captures[0]?.bytes === at(part + 1);
    });
  }
}

/** A configuration whose source "a" has that description. */
export function configuration(spec, more) {
  const keys = FRAMES_TARGET.map((word, at) => (at % 2 ? `${word}\n` : `${word.slice(2)} = `));
  return `[store]\npath = store\n[web]\nlisten = 127.0.0.1:0
[source a]\nsource = ${spec}\ncommit-interval = 50ms\n${keys.join("")}${more}`;
}
