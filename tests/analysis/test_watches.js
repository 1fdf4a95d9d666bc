// Watches, live and on the past, held to what the simulated firmware really did.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";
import * as truth from "./truth.js";

const { callsOf, durationsOf, NS_PER_CYCLE, RATES } = truth;
const EXACT = [truth.capture("exact"), "--elf", truth.ELF, ...RATES];
const NAMES = ["measure_current", "put_number", "run_command", "self_test_step"];

const watch = (...args) => JSON.parse(tk.succeed(["watch", ...args, "--format", "json"])).watches;
const each = (option, names) => names.flatMap((name) => [option, name]);
const sum = (numbers) => numbers.reduce((all, number) => all + number, 0);
const nanoseconds = (name) => durationsOf(name).map((cycles) => cycles * NS_PER_CYCLE);
const near = (value, wanted, part) =>
  assert.ok(Math.abs(value - wanted) <= part * wanted, `${value} is not near ${wanted}`);

function assertTrue(
  figures,
  times = nanoseconds(figures.name),
  calls = callsOf(figures.name).length,
) {
  const { durations } = figures;
  assert.deepEqual(
    [figures.calls, durations.count, durations.total, durations.shortest, durations.longest],
    [calls, times.length, sum(times), Math.min(...times), Math.max(...times)],
  );
  let counted = 0;
  for (const bucket of durations.histogram)
    assert.equal((counted += bucket.count), times.filter((time) => time <= bucket.up_to).length);
  assert.equal(counted, times.length);
  near(figures.per_second, (calls * truth.CLOCK_HZ) / truth.LAST_CYCLE, 0.01);
  assert.deepEqual(figures.gaps, {});
}

test("a watch on the past has the true counts, rate and durations", () => {
  const watches = watch(...EXACT, ...each("--function", NAMES));
  watches.forEach((figures) => assertTrue(figures));
  const times = nanoseconds(NAMES[0]).sort((a, b) => a - b);
  near(watches[0].durations.p90, times[Math.floor(0.9 * times.length)], 1 / 16);
  const text = tk.succeed(["watch", ...EXACT, "--function", NAMES[0]]);
  assert.match(text, new RegExp(`^${NAMES[0]}: ${times.length} calls.* a second[^]*up to.*#`));
});

test("a range has the calls that lie in it", () => {
  const starts = callsOf("filter_rpm").map((call) => call.start * NS_PER_CYCLE);
  const [since, until] = [10, 40].map((at) => (starts[at] + starts[at + 1]) / 2);
  const range = ["--since", `${since / 1000}us`, "--until", `${until / 1000}us`];
  const [figures] = watch(...EXACT, "--function", "filter_rpm", ...range);
  assert.equal(figures.calls, 30);
  near(figures.time, until - since, 0.01);
});

test(
  "the index changes no figure, though it lets a watch skip a part of the trace",
  tk.raceless,
  () => {
    const store = tk.scratch();
    const frames = tk.file("long", Buffer.concat([truth.FRAMES, truth.FRAMES]));
    tk.succeed(["import", "--store", store, "--name", "a", frames, ...truth.FRAMES_TARGET]);
    const ask = (...range) =>
      watch("--store", store, "a", "--function", "board_start", ...range)[0];
    const ranges = [[], ["--until", "150ms"]];
    const decoded = ranges.map((range) => ask(...range));
    assert.equal(decoded[0].calls, 2 * callsOf("board_start").length);
    tk.succeed(["index", "--store", store, "a"]);
    ranges.forEach((range, at) => {
      const sifted = ask(...range);
      assert.deepEqual(
        [sifted.calls, sifted.durations],
        [decoded[at].calls, decoded[at].durations],
      );
      near(sifted.time, decoded[at].time, 0.001);
    });
  },
);

