// The search, stack and before commands, against the simulator's truth.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { ask, readLines, replay } from "./run_truth.js";
import { capture, ELF, NS_PER_CYCLE, RATES } from "./truth.js";

const PLAIN = [capture("plain"), "--elf", ELF];
const EXACT = [capture("exact"), "--elf", ELF, ...RATES];
const DEMO = [tk.DEMO_TRACE, "--elf", tk.DEMO_ELF, ...RATES];
const TRUTH = replay("plain");
const CONSOLE = readFileSync(capture("plain/console.txt"), "utf8").trimEnd().split(/\r?\n/);
const TASKS = ["unknown task", "link", "monitor", "self-test"];

const search = (...args) => ask("search", ...args).matches;
const positions = (matches) => matches.map((match) => match.position);
const realFrames = ({ frames }) => frames.filter((frame) => !frame.inlined);
const namesOf = (stack) =>
  realFrames(stack).map((frame) => frame.interrupt ?? frame.function.replace(/^.*:/, ""));

test("each call's stack is the true one, with its task and tail calls", () => {
  for (const name of ["calibrate_current_sensor", "longjmp", "put_number", "link_handler"]) {
    const matches = search(...PLAIN, "--function", name, "--count", "1000", "--stack");
    const expected = TRUTH.entries.filter((entry) => entry.name === name);
    assert.ok(expected.length > 0);
    assert.deepEqual(
      matches.map(({ stack }) => [
        stack.task,
        namesOf(stack),
        realFrames(stack).map((f) => !!f.tail_call),
      ]),
      expected.map(({ slot, stack }) => [
        TASKS[slot],
        stack.map((f) => f.name),
        stack.map((f) => !!f.tail),
      ]),
    );
    for (const { position, stack } of [matches[0], matches.at(-1)])
      assert.deepEqual(namesOf(ask("stack", ...PLAIN, "--at", position)), namesOf(stack));
  }
});

test("inlined functions and lines are as addr2line gives them", () => {
  const stacks = search(...PLAIN, "--function", "pump_read_current", "--count", "9", "--stack")
    .concat(search(...PLAIN, "--function", "put_char", "--count", "300", "--stack"))
    .concat(search(...PLAIN, "--exception", "any", "--count", "300", "--stack"));
  const seen = new Map();
  for (const { frames } of stacks.map((match) => match.stack))
    frames.forEach((frame, at) => {
      let first = at;
      while (frames[first - 1]?.inlined) first--;
      const isCall = first > 0 && !frames[first - 1].interrupt;
      if (frame.address) seen.set(Number(frame.address) - isCall, frames.slice(first, at + 1));
    });
  assert.ok([...seen.values()].some((frames) => frames.length > 1));
  for (const [address, frames] of seen) {
    const said = execFileSync("arm-none-eabi-addr2line", ["-ifs", "-e", ELF, address.toString(16)]);
    assert.equal(
      frames
        .map((f) => `${f.function.replace(/^.*:/, "")}\n${f.file.replace(/^.*\//, "")}:${f.line}\n`)
        .join(""),
      String(said).replaceAll(/ \(discriminator \d+\)/g, ""),
    );
  }
});

test("after a gap, frames that the trace does not prove say so", () => {
  const input = [capture("overflow"), "--elf", ELF];
  const gaps = search(...input, "--gap", "--id", "2", "--count", "1000");
  assert.equal(
    gaps.length,
    readLines("overflow/flow.txt").filter(([what]) => what === "overflow").length,
  );
  const stack = ask("stack", ...input, "--at", `${Number.parseInt(gaps[9].position) + 1}`);
  assert.deepEqual([stack.task, stack.callers_unknown], ["unknown task", true]);
  assert.ok(stack.frames.at(-1).inferred);
  assert.match(
    tk.succeed(["stack", ...input, "--at", stack.position]),
    /\(inferred\)\n.*not in the trace/,
  );
});

