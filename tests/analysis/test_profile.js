// The profile command, against the simulator's truth and on real captures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { ask, readLines, replay, sum } from "./run_truth.js";
import { capture, ELF, NS_PER_CYCLE, RATES } from "./truth.js";

const EXCEPTION_NS = (12 + 10) * NS_PER_CYCLE;
const PLAIN = [capture("plain"), "--elf", ELF];
const EXACT = [capture("exact"), "--elf", ELF, ...RATES];
const TRUTH = replay("plain");
const SLOTS = { "unknown task": "0", link: "1", monitor: "2", "self-test": "3" };

const bare = (name) => name.replace(/^.*:/, "");
const keyOf = ({ name, address }) =>
  name === "tracekeep_task_marks" ? name : `${bare(name)}@${address}`;
const named = (rows, name) => rows.find((row) => row.name === name);
const near = (actual, expected, allowed) =>
  assert.ok(Math.abs(actual - expected) <= allowed, `${actual} is not ${expected} ± ${allowed}`);

function assertFunctions(profile, truth) {
  const rows = (entries) => Object.fromEntries(entries.filter(([, [calls, own]]) => calls + own));
  assert.deepEqual(
    rows(
      profile.functions.map((f) => [keyOf(f), [f.calls, f.instructions, f.inclusive_instructions]]),
    ),
    rows(
      [...truth.functions]
        .filter(([, row]) => row.inclusive)
        .map(([key, row]) => [key, [row.calls, row.own, row.inclusive]]),
    ),
  );
}

for (const [name, elf] of [
  ["plain", "m7"],
  ["m3", "m3"],
])
  test(`${name}: calls and instructions of each function, interrupt and task`, () => {
    const truth = replay(name);
    const profile = ask("profile", capture(name), "--elf", capture(`${elf}.elf`));
    assert.equal(profile.instructions, truth.instructions);
    assertFunctions(profile, truth);
    assert.deepEqual(
      new Map(profile.interrupts.map((row) => [row.name, [row.count, row.instructions]])),
      new Map([...truth.interrupts].map(([key, row]) => [key, [row.calls, row.own]])),
    );
    assert.deepEqual(
      new Map(profile.tasks.map((row) => [SLOTS[row.name], [row.switches, row.instructions]])),
      new Map([...truth.tasks].map(([key, row]) => [key, [row.calls, row.own]])),
    );
  });

test("with no times, durations are in instructions", () => {
  const profile = ask("profile", ...PLAIN);
  assert.deepEqual([profile.clock.unit, profile.time], ["instructions", undefined]);
  for (const row of profile.functions) {
    const spans = TRUTH.functions.get(keyOf(row)).spans.map((span) => span.instructions);
    const { count, total, shortest, longest } = row.durations ?? { count: 0 };
    assert.equal(count, spans.length, row.name);
    if (count)
      assert.deepEqual(
        [total, shortest.duration, longest.duration],
        [sum(spans), Math.min(...spans), Math.max(...spans)],
      );
  }
});

test("cycle counts give each duration, and the times add up", () => {
  const profile = ask("profile", ...EXACT);
  assert.deepEqual([profile.clock.source, profile.clock.unit], ["cycles", "ns"]);
  assert.equal(sum([...profile.interrupts, ...profile.tasks].map((row) => row.time)), profile.time);
  near(profile.time, readLines("exact/calls.txt").at(-1)[1] * NS_PER_CYCLE, 2 * EXCEPTION_NS);
  for (const name of ["regulate", "calibrate_current_sensor", "pump_read_current"]) {
    const row = named(profile.functions, name);
    const spans = TRUTH.functions.get(keyOf(row)).spans.map((span) => span.cycles * NS_PER_CYCLE);
    assert.deepEqual(
      [row.durations.total, row.durations.longest.duration],
      [sum(spans), Math.max(...spans)],
    );
  }
});

