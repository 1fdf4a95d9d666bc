// Runs whose every step is known, for the tests of the listing and the source view.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

import { binutil, capture, ELF, linesOf, truth, withElf } from "../analysis/simulated.js";
import * as tk from "../support/program.js";

function codesOf(addresses) {
  const unique = [...new Set(addresses)];
  const places = linesOf(binutil("addr2line", ["-e", ELF], unique.join("\n")));
  return new Map(
    unique.map((each, i) => [
      each,
      { address: `0x${each}`, place: /[^/]+:\d+/.exec(places[i])[0] },
    ]),
  );
}

/** Gives each instruction its frame, which has its name, parent, and first and end instruction. */
function addFrames(run, calls) {
  const tasks = new Map([["0", [[]]]]);
  let levels = tasks.get("0");
  let done = 0;
  for (const [count, , what, name] of [...calls, [run.length]]) {
    const stack = levels.at(-1);
    for (; done < Number(count); done++) if (run[done]) run[done].frame = stack.at(-1);
    if (what === "call" || what === "tail")
      stack.push({ name, parent: stack.at(-1), isTail: what === "tail" });
    if (what === "return" || what === "unwind") stack.pop().end = done;
    if (what === "exception") levels.push([]);
    if (what === "exception_return") levels.pop();
    if (what === "task") tasks.set(name, (levels = tasks.get(name) ?? [[]]));
  }
  run.forEach(({ frame }, i) => (frame.first ??= i));
}

/** There are millions, so each keeps only numbers and what it shares with others. */
class Instruction {
  frame;
  constructor(code, offset, index) {
    this.code = code;
    this.offset = offset;
    this.index = index;
  }
  get address() {
    return this.code.address;
  }
  get place() {
    return this.code.place;
  }
  get position() {
    return this.index ? `${this.offset}.${this.index}` : String(this.offset);
  }
}

/** Each instruction of the simulated firmware, with its line and frame. Only the positions come from tracekeep. */
export function trueRun(name) {
  const addresses = readFileSync(capture(`${name}/flow.txt`), "latin1").match(/^[0-9a-f]+$/gm);
  const codes = codesOf(addresses);
  const decode = ["decode", "--format", "jsonl", ...withElf(name), "--id", "2"];
  const lines = tk.succeed(decode, { encoding: "latin1" });
  const run = [];
  let [offset, index] = [-1, 0];
  for (let at = 0, end; (end = lines.indexOf("\n", at)) >= 0; at = end + 1) {
    const event = JSON.parse(lines.slice(at, end));
    if (event.type !== "range" || event.uncommitted) continue;
    if (event.offset !== offset) [offset, index] = [event.offset, 0];
    assert.equal(codes.get(addresses[run.length]).address, event.start);
    for (let i = 0; i < event.count; i++)
      run.push(new Instruction(codes.get(addresses[run.length]), offset, index++));
  }
  addFrames(run, truth(name, "calls.txt"));
  return run;
}

/** The number of the instruction at which that step must stop, or undefined. */
export function trueStep(run, from, by, backwards) {
  const { frame } = run[from];
  const seek = (start, way, fits) => {
    for (let at = start + way; run[at]; at += way) if (fits(run[at], at)) return at;
  };
  const way = backwards ? -1 : 1;
  if (by === "instruction") return seek(from, way, () => true);
  if (by === "into") return seek(from, way, (each, at) => each.frame.first === at);
  const counts = (each) => by === "line" || (by === "over" && each.frame === frame);
  if (!backwards) {
    const next = seek(from, 1, (each) => counts(each) && each.place !== run[from].place);
    // An interrupt may come between a return and its arrival.
    const isOutside = (each) => !returnsTo(frame) || isAncestor(each.frame, frame);
    return next ?? (by === "line" || !frame.end ? undefined : seek(frame.end - 1, 1, isOutside));
  }
  let start = seek(from, -1, counts);
  if (start === undefined)
    return seek(frame.first, -1, (each) => !frame.parent || each.frame === frame.parent);
  for (let at = start; run[(at = seek(at, -1, counts))]?.place === run[start].place;) start = at;
  return start;
}

const returnsTo = (frame) => (frame.isTail ? returnsTo(frame.parent) : frame.parent);
const isAncestor = (other, frame) =>
  Boolean(frame.parent) && (frame.parent === other || isAncestor(other, frame.parent));

/** A store that holds each of those inputs under its name. */
export function storeWith(inputs) {
  const store = tk.scratch();
  for (const [name, input] of Object.entries(inputs))
    tk.succeed(["import", "--store", store, "--name", name, ...input]);
  return store;
}

/** An A64 program whose one call loops for that many MiB of ETMv4, and then returns. */
export function longCall(mebibytes) {
  const [BL_16, NOP, B_SELF, CBNZ_BACK, RET] = [
    0x94000004, 0xd503201f, 0x14000000, 0xb5ffffe0, 0xd65f03c0,
  ];
  const code = Uint32Array.of(BL_16, NOP, B_SELF, NOP, NOP, CBNZ_BACK, RET);
  const [TAKEN, NOT_TAKEN] = [0xf7, 0xf6];
  const address = (low) => [low / 4, 0, 0x01, 0, 0, 0, 0, 0];
  const sync = (low) => [...Array(11).fill(0), 0x80, 0x01, 0x00, 0x85, ...address(low), 0x31];
  const block = Buffer.alloc(4096, TAKEN);
  block.set(sync(16));
  const trace = Buffer.concat([
    Buffer.from([...sync(0), TAKEN]),
    ...Array(256 * mebibytes).fill(block),
    Buffer.from([NOT_TAKEN, TAKEN, 0x9d, ...address(4), TAKEN]),
  ]);
  return [
    ...[tk.file("long.bin", trace), "--image", `${tk.file("code.bin", code)}@0x10000`],
    ...["--core", "cortex-a53", "--framing", "none", "--trace", "2=etmv4"],
  ];
}

/** A store whose capture "a" has lost its start to retention, and has a hole further on. */
export function storeWithHole() {
  const store = tk.scratch();
  const trace = tk.chatter(120000);
  const source = `file:${tk.file("itm.bin", trace)}`;
  tk.succeed(tk.recording(store, source, "--max-size", "256KiB", ...tk.RAW_ITM));
  const folder = join(store, "packs", tk.captures(store)[0].uuid);
  rmSync(
    join(
      folder,
      readdirSync(folder)
        .filter((name) => name.endsWith(".pack"))
        .sort()[2],
    ),
  );
  tk.succeed(["reindex", "--store", store]);
  const gap = tk.events("--store", store, "a").findLast((event) => event.reason === "deleted");
  return { store, inHole: gap.offset + 100 };
}