test("exception trace shows interrupts and no functions; gaps and estimates are told", () => {
  const [entries, exits] = ["enter", "exit"].map((action) => truth.exceptionCycles(action, 15));
  const [tick, blind] = watch(
    ...EXACT,
    "--id",
    "1",
    ...each("--function", ["SysTick", "regulate"]),
  );
  const times = exits.map((exit, at) => (exit - entries[at]) * NS_PER_CYCLE);
  assertTrue(tick, times, entries.length);
  assert.match(blind.problem, /record instruction trace/);

  const of = (name) => [truth.capture(name), "--elf", truth.ELF, "--function", "regulate"];
  const [gappy] = watch(...of("overflow"));
  assert.equal(gappy.gaps.overflow, tk.summary(truth.capture("overflow"), "--id", "2").gaps);
  assert.ok(gappy.calls <= callsOf("regulate").length);
  assert.deepEqual([gappy.unit, gappy.per_second], ["instructions", undefined]);
  const { durations } = watch(...of("timed"), ...RATES)[0];
  assert.ok(durations.estimated > 0);
  assert.ok(
    Math.abs(durations.longest - Math.max(...nanoseconds("regulate"))) <= durations.uncertainty,
  );
});

test("wrong names, and too many, are refused and change nothing", () => {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", ...EXACT]);
  const on = ["watch", "--store", store, "a"];
  tk.refuse([...on, "--add", "regulate", "--add", "regulat"], 1, /nearest names are regulate/);
  tk.refuse([...on, "--add", "report_status"], 2, /link.c:report_status/);
  tk.refuse([...on, "--remove", "regulate"], 1, /no watch 'regulate'/);
  tk.refuse([...on, "--past"], 2, /no watches/);
  tk.refuse([...on, "--add", "regulate", "--since", "1ms"], 2, /--function/);
  const interrupts = Array.from({ length: 32 }, (_, number) => `IRQ${number}`);
  assert.equal(watch(...on.slice(1), ...each("--add", interrupts)).length, 32);
  tk.refuse([...on, "--add", "regulate"], 2, /at most 32/);
  const [left, ...others] = watch(
    ...on.slice(1),
    "--add",
    "regulate",
    ...each("--remove", interrupts),
  );
  assert.deepEqual([left.name, left.calls, left.lag_bytes, others], ["regulate", 0, 0, []]);
  assertTrue(watch(...on.slice(1), "--past")[0]);
});

test("a file is watched to its end, and figures that are damaged start again", tk.raceless, () => {
  const store = tk.scratch();
  const frames = `file:${truth.capture("exact/trace.tpiu")}`;
  const record = tk.recording(
    store,
    frames,
    ...truth.FRAMES_TARGET,
    ...each("--watch-function", NAMES),
  );
  tk.succeed(record);
  watch("--store", store, "a").forEach((figures) => assertTrue(figures));
  tk.succeed(record);
  const [twice] = watch("--store", store, "a");
  assert.deepEqual([twice.calls, twice.gaps], [2 * callsOf(NAMES[0]).length, { source_lost: 1 }]);
  tk.succeed(["verify", "--store", store]);

  const [figures] = readdirSync(store, { recursive: true }).filter((path) => /figures$/.test(path));
  writeFileSync(join(store, figures), tk.noise(500));
  const [lost] = watch("--store", store, "a");
  assert.ok(lost.calls === 0 && lost.lag_bytes > 0);
  tk.succeed(record);
  assert.equal(watch("--store", store, "a")[0].calls, 3 * callsOf(NAMES[0]).length);
});

async function samples(daemon) {
  const lines = (await (await fetch(`${daemon.url}metrics`)).text()).split("\n");
  assert.ok(lines.includes("# TYPE tracekeep_watch_duration_seconds histogram"));
  return lines.map((line) => /^tracekeep_watch_(\w+){(.*)} (\S+)$/.exec(line)).filter(Boolean);
}

