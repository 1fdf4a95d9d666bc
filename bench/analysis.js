// Stacks, the indexer, and questions about long captures. Times are of whole processes.
import { appendFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

import { grow, ORACLE } from "./decode.js";
import { measure, MIB, race, repeat, SCRATCH, TRACEKEEP } from "./measure.js";
import { milliseconds, report, reportTimes } from "./table.js";

/** @typedef {import("./measure.js").Cost} Cost */
/**
 * @typedef {object} Kind A trace to repeat.
 * @property {(instructions: number) => string[]} make The file, and its description.
 * @property {number} id Of the instruction trace.
 * @property {boolean} hasText
 * @property {string} week How fill_week is to summarise it.
 */

const FILLER = join(String(process.env.TRACEKEEP_BUILD), "bench/fill_week");
const DEMO = new URL("../recorder/demo/demo", import.meta.url).pathname;
const REAL = "bugfix-exact-match";
const MEMORY_LIMIT_MIB = 512;
const WEEK_PACKS = 5000;
const PACK_BYTES = 128 * MIB;
const RARE_TEXT = "said only once";

/** @param {string[]} command */
const tracekeep = (...command) => measure([TRACEKEEP, ...command]);

/** @param {string[]} command */
const answer = (...command) => JSON.parse(tracekeep(...command, "--format", "json").output);

/** @param {string[]} input */
function instructionsOf(...input) {
  return Number(
    JSON.parse(tracekeep("decode", "--format", "summary", ...input).output).instructions,
  );
}

/**
 * TPIU frames with a line on the console.
 * @param {string} text
 */
function consoleFrames(text) {
  // ID 1, a write's header, and ID 0, which the last byte delays until after the character.
  const frames = [...Buffer.from(`\n${text}\n`)].map((code) => [
    3,
    1,
    1,
    code,
    ...Array(11).fill(0),
    2,
  ]);
  return Buffer.from(frames.flat());
}

/** @type {Record<string, Kind>} */
export const KINDS = {
  real: {
    make: (instructions) => [
      grow(REAL, Math.ceil((instructions / instructionsOf(grow(REAL, 16 * MIB))) * 16) * MIB),
    ],
    id: 0x12,
    hasText: false,
    week: "thin",
  },
  demo: {
    make(instructions) {
      const target = ["--elf", `${DEMO}.elf`, "--framing", "tpiu", "--trace", "1=itm"];
      target.push("--trace", "2=etmv4,TRCCONFIGR=0x801", "--cpu-hz", "31250000");
      target.push("--timestamp-hz", "31250000");
      const copies = instructions / instructionsOf(`${DEMO}.tpiu`, ...target);
      const file = repeat(
        `${DEMO}.tpiu`,
        join(SCRATCH, "demo"),
        copies * statSync(`${DEMO}.tpiu`).size,
      );
      appendFileSync(file, consoleFrames(RARE_TEXT));
      return [file, ...target];
    },
    id: 2,
    hasText: true,
    week: "whole",
  },
};

/**
 * @param {string} work
 * @param {Cost[]} costs
 */
function reportPeak(work, costs) {
  const peak = Math.max(...costs.map((cost) => cost.peakMiB));
  report({
    work: `${work}: peak memory`,
    result: `${peak.toFixed(0)} MiB`,
    goal: `< ${MEMORY_LIMIT_MIB} MiB`,
    met: peak < MEMORY_LIMIT_MIB,
  });
}

/**
 * @param {string} name
 * @param {number} [goal]
 */
function compareWithPeer(name, goal) {
  const snapshot = grow(name, 32 * MIB);
  const capture = ["--store", join(SCRATCH, `analyse-${name}`), "a"];
  tracekeep("import", ...capture.slice(0, 2), "--name", "a", snapshot);
  const onOneCore = ["taskset", "-c", "0", TRACEKEEP];
  const [peer, profile, index] = race(
    4,
    () => measure([ORACLE, "--count", snapshot]),
    () => measure([...onOneCore, "profile", snapshot, "--format", "json"]),
    () => (
      tracekeep("index", ...capture, "--delete"),
      measure([...onOneCore, "index", ...capture])
    ),
  );
  for (const { instructions } of [JSON.parse(profile.output), answer("profile", ...capture)])
    if (instructions !== Number(peer.output))
      throw new Error(
        `${name}: ${instructions} instructions, but libopencsd counts ${peer.output}`,
      );
  for (const [work, { wall }] of Object.entries({ profile, index }))
    reportTimes(`${work} ${name}, 32 MiB`, wall, { name: "libopencsd", seconds: peer.wall }, goal);
}

export function analyse() {
  compareWithPeer(REAL, 20);
  compareWithPeer("TC2");
  compareWithPeer("tc2-ptm-rstk-t32");
}

/**
 * @param {Kind} kind
 * @param {string} store
 * @param {string} name
 * @param {number} instructions
 */
export function importKind(kind, store, name, instructions) {
  const input = kind.make(instructions);
  tracekeep("import", "--store", store, "--name", name, ...input);
  rmSync(input[0], { recursive: true });
}

/**
 * Each question's command lines, of which the slowest counts.
 * @param {Kind} kind
 * @param {string[]} capture
 * @param {number[]} places In the instruction trace, in order.
 * @param {string} text
 */
function questions(kind, capture, places, text) {
  const stream = [...capture, "--id", String(kind.id)];
  const ranges = [
    [],
    ...places.slice(1).map((to, at) => ["--from", String(places[at >> 1]), "--to", String(to)]),
  ];
  const { functions } = answer("profile", ...capture, "--top", "100");
  const { name } = functions.sort(
    (/** @type {any} */ a, /** @type {any} */ b) => b.calls - a.calls,
  )[0];
  const searches = [text, "overloaded", "never said"].map((sought) => [
    "search",
    ...capture,
    "--text",
    sought,
  ]);
  return {
    profile: ranges.map((range) => ["profile", ...stream, ...range]),
    "longest call": ranges.map((range) => [
      "search",
      ...stream,
      ...range,
      "--function",
      name,
      "--longest",
      "1",
    ]),
    "text search": kind.hasText ? searches : [],
    stack: places.map((place) => ["stack", ...stream, "--at", String(place)]),
  };
}

/** @param {string[][][]} sets Of command lines; they are run in turn. */
function slowestOfEach(...sets) {
  const costs = race(5, ...sets.flat().map((command) => () => tracekeep(...command)));
  return sets.map((set) => costs.splice(0, set.length).sort((a, b) => b.wall - a.wall)[0]);
}

/**
 * Each lies just short of a checkpoint, where most must be decoded.
 * @param {number} size
 */
function worstPlaces(size) {
  const part = 2 * MIB;
  return [0.03, 0.31, 0.62, 0.97].map((share) => Math.floor((share * size) / part) * part - 5000);
}

export function ask() {
  for (const [label, kind] of Object.entries(KINDS)) {
    const store = join(SCRATCH, "ask");
    /** @type {Cost[]} */
    const costs = [];
    const [short, long] = [1e9, 1e10].map((instructions) => {
      const capture = ["--store", store, String(instructions)];
      importKind(kind, store, capture[2], instructions);
      costs.push(tracekeep("index", ...capture));
      const [listed] = answer("list", "--store", store).captures.slice(-1);
      const share = answer("index", ...capture, "--status").summary_bytes / listed.stored_bytes;
      report({
        work: `${label}, ${instructions.toExponential()} instructions: summaries`,
        result: `${((share * listed.stored_bytes) / 1e6).toFixed(1)} MB`,
        peer: `the stored trace: ${(listed.stored_bytes / 1e6).toFixed(1)} MB`,
        ratio: 1 / share,
        goal: "ratio > 4",
        met: share < 0.25,
      });
      if (answer("profile", ...capture).instructions < 0.999 * instructions)
        throw new Error(`${label}: the profile lacks instructions`);
      if (kind.hasText && answer("search", ...capture, "--text", RARE_TEXT).matches.length !== 1)
        throw new Error(`${label}: the rare text is not found once`);
      const { end } = listed.streams.find((/** @type {any} */ stream) => stream.id === kind.id);
      return Object.entries(questions(kind, capture, worstPlaces(end), RARE_TEXT));
    });
    short.forEach(([question, commands], at) => {
      if (!commands.length) return;
      const [small, large] = slowestOfEach(commands, long[at][1]);
      costs.push(small, large);
      report({
        work: `${label}, 1e+10 instructions: ${question}`,
        result: milliseconds(large.wall),
        peer: `1e+9 instructions: ${milliseconds(small.wall)}`,
        ratio: small.wall / large.wall,
        goal: "< 200 ms, ratio >= 0.5",
        met: large.wall < 0.2 && large.wall <= 2 * small.wall,
      });
    });
    reportPeak(label, costs);
    rmSync(store, { recursive: true });
  }
}

export function week() {
  // Ranges that begin and end so take the most nodes of the tree.
  const packs = [1, 1463, 2925, WEEK_PACKS - 2];
  const filled = [0, ...packs, ...packs.map((pack) => pack + 1)];
  for (const [label, kind] of Object.entries(KINDS)) {
    const store = join(SCRATCH, "week");
    const capture = ["--store", store, "week"];
    importKind(kind, store, "seed", 6e9);
    measure([FILLER, store, String(WEEK_PACKS), kind.week, ...filled.map(String)]);
    const costs = [tracekeep("index", ...capture)];
    const { instructions, covered } = answer("profile", ...capture);
    if (covered.bytes < WEEK_PACKS * PACK_BYTES)
      throw new Error(`${label}: the week is not covered`);
    const inPack = worstPlaces(PACK_BYTES);
    const places = packs.map((pack, at) => pack * PACK_BYTES + inPack[(at + 1) % inPack.length]);
    for (const [question, commands] of Object.entries(
      questions(kind, capture, places, "stalled"),
    )) {
      if (!commands.length) continue;
      const [cost] = slowestOfEach(commands);
      costs.push(cost);
      report({
        work: `${label}, a week of ${instructions.toExponential(1)} instructions: ${question}`,
        result: milliseconds(cost.wall),
        goal: "< 1 s",
        met: cost.wall < 1,
      });
    }
    reportPeak(`${label}, a week`, costs);
    rmSync(store, { recursive: true });
  }
}
