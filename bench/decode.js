// Decoding real traces, beside libopencsd with a sink that only counts. Times are of whole processes.
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { corpus, measure, MIB, race, repeat, reportMemory, SCRATCH, TRACEKEEP } from "./measure.js";
import { reportTimes } from "./table.js";

export const ORACLE = join(String(process.env.TRACEKEEP_BUILD), "tests/oracle/opencsd_oracle");
const SIZE = 16 * MIB;
const GOALS = { "bugfix-exact-match": 40, TC2: 15, "tc2-ptm-rstk-t32": 15 };

/**
 * A copy of a snapshot whose trace is repeated to that size.
 * @param {string} name
 * @param {number} size
 */
export function grow(name, size) {
  const original = corpus(`snapshots/${name}`);
  const copy = join(SCRATCH, `${name}-${size}`);
  const file = String(readFileSync(join(original, "trace.ini"), "utf8").match(/^file=(\S+)/m)?.[1]);
  cpSync(original, copy, { recursive: true, filter: (path) => !path.endsWith(file) });
  chmodSync(copy, 0o700);
  repeat(join(original, file), join(copy, file), size);
  return copy;
}

/**
 * @param {number} threads
 * @param {string[]} input
 */
function summarize(threads, ...input) {
  return measure([
    TRACEKEEP,
    "decode",
    "--format",
    "summary",
    "--threads",
    String(threads),
    ...input,
  ]);
}

/**
 * @param {string} work
 * @param {string} snapshot
 * @param {number} rounds
 * @param {number} [goal]
 */
function compare(work, snapshot, rounds, goal) {
  const [ours, peer] = race(
    rounds,
    () => summarize(1, snapshot),
    () => measure([ORACLE, "--count", snapshot]),
  );
  const { instructions } = JSON.parse(ours.output);
  if (instructions !== Number(peer.output))
    throw new Error(`${work}: ${instructions} instructions, but libopencsd counts ${peer.output}`);
  reportTimes(work, ours.wall, { name: "libopencsd", seconds: peer.wall }, goal);
}

export function decode() {
  for (const [name, goal] of Object.entries(GOALS)) {
    compare(`decode ${name}, 16 MiB`, grow(name, SIZE), 4, goal);
    compare(`decode ${name}, once (cold)`, corpus(`snapshots/${name}`), 5);
  }
  const [small, large] = [SIZE, 10 * SIZE].map((size) =>
    summarize(1, grow("bugfix-exact-match", size)),
  );
  reportMemory("decode", small, large);
}

export function threads() {
  const snapshot = grow("bugfix-exact-match", 4 * SIZE);
  const store = join(SCRATCH, "threads");
  measure([TRACEKEEP, "import", "--store", store, "--name", "a", snapshot]);
  const once = [
    TRACEKEEP,
    "decode",
    "--format",
    "summary",
    "--threads",
    "1",
    "--store",
    store,
    "a",
  ];
  const [alone, pair] = race(
    5,
    () => measure(once),
    () => measure(["sh", "-c", '"$@" & "$@"; wait', "-", ...once]),
  );
  reportTimes("decode 64 MiB in each of two processes, per 64 MiB", pair.wall / 2, {
    name: "one process",
    seconds: alone.wall,
  });
  for (const [place, input] of Object.entries({
    file: [snapshot],
    store: ["--store", store, "a"],
  })) {
    const [one, two] = race(
      7,
      () => summarize(1, ...input),
      () => summarize(2, ...input),
    );
    if (one.output !== two.output) throw new Error("two threads count otherwise than one");
    reportTimes(
      `decode 64 MiB from a ${place}, two threads`,
      two.wall,
      { name: "one thread", seconds: one.wall },
      1.7,
    );
  }
}
