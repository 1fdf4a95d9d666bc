// The routes behind the listing: steps, filters and missing trace.
import assert from "node:assert/strict";
import { test } from "node:test";

import { capture, truth, withElf } from "../analysis/simulated.js";
import * as tk from "../support/program.js";
import { longCall, storeWith, storeWithHole, trueRun, trueStep } from "./run.js";

const KINDS = ["instruction", "line", "over", "into", "out"];
const run = trueRun("demo");
const store = storeWith({
  a: withElf("demo"),
  lossy: withElf("overflow"),
  cores: [capture("two_cores")],
});

const stepper = (daemon, path) => (by, backwards, from) =>
  daemon.get(`captures/${path}&by=${by}&${backwards ? "before" : "after"}=${from}`);
const positionOf = (row) => (row.index ? `${row.offset}.${row.index}` : String(row.offset));

async function allRows(daemon, path) {
  const rows = [];
  for (let page = { next: 0, end: 1 }; page.next < page.end; rows.push(...page.rows))
    page = await daemon.get(`captures/${path}&rows=5000&from=${page.next}`);
  return rows;
}

test("each kind of step stops where the true run does, either way", async (t) => {
  const step = stepper(await tk.serve(t, ["--store", store]), "a/step?id=2");
  const firstIn = (name) => run.findIndex(({ frame }) => frame.name === name);
  const named = ["pwm_handler", "pump_drive", "put_number", "calibrate_current_sensor", "reject"];
  const starts = [
    ...Array.from({ length: 10 }, (_, i) => ((i + 1) * 733103) % run.length),
    ...named.flatMap((name) => [-1, 0, 3].map((distance) => firstIn(name) + distance)),
    ...named.map((name) => run[firstIn(name)].frame.end - 1),
  ];
  for (const from of starts) {
    for (const by of KINDS) {
      for (const backwards of [false, true]) {
        const { position } = await step(by, backwards, run[from].position);
        const what = `${by} ${backwards ? "before" : "after"} ${run[from].position}`;
        assert.equal(position, run[trueStep(run, from, by, backwards)]?.position, what);
      }
    }
  }
});

test("a step says why it finds no stop", async (t) => {
  const daemon = await tk.serve(t, ["--store", store]);
  const step = stepper(daemon, "a/step?id=2");
  assert.deepEqual(await step("instruction", true, run[0].position), { stopped: "end" });
  assert.deepEqual(await step("line", false, run.at(-1).position), { stopped: "end" });
  assert.equal((await step("instruction", true, 1e12)).position, run.at(-1).position);
  const gaps = (await daemon.get("captures/lossy/search?id=2&gap=1&count=20")).matches;
  const answers = await Promise.all(
    gaps.map((gap) => stepper(daemon, "lossy/step?id=2")("out", true, gap.position)),
  );
  assert.ok(answers.filter((answer) => answer.stopped === "unseen").length >= 10);
  for (const [query, cause] of [
    ["", /one way/],
    ["&after=1&before=2", /one way/],
    ["&after=x", /not a position/],
    ["&after=1&by=leap", /not a step/],
    ["&after=1&el=9", /^el/],
  ])
    assert.match((await daemon.get(`captures/a/step?id=2${query}`)).error, cause);
  assert.match((await daemon.get("captures/a/step?id=1&after=0")).error, /no instructions/);
});

test("the index takes a step over a call that is too long to decode", async (t) => {
  const daemon = await tk.serve(t, ["--store", storeWith({ a: longCall(24) })]);
  await tk.until(async () => (await daemon.get("captures/a/index")).settled);
  const instructions = async (where) =>
    (await daemon.get(`captures/a/listing?id=2&${where}`)).rows.filter((row) => row.address);
  const [call, entry] = (await instructions("from=0")).map(positionOf);
  const back = positionOf((await instructions("before=99999999")).at(-2));
  const step = stepper(daemon, "a/step?id=2");
  assert.deepEqual(await step("over", false, call), { position: back });
  assert.deepEqual(await step("over", true, back), { position: call });
  assert.deepEqual(await step("out", false, entry), { position: back });
  assert.deepEqual(await step("out", true, 20e6), { position: call });
  assert.deepEqual(await step("into", false, entry), { stopped: "limit" });

  // Nothing passes this filter, and each request gives up long before the end.
  assert.deepEqual(await stepper(daemon, "a/step?id=2&el=3")("line", false, 0), {
    stopped: "limit",
  });
  const page = await daemon.get("captures/a/listing?id=2&el=3");
  assert.deepEqual([page.rows, page.next < page.end / 2], [[], true]);
});