test("watches come and go while recording, by command, API and configuration", async (t) => {
  const source = await tk.tap(t);
  const text = (name) => truth.configuration(source.spec, `watch-function = ${name}\n`);
  const path = tk.file("tracekeep.ini", text(NAMES[0]));
  const store = join(dirname(path), "store");
  const on = ["--store", store, "a"];
  const daemon = await tk.serve(t, ["--config", path]);
  const listed = async () => (await daemon.get("captures/a/watches")).watches;
  await truth.feed(source, store, 0, 0.5);
  await tk.until(async () => (await listed()).length);

  const { streams } = await daemon.get("captures/a");
  const added = ["--from", `${streams.find((stream) => stream.id === 2).end}`];
  watch(...on, "--add", "regulate", "--add", "crc32_byte");
  assert.equal(
    (await daemon.send("POST", "captures/a/watches/link.c%3Areport_status")).status,
    200,
  );
  assert.equal((await daemon.send("POST", "captures/a/watches/regulat")).status, 404);
  assert.equal((await daemon.send("DELETE", `captures/a/watches/${NAMES[0]}`)).status, 400);
  await truth.feed(source, store, 0.5, 1, 5);
  assert.equal((await daemon.send("DELETE", "captures/a/watches/crc32_byte")).status, 200);
  await tk.until(async () => (await listed()).every((figures) => figures.lag_bytes === 0));

  const [first, ...later] = await listed();
  assert.deepEqual(watch(...on), [first, ...later]);
  assertTrue(first);
  assert.deepEqual(
    later.map((figures) => [figures.name, figures.calls, figures.durations]),
    watch(...on, ...added, ...each("--function", ["regulate", "link.c:report_status"])).map(
      (figures) => [figures.name, figures.calls, figures.durations],
    ),
  );
  assert.ok(later[0].calls > 0 && later[0].calls < callsOf("regulate").length);
  assertTrue((await daemon.get("captures/a/watches/regulate/past")).watches[0]);

  const times = nanoseconds(NAMES[0]);
  const own = (await samples(daemon)).filter((sample) => sample[2].includes(NAMES[0]));
  const value = (name) => Number(own.find((sample) => sample[1] === name)[3]);
  assert.equal(value("calls_total"), callsOf(NAMES[0]).length);
  assert.equal(value("duration_seconds_count"), times.length);
  near(value("duration_seconds_sum"), sum(times) / 1e9, 1e-9);
  const buckets = own.filter((sample) => sample[1] === "duration_seconds_bucket");
  assert.match(buckets.at(-1)[2], /le="\+Inf"/);
  for (const [, , labels, count] of buckets) {
    const bound = Number(/le="(.*)"/.exec(labels)[1].replace("+Inf", "Infinity"));
    assert.equal(Number(count), times.filter((time) => time / 1e9 <= bound).length);
  }

  writeFileSync(path, text(NAMES[1]));
  daemon.child.kill("SIGHUP");
  await tk.until(async () => (await listed()).at(-1).name === NAMES[1]);
  assert.ok((await listed()).every((figures) => figures.name !== NAMES[0]));
  assert.equal(source.sockets.length, 1);
});

test("a watch that cannot work says why, and its name stays a label's text", async (t) => {
  const [store, name] = [tk.scratch(), 'a"b\\c\nd'];
  const frames = `file:${truth.capture("exact/trace.tpiu")}`;
  const target = ["--trace", "1=itm", ...RATES];
  tk.succeed(
    tk.recording(store, frames, ...target, "--watch-function", name, "--watch-function", "SysTick"),
  );
  assert.match(watch("--store", store, "a")[0].problem, /there is none|no symbols/);
  const daemon = await tk.serveSource(
    t,
    store,
    await tk.tcpSource(t),
    ...target,
    "--watch-function",
    name,
    "--watch-function",
    "SysTick",
  );
  const up = (await samples(daemon)).filter((sample) => sample[1] === "up");
  assert.deepEqual(
    up.map((sample) => sample.slice(2)),
    [
      [String.raw`capture="a",function="a\"b\\c\nd"`, "0"],
      ['capture="a",function="SysTick"', "1"],
    ],
  );
});