for (const [source, input] of Object.entries({
  cycles: EXACT,
  timestamps: [capture("demo"), "--elf", ELF, ...RATES],
  "SWO alone": [...EXACT, "--id", "1"],
  "SWO with no ELF": [capture("exact"), ...RATES, "--id", "1"],
  "ETM with no ELF": [capture("demo"), ...RATES, "--id", "2"],
}))
  test(`an interrupt's rate, percentiles and jitter, from ${source}`, () => {
    const profile = ask("profile", ...input);
    const row = named(profile.interrupts, "IRQ8");
    const { calls, spans, starts } = TRUTH.interrupts.get("IRQ8");
    const sorted = spans.map((span) => span.cycles * NS_PER_CYCLE).sort((a, b) => a - b);
    const periods = starts.slice(1).map((start, at) => (start - starts[at]) * NS_PER_CYCLE);
    const mean = sum(periods) / periods.length;
    assert.deepEqual([row.count, row.durations.count], [calls, spans.length]);
    near(row.rate, 1e9 / mean, 0.005 * row.rate);
    for (const [key, fraction] of Object.entries({ p50: 0.5, p99: 0.99, p999: 0.999 })) {
      const expected = sorted[Math.ceil(fraction * sorted.length) - 1];
      near(row.durations[key], expected, expected / 32 + EXCEPTION_NS);
    }
    near(row.durations.longest.duration, sorted.at(-1), EXCEPTION_NS);
    near(row.period.mean, mean, 2);
    near(row.period.longest, Math.max(...periods), EXCEPTION_NS);
    near(
      row.period.jitter,
      Math.sqrt(sum(periods.map((p) => (p - mean) ** 2)) / periods.length),
      100,
    );
    assert.ok(
      profile.clock.precision > 0 && profile.clock.precision <= profile.clock.worst_precision,
    );
  });

test("SWO alone gives functions by their samples, and tasks by their marks", () => {
  const profile = ask("profile", ...EXACT, "--id", "1");
  const samples = readLines("exact/itm.txt").filter(([, what]) => what === "sample").length;
  assert.deepEqual([profile.basis, profile.samples], ["samples", samples]);
  assert.equal(sum(profile.functions.map((row) => row.samples)), samples);
  const [busiest] = profile.functions;
  near(
    busiest.samples / samples,
    TRUTH.functions.get(keyOf(busiest)).own / TRUTH.instructions,
    0.05,
  );
  for (const name of ["link", "monitor"])
    assert.equal(named(profile.tasks, name).switches, TRUTH.tasks.get(SLOTS[name]).calls);
  assert.match(tk.succeed(["profile", ...EXACT, "--id", "1"]), /estimated time/);
});

test("callers and callees", () => {
  const { functions } = ask("profile", ...PLAIN, "--callers");
  const edges = new Map();
  for (const row of functions)
    for (const callee of row.callees) {
      const key = `${bare(row.name)}>${bare(callee.name)}`;
      edges.set(key, (edges.get(key) ?? 0) + callee.calls);
      assert.equal(named(named(functions, callee.name).callers, row.name).calls, callee.calls);
    }
  const ran = new Set(functions.map((row) => bare(row.name)));
  const expected = [...TRUTH.edges].filter(([key]) => ran.has(key.split(">")[1]));
  assert.deepEqual(edges, new Map(expected.map(([key, row]) => [key, row.calls])));
  const text = tk.succeed(["profile", ...PLAIN, "--function", "measure_current"]);
  assert.match(text, /callers of measure_current\n.* pwm_handler\n[^]*callees of[^]* calibrate_/);
});

test("one task's functions", () => {
  assertFunctions(ask("profile", ...PLAIN, "--task", "Monitor"), replay("plain", SLOTS.monitor));
  tk.refuse(["profile", ...PLAIN, "--task", "moniter"], 1, /nearest names are monitor/);
});

test("ranges add up, and two can be compared", () => {
  const [early, late] = ["--until", "--since"].map((end) => ask("profile", ...EXACT, end, "50ms"));
  assert.equal(early.instructions + late.instructions, TRUTH.instructions);
  near(early.time, 50e6, 20000);
  const comparison = ask("profile", ...EXACT, "--until", "50ms", "--compare-since", "50 ms");
  for (const pair of comparison.functions)
    assert.deepEqual(
      [pair.base, pair.other],
      [early, late].map((p) => named(p.functions, pair.name)),
    );
  const changes = comparison.functions.map((pair) => Math.abs(pair.share_change));
  assert.deepEqual(
    changes,
    [...changes].sort((a, b) => b - a),
  );
  const builds = ["--compare", capture("m3"), "--compare-elf", capture("m3.elf")];
  const calls = (truth) => [...truth.functions].find(([key]) => key.startsWith("noise@"))[1].calls;
  assert.match(
    tk.succeed(["profile", ...PLAIN, ...builds, "--top", "99"]),
    new RegExp(` ${calls(TRUTH)} +${calls(replay("m3"))} .* noise\n`),
  );
});