test("next and previous go through the same matches", () => {
  const sought = [...PLAIN, "--function", "estimate_wear"];
  const all = positions(search(...sought, "--count", "1000"));
  assert.equal(all.length, TRUTH.entries.filter((entry) => entry.name === "estimate_wear").length);
  assert.deepEqual(
    positions(search(...sought, "--after", all[4], "--count", "3")),
    all.slice(5, 8),
  );
  assert.deepEqual(positions(search(...sought, "--before", all[4])), all.slice(0, 4).reverse());
  assert.deepEqual(
    positions(search(...sought, "--backwards", "--count", "2")),
    all.slice(-2).reverse(),
  );
  assert.deepEqual(search(...sought, "--after", all.at(-1)), []);
});

test("an address is found each time that it ran", () => {
  const flow = readLines("plain/flow.txt").map(([address]) => address);
  const [{ address }] = ask("profile", ...PLAIN, "--function", "estimate_wear").functions;
  const inside = flow[flow.indexOf(address.slice(2)) + 2];
  const matches = search(...PLAIN, "--address", `0x${inside}`, "--count", "1000");
  const committed = flow.filter((each) => each.length <= 8 && /^[0-9a-f]+$/.test(each));
  assert.deepEqual(
    matches.map((match) => match.time),
    committed.flatMap((each, at) => (each === inside ? [at] : [])),
  );
});

test("exceptions by name or vector, and faults", () => {
  const count = (...args) => search(...PLAIN, "--count", "1000", ...args).length;
  for (const name of ["SysTick", "systick", "15"])
    assert.equal(count("--exception", name), TRUTH.interrupts.get("SysTick").calls);
  assert.equal(count("--exception", "NMI"), 0);
  assert.deepEqual(
    search(...PLAIN, "--fault").map((match) => match.interrupt),
    ["UsageFault"],
  );
  tk.refuse(["search", ...PLAIN, "--exception", "Sistick"], 1, /nearest names are SysTick/);
});

test("text is found in any letter case, and is only ever text", () => {
  const found = (text) =>
    search(...PLAIN, "--text", text, "--count", "1000").map((match) => match.text);
  for (const text of ["MOTOR: ", "'", "[0", " rpm, 1", '"', "motor OR rpm", "mot*", "%", ""])
    assert.deepEqual(
      found(text),
      CONSOLE.filter((line) => line.toLowerCase().includes(text.toLowerCase())),
    );
  const unended = tk.file("itm.bin", tk.printed("one\r\ntwo"));
  assert.deepEqual(
    search(unended, ...tk.RAW_ITM, "--text", "o").map((match) => match.text),
    ["one", "two"],
  );
});

test("data by address and by value", () => {
  const steps = readLines("r5/flow.txt");
  const isTransfer = ([what]) => what === "load" || what === "store";
  const transfers = steps.filter(isTransfer);
  // The trace may leave out the value of a load, or of any but an instruction's first store.
  const [, address, , value] = steps.findLast(
    ([what, , size, v], i) =>
      what === "store" && size === "4" && v.length === 8 && !isTransfer(steps[i - 1]),
  );
  const covers = ([, at, size]) => (Number(`0x${address}`) - Number(`0x${at}`)) >>> 0 < size;
  const values = (...args) =>
    search(capture("r5"), "--count", "1000", ...args).map(({ data }) => data.value);
  assert.deepEqual(
    values("--data-address", `0x${address}`),
    transfers.filter(covers).map((t) => `0x${t[3]}`),
  );
  assert.deepEqual(values("--data-value", `0x${value}`), [`0x${value}`]);
  assert.deepEqual(values("--data-value", `0x${value}`, "--data-address", "0xfffffff0"), []);
});

test("the longest calls", () => {
  const { spans } = [...TRUTH.functions].find(([key]) => key.startsWith("measure_current@"))[1];
  assert.deepEqual(
    search(...EXACT, "--function", "measure_current", "--longest", "7").map(
      (match) => match.duration,
    ),
    spans
      .map((span) => span.cycles * NS_PER_CYCLE)
      .sort((a, b) => b - a)
      .slice(0, 7),
  );
});