/** The filtered listing and its steps must hold just those instructions of the whole that fit. */
async function checkFilter(daemon, name, stream, filter, fits) {
  const instructions = async (query) =>
    (await allRows(daemon, `${name}/listing?${stream}${query}`)).filter((row) => row.address);
  const all = await instructions("");
  const wanted = all.filter((row) => fits(row.context));
  assert.deepEqual(await instructions(`&${filter}`), wanted);
  const step = stepper(daemon, `${name}/step?${stream}&${filter}`);
  const leaving = all.findIndex(
    (row, i) => fits(row.context) && all[i + 1] && !fits(all[i + 1].context),
  );
  const next = wanted[wanted.indexOf(all[leaving]) + 1];
  if (leaving >= 0 && next) {
    const [from, to] = [all[leaving], next].map(positionOf);
    assert.deepEqual(await step("instruction", false, from), { position: to });
    assert.deepEqual(await step("instruction", true, to), { position: from });
  }
  return wanted.length;
}

const counted = (...args) => tk.summary(...args).instructions;

test("a filter keeps one context ID or exception level of one core", async (t) => {
  const daemon = await tk.serve(t, ["--store", store]);
  const tasks = truth("two_cores", "calls1.txt").filter((words) => words[2] === "task");
  const id = tasks[1][3];
  const ranAsTask = tasks.reduce(
    (sum, words, i) => sum + (words[3] === id && tasks[i + 1] ? tasks[i + 1][0] - words[0] : 0),
    0,
  );
  const own = await checkFilter(
    daemon,
    "cores",
    "id=3",
    `context-id=${id}`,
    (context) => Number(context.context_id) === Number(id),
  );
  assert.ok(ranAsTask > 0 && own >= ranAsTask);
  assert.equal(own, counted(capture("two_cores"), "--id", "3", "--context-id", id));
  assert.ok(await checkFilter(daemon, "cores", "id=2", "el=1", (context) => context.el === 1));
});

test("real captures are filtered, and list their cycles", tk.needsCorpus, async (t) => {
  const [juno, tc2] = ["juno_r1_1", "TC2"].map((name) => tk.corpus(`snapshots/${name}`));
  const daemon = await tk.serve(t, ["--store", storeWith({ juno: [juno], tc2: [tc2] })]);
  const kernel = await checkFilter(
    daemon,
    "juno",
    "id=16",
    "el=1&security=non-secure",
    (context) => context.el === 1,
  );
  assert.equal(kernel, counted(juno, "--id", "16", "--el", "1"));
  assert.ok(kernel > 1000);
  assert.equal(await checkFilter(daemon, "tc2", "id=16", "security=non-secure", () => false), 0);
  assert.equal(
    await checkFilter(daemon, "tc2", "id=16", "security=Secure", () => true),
    counted(tc2, "--id", "16"),
  );
  const sum = (rows) => rows.reduce((total, row) => total + (row.cycles ?? 0), 0);
  const ranges = tk.events(tc2, "--id", "16").filter((event) => event.type === "range");
  assert.ok(sum(ranges) > 0);
  assert.equal(sum(await allRows(daemon, "tc2/listing?id=16")), sum(ranges));
});

test("a page says when its start is gone", async (t) => {
  const { store: holed, inHole } = storeWithHole();
  const daemon = await tk.serve(t, ["--store", holed]);
  const page = (from) => daemon.get(`captures/a/listing?id=1&from=${from}`);
  const { begin, missing } = await page(0);
  assert.ok(begin > 0);
  assert.deepEqual(
    [missing, (await page(begin)).missing, (await page(inHole)).missing],
    ["deleted", undefined, "deleted"],
  );
});
