// The files and captures that the manual's commands name.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { encode, sample, session, zip } from "../capture/swo_files.js";
import * as perf from "../recorder/perf_writer.js";
import * as tk from "../support/program.js";

const simulated = (path) => tk.built(`tests/sim/out/${path}`);
const startOf = (path) => readFileSync(path).subarray(0, 4096);
const RATES = ["--cpu-hz", "31.25M", "--timestamp-hz", "31.25M"];
const TARGET = ["--elf", tk.DEMO_ELF, "--trace", "1=itm", "--trace", "2=etmv4,TRCCONFIGR=0x801"];
const PROCESS = tk.built("tests/decode/built/alpha.elf");

/** The first section of INI text that a page shows. */
function shownRules(page) {
  const text = readFileSync(tk.source(`docs/${page}`), "utf8");
  return text.match(/(?: *\[rule .*\n(?: *[a-z-]+ = .*\n)+\n?)+/)[0];
}

function perfData() {
  const trace = Buffer.from(`${"00".repeat(11)}80010004850008000000000000b064000000f7`, "hex");
  const registers = [0, 0x10, 0x28000ea1, 0x4100f403, 0x1088, 0, 0xcc];
  return perf.perfFile([
    perf.metadata(1, [{ magic: perf.ETMV4, cpu: 0, registers }]),
    perf.mmap2("/program", 0x1000, 0x1000, 0),
    perf.aux(0, 32, perf.RAW),
    perf.auxtrace(0, Buffer.concat([trace], 32)),
  ]);
}

/** The demo's frames on four pins, with a clock on channel 0. */
function parallelCapture() {
  const nibbles = [...startOf(tk.DEMO_TRACE)].flatMap((byte) => [byte & 15, byte >> 4]);
  const samples = nibbles.flatMap((nibble, at) =>
    [0, 0, 1, 1].map((half) => (nibble << 1) | ((at & 1) ^ half)),
  );
  const names = ["CLK", "D0", "D1", "D2", "D3"];
  const variables = names.map((name, at) => `$var wire 1 ${"abcde"[at]} ${name} $end\n`);
  const changes = samples.map(
    (value, at) =>
      `#${at}\n${names.map((_, bit) => `${(value >> bit) & 1}${"abcde"[bit]}\n`).join("")}`,
  );
  return `$timescale 10 ns $end\n${variables.join("")}$enddefinitions $end\n${changes.join("")}`;
}

/** What a page needs beyond, or in place of, the usual files. */
const SPECIAL = {
  "docs/reference/etmv3.md": () => ({
    "swo.bin": startOf(simulated("m3/trace.tpiu")),
    "pump.elf": readFileSync(simulated("m3.elf")),
    "etb.bin": startOf(simulated("r5/trace.tpiu")),
  }),
  "docs/reference/parallel.md": () => ({ "capture.sr": parallelCapture() }),
};

function makeUsual() {
  const bench = tk.scratch("bench");
  const store = join(bench, "tracekeep");
  const copy = (from, ...names) => names.forEach((name) => cpSync(from, join(bench, name)));
  const write = (name, content) => writeFileSync(join(bench, name), content);
  for (const folder of ["pump", "sdk"]) mkdirSync(join(bench, "home", folder), { recursive: true });
  copy(tk.DEMO_ELF, ..."firmware pump brake v1 v2 boot app".split(" ").map((n) => `${n}.elf`));
  for (const name of ["trace.bin", "swo.bin"]) write(name, startOf(tk.DEMO_TRACE));
  copy(simulated("exact/trace.tpiu"), "run.tpiu");
  write("etr.bin", startOf(simulated("two_cores/trace.tpiu")));
  copy(PROCESS, "vmlinux", "bl31.elf", "server", "build/program", "target-root/program");
  copy(tk.built("tests/decode/built/alpha.hex"), "radio.hex");
  for (const name of ["tests", "target"]) symlinkSync(tk.source(name), join(bench, name));
  const swo = zip(session(sample(encode(tk.printed("hello, world\n".repeat(99))), 8)));
  for (const name of ["capture.sr", "swo.sr"]) write(name, swo);
  write("perf.data", perfData());
  write("timing.ini", shownRules("analysis.md"));
  write("rules.ini", shownRules("reference/rules.md"));
  for (const name of ["demo", "pump", "board", "run", "monday", "tuesday"])
    tk.succeed(["import", "--store", store, "--name", name, tk.DEMO_TRACE, ...TARGET, ...RATES]);
  for (let note = 1; note <= 3; note++) tk.succeed(["pin", "--store", store, "pump"]);
  for (const tool of ["less", "flamegraph.pl"]) {
    write(tool, "#!/bin/sh\nexec wc\n");
    execFileSync("chmod", ["+x", join(bench, tool)]);
  }
  return bench;
}

let usual;

/** A new directory, which is also the default store's parent. */
export function workbench(page) {
  const bench = tk.scratch("bench");
  cpSync((usual ??= makeUsual()), bench, { recursive: true });
  for (const [name, content] of Object.entries(SPECIAL[page]?.() ?? {})) {
    rmSync(join(bench, name), { force: true });
    writeFileSync(join(bench, name), content);
  }
  return bench;
}