test("two static functions of one name stay apart, and an unknown one gets the nearest", () => {
  const twins = ask("profile", ...PLAIN).functions.filter((row) => row.name.includes(":"));
  assert.deepEqual(twins.map((row) => row.name).sort(), [
    "link.c:report_status",
    "main.c:report_status",
  ]);
  for (const twin of twins)
    for (const name of [twin.name, keyOf(twin), twin.address])
      assert.equal(ask("profile", ...PLAIN, "--function", name).functions[0].calls, twin.calls);
  tk.refuse(["profile", ...PLAIN, "--function", "report_status"], 2, /say \w+\.c:report_status or/);
  tk.refuse(["profile", ...PLAIN, "--function", "Regulat"], 1, /nearest names are regulate,/);
  tk.refuse(["profile", capture("r5"), "--function", "main"], 1, /no symbols; give --elf/);
});

test("a name stays text in CSV and on a terminal", () => {
  const elf = readFileSync(ELF, "latin1").replaceAll("regulate\0", '=1+"\x1b[2J\0');
  const input = [capture("plain"), "--elf", tk.file("odd.elf", Buffer.from(elf, "latin1"))];
  assert.match(tk.succeed(["profile", ...input, "--format", "csv"]), /^function,"'=1\+""/m);
  assert.match(tk.succeed(["profile", ...input]), / =1\+"\?\[2J\n/);
});

for (const [name, id] of [
  ["two_cores", "2"],
  ["r5", "2"],
])
  test(`${name}: with no symbols, functions go by the address that was called`, () => {
    const lines = readLines(`${name}/calls.txt`);
    const [calls, depths] = [new Map(), [0]];
    for (const [, , what, , address] of lines) {
      // A task's outermost function is reached by no call.
      if (what === "call" && (depths.length > 1 || depths[0]))
        calls.set(`0x${address}`, (calls.get(`0x${address}`) ?? 0) + 1);
      if (what === "exception") depths.push(0);
      else if (what === "exception_return") depths.pop();
      else if (what === "task") depths[0] = 0;
      else depths[depths.length - 1] += what === "call" || what === "tail" ? 1 : -1;
    }
    const profile = ask("profile", capture(name), "--id", id);
    const ours = profile.functions.filter((row) => row.calls).map((row) => [row.name, row.calls]);
    assert.deepEqual(new Map(ours), calls);
    const count = (kind) => lines.filter(([, , what]) => what === kind).length;
    assert.equal(sum(profile.interrupts.map((row) => row.count)), count("exception"));
    if (name === "two_cores")
      assert.equal(sum(profile.tasks.map((row) => row.switches)), count("task") - 1);
  });

for (const name of ["TC2", "bugfix-exact-match", "juno_r1_1", "tc2-ptm-rstk-t32"])
  test(`${name}: every instruction is some function's`, tk.needsCorpus, () => {
    const path = tk.corpus(`snapshots/${name}`);
    const { functions, instructions, gaps } = ask("profile", path);
    const decoded = tk.summary(path);
    const cores = decoded.streams.filter(({ protocol }) => !["itm", "stm"].includes(protocol));
    assert.deepEqual([instructions, gaps], [decoded.instructions, sum(cores.map((c) => c.gaps))]);
    assert.equal(sum(functions.map((row) => row.instructions)), instructions);
    for (const row of functions) {
      assert.match(row.name, row.calls ? /^0x[0-9a-f]+$/ : /^\(near 0x[0-9a-f]+\)$/);
      assert.ok(row.instructions <= row.inclusive_instructions);
      assert.ok(row.inclusive_instructions <= instructions);
    }
  });
