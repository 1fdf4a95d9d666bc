// The index changes how fast an answer comes, and never the answer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { ask, replay } from "./run_truth.js";
import { capture, ELF, RATES } from "./truth.js";

const MIB = 2 ** 20;
const PART = 2 * MIB;
const RUN = readFileSync(capture("demo/trace.tpiu"));
const RUNS = 62; // more than a group of eight parts
const TARGET = ["--elf", ELF, ...RATES, "--framing", "tpiu", "--core", "cortex-m7"].concat([
  "--trace",
  "1=itm",
  "--trace",
  "2=etmv4,TRCCONFIGR=0x801",
]);

const ORIGINAL = tk.scratch();
const repeated = (bytes, times) => Buffer.concat(Array(times).fill(bytes));
tk.succeed([
  "import",
  "--store",
  ORIGINAL,
  "--name",
  "a",
  tk.file("long.tpiu", repeated(RUN, RUNS)),
  ...TARGET,
]);

function copy(from = ORIGINAL) {
  const store = tk.scratch();
  cpSync(from, store, { recursive: true });
  return store;
}

const of = (store) => ["--store", store, "a"];
const index = (store, ...options) => ask("index", ...of(store), ...options);
const summaries = (store) => join(store, "packs", tk.captures(store)[0].uuid, "summaries.sqlite");
const query = (store, sql) =>
  String(execFileSync("sqlite3", ["-cmd", ".timeout 60000", summaries(store), sql])).trim();
const parts = (store, id) =>
  query(
    store,
    `SELECT start / ${PART} FROM node WHERE level = 0 AND stream = '${id} ' ORDER BY start`,
  )
    .split("\n")
    .map(Number);

const QUESTIONS = [
  ["profile", "--callers"],
  ["profile", "--from", "1500000", "--to", `${8 * PART + 777}`],
  ["profile", "--id", "1"],
  ["search", "--longest", "1", "--from", "5000"],
  ["search", "--longest", "4", "--function", "regulate", "--to", `${3 * PART}`],
  ["search", "--fault", "--after", `${PART - 9}`, "--stack"],
  ["search", "--text", "STALLED", "--backwards"],
  ["stack", "--at", `${2 * PART + 1}`],
  ["before", "--until", "700ms"],
  ["search", "--exception", "SysTick", "--latest", "1", "--from", "5000"],
  ["search", "--exception", "IRQ8", "--latest", "5"],
];
const answers = (store, questions = QUESTIONS) =>
  questions.map(([command, ...options]) => ask(command, ...of(store), ...options));
const UNINDEXED = answers(ORIGINAL);
const INDEXED = copy();
const INDEX_STATE = index(INDEXED);

test("answers are the same with the index, which is small, and without it again", () => {
  const store = copy(INDEXED);
  const state = INDEX_STATE;
  assert.deepEqual([state.indexed_bytes, state.lag_bytes, state.settled], [state.bytes, 0, true]);
  assert.equal(query(store, "SELECT max(level) FROM node"), "2");
  assert.ok(state.summary_bytes < tk.captures(store)[0].stored_bytes / 4);
  assert.deepEqual(answers(store), UNINDEXED);
  const { calls } = replay("demo").interrupts.get("IRQ8");
  assert.equal(UNINDEXED[0].interrupts.find((row) => row.name === "IRQ8").count, RUNS * calls);
  assert.equal(index(store, "--delete").indexed_bytes, 0);
  assert.deepEqual(answers(store, QUESTIONS.slice(-2)), UNINDEXED.slice(-2));
  tk.succeed(["verify", "--store", store]);
});

test("an answer comes from the summaries, not from the trace", () => {
  const store = copy(INDEXED);
  const where = `stream = 2 AND offset BETWEEN ${PART} AND ${7 * PART}`;
  const catalog = join(store, "index.sqlite");
  const ofEtm = where.replace("2", "(SELECT id FROM stream WHERE trace_id = 2)");
  execFileSync("sqlite3", [catalog, `UPDATE chunk SET position = position + 1 WHERE ${ofEtm}`]);
  assert.deepEqual(answers(store, QUESTIONS.slice(0, 1)), UNINDEXED.slice(0, 1));
  assert.notEqual(tk.summary(...of(store)).instructions, UNINDEXED[0].instructions);
});