test("the latest entries of a periodic interrupt", () => {
  const { starts } = TRUTH.interrupts.get("IRQ8");
  const periods = starts.slice(1).map((start, at) => (start - starts[at]) * NS_PER_CYCLE);
  const mean = periods.reduce((total, each) => total + each) / periods.length;
  const expected = [...periods].sort((a, b) => b - a);
  const matches = search(...EXACT, "--exception", "IRQ8", "--latest", "5");
  const entries = positions(search(...EXACT, "--exception", "IRQ8", "--count", "1000"));
  const ENTRY_NS = 22 * NS_PER_CYCLE; // the trace dates an entry before or after its stacking
  assert.equal(matches.length, 5);
  matches.forEach(({ period, late, position }, rank) => {
    assert.ok(Math.abs(period - expected[rank]) <= ENTRY_NS, `${period}, ${expected[rank]}`);
    assert.ok(Math.abs(period - periods[entries.indexOf(position) - 1]) <= ENTRY_NS);
    assert.ok(Math.abs(period - late - mean) <= 2);
  });
  assert.ok(matches[0].late > 0 && matches[0].period > matches[4].period);
});

test("an entry that was held up is the latest", () => {
  const waits = [1000, 1000, 1000, 1300, 700, 1000, 1000];
  const stamp = (ticks) => [0xc0, 0x80 | (ticks & 127), ticks >> 7];
  const bytes = waits.flatMap((wait) => [
    ...[...exceptionTrace(1, 15), ...stamp(wait - 200)],
    ...[...exceptionTrace(2, 15), ...exceptionTrace(3, 0), ...stamp(200)],
  ]);
  const input = [tk.file("itm.bin", Buffer.from(bytes)), ...tk.RAW_ITM];
  const [{ period, late }] = search(...input, "--exception", "SysTick", "--latest", "1");
  assert.deepEqual([period, late], [1300, 300]);
});

