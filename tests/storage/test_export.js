// Taking a capture home: bundles, and Arm snapshots.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { recordOf } from "./record_writer.js";

const { DEMO_TARGET, DEMO_TRACE } = tk;

function stored(path, ...options) {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", path, ...options]);
  return store;
}

function exported(store, format, ...options) {
  const path = tk.scratch(format);
  tk.succeed(["export", "--store", store, "a", "--format", format, "--output", path, ...options]);
  return path;
}

function carried(store, ...options) {
  const home = tk.scratch();
  tk.succeed(["import", "--store", home, exported(store, "bundle", ...options)]);
  tk.succeed(["reindex", "--store", home]);
  tk.succeed(["verify", "--store", home]);
  return home;
}

const listing = (store, ...options) =>
  tk.succeed(["decode", "--store", store, "a", "--format", "jsonl", ...options]);
const RANGE = ["--id", "2", "--from", "150000", "--to", "200000"];

test("a whole capture arrives with its gaps, times, images and notes", () => {
  const store = stored(DEMO_TRACE, ...DEMO_TARGET);
  tk.succeed(["import", "--store", store, "--name", "a", DEMO_TRACE]);
  tk.succeed(["pin", "--store", store, "a", "--id", "2", "--offset", "5000", "--text", "look"]);
  const home = carried(store);
  assert.ok(listing(home) === listing(store));
  assert.deepEqual(tk.notes(home, "a"), tk.notes(store, "a"));
  for (const key of ["bytes", "gaps", "last_time", "source", "streams"])
    assert.deepEqual(tk.captures(home)[0][key], tk.captures(store)[0][key], key);
  tk.refuse(["import", "--store", home, exported(store, "bundle")], 1, /it exists/);
});

test("a range keeps its positions, and decodes from its first byte, with attached firmware", () => {
  const store = stored(DEMO_TRACE);
  tk.succeed(["attach", "--store", store, "a", ...DEMO_TARGET]);
  const home = carried(store, ...RANGE);
  const { begin, end } = tk.captures(home)[0].streams.find((stream) => stream.id === 2);
  assert.ok(begin > 140000 && begin < 150000 && end === 200000, `${begin} ${end}`);
  const inner = ["--id", "2", "--from", "150000", "--to", "199000"];
  assert.ok(listing(home, ...inner) === listing(store, ...inner));
  assert.ok(tk.summary("--store", home, "a").instructions > 100000);
});

test("a pinned window goes by its note, and what retention deleted stays a gap", () => {
  const store = tk.scratch();
  const trace = Buffer.concat([tk.chatter(100000), tk.printed("panic\n"), tk.chatter(600000)]);
  tk.succeed(
    tk.recording(
      store,
      `file:${tk.file("itm", trace)}`,
      ...tk.RAW_ITM,
      "--max-size",
      "256KiB",
      "--pin-on",
      "text=panic",
      "--after",
      "0",
    ),
  );
  assert.deepEqual(tk.summary("--store", carried(store), "a"), tk.summary("--store", store, "a"));
  const bytes = readFileSync(exported(carried(store, "--note", "1"), "raw"));
  assert.ok(bytes.includes(tk.printed("panic")) && !bytes.includes(trace.subarray(-50)));
});

test("a bundle that is cut short, damaged or newer is refused, and leaves no capture", () => {
  const bundle = readFileSync(exported(stored(DEMO_TRACE, ...DEMO_TARGET), "bundle"));
  const flipped = Buffer.from(bundle);
  flipped[5000] ^= 1;
  const store = tk.scratch();
  for (const [bytes, cause] of [
    [bundle.subarray(0, -1), /cut short/],
    [bundle.subarray(0, 30), /cut short/],
    [flipped, /damaged/],
    [recordOf({ type: "bundle", format: 2, name: "a" }), /has format 2/],
  ]) {
    tk.refuse(["import", "--store", store, tk.file("bundle", bytes)], 1, cause);
    assert.deepEqual(tk.captures(store), []);
  }
  tk.refuse(["decode", tk.file("bundle", bundle)], 1, /it is a bundle/);
});

test("no text in a bundle becomes a path", () => {
  const store = tk.scratch();
  const escape = "../../../escaped";
  const target = JSON.stringify({
    images: [{ format: "elf", name: escape, hash: escape, address: "0" }],
  });
  const records = [
    { type: "bundle", format: 1, name: escape, capture: escape, target, places: [[escape, 1, 0]] },
    { type: "gap", reason: escape, at: [0, 1, 1], places: [[escape, 1, 0]] },
    { type: "note", note: { type: escape, id: escape, places: [7] } },
    { type: "end" },
  ];
  tk.succeed(["import", "--store", store, tk.file("bundle", Buffer.concat(records.map(recordOf)))]);
  assert.equal(tk.notes(store, escape).length, 1);
  assert.deepEqual(
    readdirSync(dirname(store), { recursive: true }).filter(
      (name) => !name.startsWith("store") || name.includes("escaped"),
    ),
    [],
  );
});

/** Not exactly: docs/reference/simulator.md lists what this version of OpenCSD gets wrong. */
function assertListerAgrees(directory) {
  const log = join(dirname(directory), "lister.log");
  execFileSync("trc_pkt_lister", ["-ss_dir", directory, "-decode_only", "-logfilename", log], {
    cwd: dirname(directory),
  });
  const counts = readFileSync(log, "utf8").match(/(?<=INSTR_RANGE.* num_i\()\d+/g) ?? [];
  const theirs = counts.reduce((sum, count) => sum + Number(count), 0);
  const ours = tk.summary(directory).instructions;
  assert.ok(Math.abs(theirs - ours) < ours / 500, `${theirs} ${ours}`);
}

test("a snapshot holds the same bytes at every length of its last frame", () => {
  const store = stored(DEMO_TRACE, ...DEMO_TARGET);
  for (let end = 2000; end < 2015; end++) {
    const part = ["--id", "2", "--to", `${end}`];
    const again = tk.succeed(["export", exported(store, "snapshot", ...part)], {
      encoding: "buffer",
    });
    assert.deepEqual(again, readFileSync(exported(store, "raw", ...part)));
  }
});

test("trc_pkt_lister decodes a range of the demo as we do", () => {
  const store = stored(DEMO_TRACE, ...DEMO_TARGET);
  const whole = exported(store, "snapshot");
  assert.deepEqual(tk.summary(whole).events, tk.summary("--store", store, "a").events);
  assertListerAgrees(whole);
  const part = exported(store, "snapshot", ...RANGE);
  assertListerAgrees(part);
  assert.ok(
    tk.summary(part).instructions >= tk.summary("--store", store, "a", ...RANGE).instructions,
  );
  tk.refuse(
    ["export", "--store", store, "a", "--format", "snapshot", "--output", part],
    1,
    /not empty/,
  );
});

for (const [name, buffer] of [
  ["TC2", "ETB_0"],
  ["juno_r1_1", "ETB_0"],
  ["tc2-ptm-rstk-t32", "PTM_0_2"],
])
  test(`and the real ${name}`, tk.needsCorpus, () => {
    const store = stored(tk.corpus(`snapshots/${name}`), "--buffer", buffer);
    const snapshot = exported(store, "snapshot");
    const { instructions } = tk.summary("--store", store, "a");
    assert.equal(tk.summary(snapshot).instructions, instructions);
    assertListerAgrees(snapshot);
  });