test("when behind it does the newest first, goes on where it stopped, and ends with the same", () => {
  const store = copy();
  const last = Math.floor(tk.captures(store)[0].streams[1].end / PART);
  let state = index(store, "--limit", "6MiB");
  assert.deepEqual(parts(store, 2).slice(-2), [last - 1, last]);
  assert.ok(!parts(store, 2).includes(1) && state.lag_bytes > 4 * PART && !state.settled);
  for (let rounds = 0; !state.settled; rounds++) {
    assert.ok(rounds < 20);
    state = index(store, "--limit", "6MiB");
  }
  assert.deepEqual(answers(store), UNINDEXED);
});

test("a damaged or foreign file is passed over, and made again", () => {
  const store = copy();
  index(store, "--limit", "1");
  const sound = readFileSync(summaries(store));
  for (const damage of [
    () => writeFileSync(summaries(store), tk.noise(sound.length)),
    () => query(store, "PRAGMA user_version = 99"),
    () => query(store, "UPDATE names SET bytes = x'00'"),
    () => query(store, "UPDATE field SET bytes = substr(bytes, 1, 40)"),
  ]) {
    writeFileSync(summaries(store), sound);
    damage();
    assert.deepEqual(answers(store, QUESTIONS.slice(2, 3)), UNINDEXED.slice(2, 3));
    assert.ok(index(store).settled);
    assert.deepEqual(answers(store, QUESTIONS.slice(0, 1)), UNINDEXED.slice(0, 1));
  }
});

test("other firmware for a span voids the summaries of that span alone", () => {
  const store = copy(INDEXED);
  const { bytes } = INDEX_STATE;
  const span = ["--id", "2", "--from", `${1.5 * PART}`, "--to", `${2 * PART - 5}`];
  tk.succeed(["attach", ...of(store), "--elf", capture("m3.elf"), ...span]);
  const { lag_bytes: lag } = index(store, "--status");
  assert.ok(lag >= PART && lag < bytes / 2, `${lag}`);
  const profile = ["profile", "--to", `${2 * PART}`];
  const [before] = answers(store, [profile]);
  index(store);
  assert.deepEqual(answers(store, [profile]), [before]);
  index(store, "--delete");
  assert.deepEqual(answers(store, [profile]), [before]);
});

test("text is found through FTS5, also across two parts, and no text is a query", () => {
  const filler = (count) => repeated(tk.printed("all is well\n"), count);
  const odd = 'NEAR("a" b) * OR -x';
  const head = Buffer.concat([
    filler(Math.floor(PART / 24)),
    tk.printed("an edge between parts\n"),
  ]);
  const itm = Buffer.concat([head, filler(90000), tk.printed(`${odd}\n`), filler(90000)]);
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", tk.file("itm.bin", itm), ...tk.RAW_ITM]);
  index(store);
  const found = (...args) =>
    ask("search", ...of(store), "--text", ...args).matches.map((match) => match.text);
  assert.equal(
    query(
      store,
      `SELECT count(*) FROM words WHERE words MATCH '${Buffer.from("edg").toString("hex")}'`,
    ),
    "1",
  );
  assert.deepEqual(found("AN EDGE BET"), ["an edge between parts"]);
  assert.deepEqual(found("an edge", "--before", `${PART}`), ["an edge between parts"]);
  for (const text of [odd, '"a" b', "* or -", "*"]) assert.deepEqual(found(text), [odd]);
  assert.deepEqual(found("edge OR well"), []);
});

test("a recorder indexes behind itself, shows its lag, and forgets what retention deletes", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const daemon = await tk.serveSource(
    t,
    store,
    source.spec,
    ...TARGET,
    "--max-size",
    "1MiB",
    "--commit-interval",
    "100ms",
  );
  const settledAt = (bytes) =>
    tk.until(async () => {
      const state = await daemon.get("captures/a/index");
      const sent = await daemon.metric('source_bytes_total{capture="a"}');
      return sent === bytes && state.indexed_bytes && state.settled && state;
    });
  await source.send(repeated(RUN, 9));
  await settledAt(9 * RUN.length);
  assert.equal(await daemon.metric('index_lag_bytes{capture="a"}'), 0);
  assert.ok((await daemon.metric('index_summary_bytes{capture="a"}')) > 0);
  assert.equal(await daemon.stop(), 0);

  const recorder = tk.start(t, tk.recording(store, source.spec, ...TARGET, "--max-size", "1MiB"));
  await tk.until(() => source.sockets.length === 2);
  await source.send(repeated(RUN, 40));
  const begin = () => tk.captures(store)[0].streams[1].begin;
  await tk.until(
    () =>
      begin() > PART &&
      query(store, "SELECT count(*) FROM node WHERE start = 0 AND stream = '2 '") === "0",
  );
  assert.equal(await recorder.stop(), 0);
  index(store);
  assert.equal(
    ask("profile", ...of(store)).instructions,
    tk.summary(...of(store), "--id", "2").instructions,
  );
});

