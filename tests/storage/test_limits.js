// The limits on bundles, notes and names, under a cap on memory and time.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { recordOf } from "./record_writer.js";

const HEADER = { type: "bundle", format: 1, name: "a" };
const importing = (store, path) => ["import", "--store", store, path];

function bundle(records, header = HEADER) {
  const parts = [recordOf(header), records, recordOf({ type: "end" })];
  return tk.file("bundle", Buffer.concat(parts.flat()));
}

function assertRefused(path, cause) {
  const store = tk.scratch();
  tk.refuse(importing(store, path), 1, cause, tk.capped());
  assert.deepEqual(tk.captures(store), []);
}

test("a capture has 10000 notes at most", () => {
  const note = recordOf({ type: "note", note: { type: "bookmark", at: [0, 1, 1] } });
  const gap = recordOf({ type: "gap", at: [0, 1, 1], places: [["", 1, 0]] });
  const store = tk.scratch();
  tk.succeed(importing(store, bundle([gap, ...Array(10000).fill(note)])), tk.capped());
  assert.equal(tk.notes(store, "a").length, 10000);
  tk.refuse(["bookmark", "--store", store, "a"], 2, /most notes that it can, 10000/, tk.capped());
  assertRefused(bundle(Array(10001).fill(note)), /over 10000 notes/);
});

test("a note has 4096 bytes of text, and a name 200", () => {
  const [store, trace] = [tk.scratch(), tk.file("itm", tk.printed("a"))];
  const named = (size) => [...importing(store, trace), "--name", "n".repeat(size), ...tk.RAW_ITM];
  const noted = (size) => [
    "bookmark",
    "--store",
    store,
    "n".repeat(200),
    "--text",
    "t".repeat(size),
  ];
  tk.succeed(named(200), tk.capped());
  tk.refuse(named(201), 2, /1 to 200 bytes/, tk.capped());
  tk.succeed(noted(4096), tk.capped());
  tk.refuse(noted(4097), 2, /over 4096 bytes/, tk.capped());
});

test("a bundle has 4096 streams at most", () => {
  const withStreams = (length) => {
    const places = Array.from({ length }, (_, at) => [`b${at}`, 1, 0]);
    return bundle(recordOf({ type: "gap", at: [0, 1, 1], places }));
  };
  const store = tk.scratch();
  tk.succeed(importing(store, withStreams(4096)), tk.capped());
  assert.equal(tk.captures(store)[0].streams.length, 4096);
  assertRefused(withStreams(4097), /over 4096 streams/);
});

test("a record that is too long, too deep or out of range is damage", () => {
  const long = recordOf({ type: "gap" });
  long.writeUInt32LE(2 ** 30, 4);
  const path = bundle(long);
  truncateSync(path, 2 ** 31);
  assertRefused(path, /damaged/);
  const deep = JSON.parse("[".repeat(2100) + "]".repeat(2100));
  assertRefused(bundle(recordOf({ type: "gap", deep })), /damaged/);
  assertRefused(bundle(recordOf({ type: "gap", arrivals: [[0, 0, -(2 ** 62)]] })), /damaged/);
  const note = { type: "trigger", pin: { to_us: 2 ** 62 } };
  assertRefused(bundle(recordOf({ type: "note", note })), /damaged/);
});