test("on the demo, one command finds the slow path and one shows what led to the fault", () => {
  const slow = tk.succeed(["search", ...DEMO, "--longest", "3"]);
  assert.match(slow, /IRQ8\n[^]* pwm_handler\n.* measure_current\n.* calibrate_current_sensor\n/);
  const answer = ask("before", ...DEMO, "--calls", "6", "--lines", "4");
  const handled = TRUTH.entries.findIndex((entry) => entry.name === "fault_handler");
  const last = TRUTH.entries[handled];
  assert.deepEqual([answer.fault, answer.stack.task], ["UsageFault", TASKS[last.slot]]);
  assert.deepEqual(
    namesOf(answer.stack),
    last.stack.slice(1).map((frame) => frame.name),
  );
  assert.deepEqual(
    answer.calls.map((call) => call.function ?? call.interrupt),
    [...TRUTH.entries.slice(handled - 5, handled).map((entry) => entry.name), "UsageFault"],
  );
  const printed = CONSOLE.findLastIndex((line) => line.endsWith("stalled")) + 1;
  assert.deepEqual(
    answer.console.map((line) => line.text),
    CONSOLE.slice(printed - 4, printed),
  );
  assert.match(tk.succeed(["before", ...DEMO]), /#1 +flow_per_turn at main.c:\d+[^]*stalled\n$/);
});

test("before a position come only the lines that were printed by then", () => {
  const [call] = search(...EXACT, "--function", "longjmp");
  const lines = search(...EXACT, "--text", "", "--count", "1000");
  const earlier = lines.filter((line) => line.time < call.time).map((line) => line.text);
  const answer = ask("before", ...EXACT, "--at", call.position, "--lines", "1000");
  assert.ok(earlier.length > 0 && earlier.length < CONSOLE.length);
  assert.deepEqual(
    answer.console.map((line) => line.text),
    earlier,
  );
  assert.equal(answer.calls.at(-1).function, "longjmp");
  assert.match(tk.succeed(["before", ...EXACT, "--until", "9ms"]), /^The range holds no fault/);
});

test("one axis orders two cores, and both streams of one", () => {
  const times = search(capture("two_cores"), "--exception", "IRQ", "--count", "200");
  assert.deepEqual(new Set(times.map((match) => match.id)), new Set([2, 3]));
  assert.ok(times.every((match, at) => !at || match.time >= times[at - 1].time));
  const [etm, itm] = ["2", "1"].map((id) =>
    search(...DEMO, "--id", id, "--exception", "15", "--count", "90"),
  );
  etm.forEach((match, at) => assert.ok(Math.abs(match.time - itm[at].time) < 1000));
  assert.ok(etm[0].estimated && etm[0].uncertainty > 0);
});

const cappedProfile = (input) =>
  JSON.parse(tk.succeed(["profile", "--format", "json", ...input], tk.capped()));
const exceptionTrace = (action, vector) => [0x0e, vector, action << 4];

test("interrupts that never return hit the nesting limit, and are marked", () => {
  const endless = tk.file("itm.bin", Buffer.from(Array(1000).fill(exceptionTrace(1, 20)).flat()));
  const input = [endless, ...tk.RAW_ITM];
  const profile = cappedProfile(input);
  assert.deepEqual([profile.interrupts[0].count, profile.too_deep], [1000, Math.floor(999 / 31)]);
  assert.ok(ask("stack", ...input).frames.at(-1).too_deep);
});

/** A64 "bl ." at 0x1000, and ETMv4: a sync, a trace info, an address with context, those packets. */
function recursion(packets) {
  const image = tk.file("loop.bin", Buffer.from("00000094", "hex"));
  const start = Buffer.from(
    "000000000000000000000080" + "0100" + "04" + "850008000000000000" + "11",
    "hex",
  );
  const trace = tk.file("etm.bin", Buffer.concat([start, packets]));
  return [
    trace,
    "--framing=none",
    "--trace=2=etmv4",
    "--core=cortex-a53",
    `--image=${image}@0x1000`,
  ];
}

const TAKEN_ATOM = 0xf7;

test("past the limit on tasks, each is still counted", () => {
  const switches = Buffer.alloc(7 * 20000, Buffer.from([0x81, 0x91, 0, 0, 0, 0, TAKEN_ATOM]));
  for (let task = 0; task < 20000; task++) switches.writeUInt32LE(task + 1, 7 * task + 2);
  const { instructions, tasks } = cappedProfile(recursion(switches));
  assert.deepEqual(
    [instructions, tasks.filter((task) => task.instructions === 1).length],
    [20000, 20000],
  );
});

test("endless recursion hits the depth limit, keeps the inner frames, and is marked", () => {
  const input = recursion(Buffer.alloc(100000, TAKEN_ATOM));
  const profile = cappedProfile(input);
  const row = profile.functions.find((each) => each.name === "0x1000");
  assert.deepEqual([profile.instructions, row.calls], [100000, 99999]);
  assert.ok(profile.too_deep > 0 && row.inclusive_instructions === 99999);
  const { frames } = ask("stack", ...input);
  assert.ok(frames.length >= 256 && frames.length < 512 && frames.at(-1).too_deep);
});

test("a question that makes no sense is refused", () => {
  for (const [args, status, cause] of [
    [[], 2, /looks for one thing/],
    [["--fault", "--gap"], 2, /looks for one thing/],
    [["--text", "a", "--longest", "1"], 2, /only calls and interrupts/],
    [["--latest", "1"], 2, /needs an interrupt that is periodic/],
    [["--exception", "SysTick", "--latest", "1", "--longest", "1"], 2, /goes one way/],
    [["--fault", "--after", "1", "--before", "9"], 2, /goes one way/],
    [["--fault", "--after", "1.x"], 2, /not a position/],
    [["--fault", "--count", "1001"], 2, /count/],
    [["--address", "9..3"], 2, /ends before it begins/],
    [["--text", "a", "--id", "2"], 1, /no stream here carries text/],
    [["--fault", "--since", "1ms"], 2, /times are in/],
    [["--fault", "--from", "9", "--to", "3"], 2, /ends before it begins/],
  ])
    tk.refuse(["search", ...PLAIN, ...args], status, cause);
  tk.refuse(["stack", ...PLAIN, "--at", "99999999"], 1, /not in the stream/);
  tk.refuse(["stack", capture("two_cores"), "--at", "99"], 2, /several streams/);
});