test("what is pinned goes first, and a hole beside it is a gap", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const options = [
    "--once",
    "--max-size",
    "1MiB",
    "--pinned-size",
    "9MiB",
    "--commit-interval",
    "50ms",
  ];
  const recorder = tk.start(t, tk.recording(store, source.spec, ...TARGET, ...options));
  await source.send(repeated(RUN, 2));
  await tk.until(
    () => recorder.stderr.includes("recording to") && tk.captures(store)[0]?.bytes > RUN.length,
  );
  tk.succeed(["pin", ...of(store), "--before", "1h", "--after", "0"]);
  await source.send(repeated(RUN, 60));
  source.sockets[0].end();
  assert.equal(await recorder.closed, 0);
  const decoded = tk.summary(...of(store), "--id", "2");
  assert.equal(decoded.gaps_by_reason.deleted, 1);
  index(store, "--limit", "1");
  assert.equal(query(store, "SELECT group_concat(start) FROM node"), "0");
  index(store);
  const profile = ask("profile", ...of(store));
  assert.deepEqual([profile.instructions, profile.gaps], [decoded.instructions, decoded.gaps]);
  const gaps = ask("search", ...of(store), "--id", "2", "--gap", "--count", "1000").matches;
  assert.equal(gaps.filter((match) => match.gap === "deleted").length, 1);
});

test("the API answers as the commands do", async (t) => {
  const store = copy(INDEXED);
  const daemon = await tk.serve(t, ["--store", store]);
  for (const [at, [command, ...options]] of QUESTIONS.entries()) {
    const parameters = options
      .join(" ")
      .split("--")
      .slice(1)
      .map((each) => each.trim().split(" "));
    const search = new URLSearchParams(parameters.map(([key, value]) => [key, value ?? "1"]));
    const rounded = (json) =>
      JSON.stringify(json, (key, v) => (key === "rate" ? Math.round(v) : v));
    assert.equal(
      rounded(await daemon.get(`captures/a/${command}?${search}`)),
      rounded(UNINDEXED[at]),
    );
  }
  const compared = await daemon.get(`captures/a/compare?to=${PART}&compare-from=${PART}`);
  assert.equal(compared.base.instructions + compared.other.instructions, UNINDEXED[0].instructions);
  assert.equal((await daemon.send("GET", "captures/a/search?function=regulat")).status, 404);
  assert.equal((await daemon.send("GET", "captures/a/search")).status, 400);
});

test("a request decodes only so much, and says what it left out", async (t) => {
  const store = tk.scratch();
  const sync = Buffer.from("000000000080", "hex");
  const idle = tk.file(
    "itm.bin",
    Buffer.concat([tk.printed("first\n"), Buffer.alloc(70 * MIB), sync, tk.printed("last\n")]),
  );
  tk.succeed(["import", "--store", store, "--name", "a", idle, ...tk.RAW_ITM]);
  const lock = summaries(store).replace(".sqlite", ".lock");
  const daemon = await tk.serve(t, ["--store", store], ["flock", "--no-fork", lock]);
  const { matches, covered } = await daemon.get("captures/a/search?text=st");
  assert.deepEqual(
    [matches.map((match) => match.text), covered],
    [["first"], { bytes: 64 * MIB, of: statSync(idle).size }],
  );
  tk.refuse(["index", ...of(store)], 1, /another program is indexing/);
  assert.equal(ask("search", ...of(store), "--text", "st").matches.length, 2);
});

test("on a terminal, long work shows its progress and then wipes it", () => {
  const store = copy();
  const slowly = `faketime -f '+0 x1000' ${tk.PROGRAM} index --store ${store} a`;
  const shown = String(execFileSync("script", ["-qec", slowly, "/dev/null"]));
  assert.match(shown, /Indexing: \d+% of \d+ MB\r+.\[Ka: /);
  assert.equal(tk.run(["profile", ...of(ORIGINAL)]).stderr, "");
});
