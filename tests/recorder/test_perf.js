// perf.data: real files of simpleperf, and files in Linux perf's form around real and made-up trace.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import * as tk from "../support/program.js";
import { BARRIER, frames } from "../support/wire.js";
import * as w from "./perf_writer.js";

const BASE = 0x400000;
const buildId = (byte) => Buffer.alloc(20, byte);

function save(bytes, name = "perf.data") {
  const path = tk.scratch(name);
  writeFileSync(path, bytes);
  return path;
}

function etm(cpu, id, { config = 0, magic = w.ETMV4 } = {}) {
  const registers = [config, id, 0x28000ea1, 0x4100f403, 0x1088, 0, 0xcc];
  return { magic, cpu, registers: magic === w.ETE ? [...registers, 0x47705a13, 1] : registers };
}

/** 56 bytes of ETMv4: a thread runs from the address to the first branch. */
function visit(address, thread = 100, asVmid = false) {
  const low = Number(BigInt(address) & 0xffffn);
  const packets = Buffer.concat([
    Buffer.from(`${"00".repeat(11)}8001000485`, "hex"),
    Buffer.from([(low >> 2) & 0x7f, low >> 9]),
    w.u64(address).subarray(2),
    Buffer.from([asVmid ? 0x70 : 0xb0]),
    w.u32(thread),
    Buffer.from([0xf7]),
  ]);
  return Buffer.concat([packets, Buffer.alloc(56 - packets.length, 0x04)]);
}

/** Its code, at offset 0x1000, is that many instructions, the last a return. */
function program(length, id = length) {
  const bytes = w.u32(...Array(length - 1).fill(0xd503201f), 0xd65f03c0);
  return w.elfFile([{ offset: 0x1000, bytes }], buildId(id));
}

const mapOf = (path, from) => w.mmap2(path, BASE, 0x1000, 0x1000, from);
const rawTrace = (bytes) => [w.aux(0, bytes.length, w.RAW), w.auxtrace(0, bytes)];
const ONE = save(program(3), "one");
const HEAD = [w.metadata(1, [etm(0, 0x10), etm(1, 0x12)]), mapOf(ONE)];

/** The length of each range, and the reason of each gap. */
const story = (...args) =>
  tk
    .events(...args)
    .filter(({ type }) => type === "range" || type === "gap")
    .map((event) => event.count ?? event.reason);

function assertStory(file, expected, ...args) {
  const path = save(file);
  const store = tk.scratch();
  assert.deepEqual(story(path, ...args), expected);
  tk.succeed(["import", "--store", store, "--name", "it", path, ...args]);
  assert.deepEqual(story("--store", store, "it"), expected);
}

function compilerRun(version) {
  const folder = tk.corpus("snapshots/bugfix-exact-match");
  const dumps = readFileSync(`${folder}/cpu_0.ini`, "utf8").matchAll(/file=(\S+)\s+address=(\w+)/g);
  const pieces = [...dumps].map(([, name, address]) => ({
    offset: Number(address) - BASE + 0x1000,
    bytes: readFileSync(`${folder}/${name}`),
  }));
  const trace = readFileSync(`${folder}/cstrace.bin`);
  const cpus = [0, 1, 2, 3, 4, 5];
  const idOf = (cpu) => 0x10 + 2 * cpu;
  const units = cpus.map((cpu) => etm(cpu, version < 2 ? idOf(cpu) : 0x80000000 + idOf(5 - cpu)));
  return [
    w.metadata(version, units),
    w.comm(100, true, 1),
    w.mmap2(save(w.elfFile(pieces, buildId(1)), "cc1"), BASE, 0x200000, 0x1000),
    ...(version < 2 ? [] : cpus.map((cpu) => w.hardwareId(cpu, idOf(cpu), 9))),
    w.aux(0, trace.length),
    w.auxtrace(0, trace, { cpu: w.NOBODY }),
  ];
}

test("a real compiler run, in each metadata version and as a pipe", tk.needsCorpus, () => {
  const brief = ({ streams }) => streams.map((each) => [each.id, each.instructions, each.gaps]);
  const expected = brief(tk.summary(tk.corpus("snapshots/bugfix-exact-match")));
  for (const [version, write] of [w.perfFile, w.perfPipe, w.perfFile].entries()) {
    const summary = tk.summary(save(write(compilerRun(version))));
    assert.equal(summary.instructions, 7581461);
    assert.deepEqual(brief(summary), expected);
    for (const { id, buffer } of summary.streams) assert.equal(buffer, `cpu${(id - 0x10) / 2}`);
  }
});

test("Linux perf reads these files as we do", (t) => {
  const trace = frames(0x12, Buffer.concat([visit(BASE), visit(BASE + 4), visit(BASE)]));
  const records = [HEAD[0], w.comm(100, true, 1), mapOf(ONE), w.aux(0, trace.length)];
  const path = save(w.perfFile([...records, w.auxtrace(0, trace, { cpu: w.NOBODY })]));
  const options = { encoding: "utf8", env: { ...process.env, HOME: dirname(path) } };
  const perf = (...args) => spawnSync("perf", [...args, "-i", path], options);
  const dump = perf("report", "-D", "--stdio");
  if (dump.error) return t.skip("perf is not installed");
  assert.match(dump.stdout, /MMAP2 100\/100: \[0x400000\(0x1000\) @ 0x1000/, dump.stderr);
  if (!dump.stdout.includes("I_ASYNC")) return t.skip("perf is built without OpenCSD");
  const script = perf("script", "--itrace=i1i", "-F", "ip");
  const ours = tk
    .events(path)
    .filter(({ type }) => type === "range")
    .flatMap(({ start, count }) => Array.from({ length: count }, (_, i) => Number(start) + 4 * i));
  assert.equal(ours.length, 8);
  assert.deepEqual(
    script.stdout.match(/\w+/g),
    ours.map((ip) => ip.toString(16)),
  );
});

test("ETMv3 and PTM get their registers", tk.needsCorpus, () => {
  const folder = tk.corpus("snapshots/TC2");
  const names = ["ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR"];
  const units = readdirSync(folder)
    .filter((name) => name.endsWith(".ini"))
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
    .filter((ini) => ini.includes("ETMTRACEIDR"))
    .map((ini) => names.map((name) => ini.match(`${name}\\b.*=(\\w+)`)[1]))
    .map((registers, cpu) => ({ magic: w.ETMV3, cpu, registers }));
  const trace = readFileSync(`${folder}/cstrace.bin`);
  const file = w.perfFile([w.metadata(0, units), w.aux(0, trace.length), w.auxtrace(0, trace)]);
  const brief = ({ streams }) =>
    streams.map((each) => [each.id, each.protocol, each.bytes, each.events.timestamp]).sort();
  const ours = brief(tk.summary(save(file)));
  assert.deepEqual(ours, brief(tk.summary(folder)));
  assert.deepEqual([...new Set(ours.map((each) => each[1]))], ["etmv3", "ptm"]);
});

test("simpleperf's files", tk.needsCorpus, () => {
  const kernel = tk.run(["decode", "--format", "summary", tk.corpus("perf/perf_kernel.data")]);
  const { streams, gaps_by_reason: gaps } = JSON.parse(kernel.stdout);
  assert.deepEqual(
    streams.map(({ id, buffer }) => `${id} ${buffer}`),
    ["16 cpu0", "28 cpu6"],
  );
  assert.deepEqual([gaps.overflow, gaps.source_lost, gaps.bad_packet], [2, 1, undefined]);
  assert.equal(kernel.stderr.match(/no Arm ELF file/g).length, 1);

  const raw = tk.corpus("perf/perf_with_unformatted_trace.data");
  const bytes = tk.succeed(["export", raw, "--format", "raw"], { encoding: "buffer" });
  assert.equal(bytes.length, 0x4c);
  assert.ok(readFileSync(raw).includes(bytes));
  assert.equal(tk.events(raw).find(({ type }) => type === "context").vmid, "0x13f");
});

test("each thread sees the code of its process, through fork and exec", () => {
  const other = save(program(5), "other");
  for (const config of [0x40, 0x8080]) {
    const threads = [100, 101, 200, 300, 400];
    const trace = Buffer.concat(threads.map((thread) => visit(BASE, thread, config !== 0x40)));
    const file = w.perfFile([
      w.metadata(1, [etm(0, 0x10, { config, magic: w.ETE })]),
      mapOf(other, { pid: 300, time: 9 }), // another CPU's records come first
      w.fork(200, 200, 100, 5),
      w.mmap(100, ONE, BASE, 0x1000, 0x1000),
      w.fork(100, 101, 100, 4),
      w.fork(300, 300, 100, 6),
      w.comm(300, true, 7),
      ...rawTrace(trace),
    ]);
    assertStory(file, [3, 3, 3, 5, "unknown_memory"]);
  }
});

test("mapped files are found by --symfs and --elf, and checked by build ID", () => {
  const root = tk.scratch("root");
  mkdirSync(`${root}/opt/folder`, { recursive: true });
  writeFileSync(`${root}/opt/one`, program(4, 3));
  execFileSync("mkfifo", [`${root}/opt/fifo`]);
  const head = [HEAD[0], mapOf("/opt/fifo"), mapOf("/opt/folder")];
  const fileOf = (from, table) =>
    w.perfFile([...head, mapOf("/opt/one", from), ...rawTrace(visit(BASE))], table);
  const right = fileOf({ buildId: buildId(3) });
  assertStory(right, ["unknown_memory"]);
  assertStory(right, [4], "--symfs", root);
  assertStory(right, [6], "--symfs", root, "--elf", save(program(6, 3), "renamed"));
  assertStory(fileOf(), [3], "--elf", ONE);
  assertStory(fileOf(), [7], "--elf", `${save(program(7), "any")}@${BASE - 0x11000}`);
  for (const wrong of [fileOf({ buildId: buildId(9) }), fileOf({}, { "/opt/one": buildId(9) })]) {
    assert.deepEqual(story(save(wrong), "--symfs", root, "--elf", ONE), ["unknown_memory"]);
    const { stderr } = tk.run(["decode", save(wrong), "--symfs", root]);
    assert.match(stderr, /3 of its mapped files \(\/opt\/one, .*1 found with another build ID/);
  }
});

test("a kernel is placed by its first symbol", () => {
  const source = save(".globl _text\n_text: nop\nret\n", "kernel.S");
  const elf = `${dirname(source)}/vmlinux`;
  execFileSync("aarch64-linux-gnu-gcc", ["-nostdlib", "-static", "-e_text", "-o", elf, source]);
  const at = 0xffff800012340000n;
  const kernel = w.mmap(w.NOBODY, "[kernel.kallsyms]_text", at, 0x1000, at);
  const head = w.metadata(1, [etm(0, 0x10, { config: 0x40 })]);
  assertStory(w.perfFile([head, kernel, ...rawTrace(visit(at))]), [2], "--elf", elf);
});

test("fragments are never spliced, and each loss is a gap on its side", () => {
  const raw = visit(BASE);
  const trbe = [
    w.aux(0, 56, w.RAW | w.TRUNCATED),
    w.aux(56, 20, w.RAW),
    w.auxtrace(0, Buffer.concat([raw, raw.subarray(0, 20), Buffer.alloc(52, 0x70), raw])),
    w.aux(128, 56, w.RAW), // after its bytes
  ];
  assertStory(w.perfFile([...HEAD, ...trbe]), [3, "overflow", "source_lost", 3]);

  const framed = frames(0x12, raw);
  const etr = [
    w.aux(0, 64),
    w.aux(64, 64, w.TRUNCATED),
    w.aux(128, 80),
    w.aux(208, 64),
    w.auxtrace(0, Buffer.concat([framed, framed, BARRIER, framed, framed])),
  ];
  assertStory(w.perfFile([...HEAD, ...etr]), [3, "overflow", 3, "overflow", 3, "source_lost", 3]);
});

test("snapshots that overlap give their trace once", () => {
  const ring = frames(0x10, Buffer.concat([0, 4, 8, 0, 4].map((at) => visit(BASE + at))));
  const records = [
    ...[64, 128].map((end) => w.aux(end, 64, w.OVERWRITE)),
    w.auxtrace(0, ring.subarray(0, 128)),
    w.aux(192, 64, w.OVERWRITE),
    w.auxtrace(64, ring.subarray(64, 192)),
    w.aux(320, 128, w.OVERWRITE),
    w.auxtrace(256, ring.subarray(256)),
  ];
  const expected = [3, "source_lost", 2, "source_lost", 1, "overflow", 2];
  assertStory(w.perfFile([...HEAD, ...records]), expected);
});

test("sinks may use the same ID, and --buffer chooses a CPU", () => {
  const records = [0, 1].flatMap((cpu) => [
    w.hardwareId(cpu, 1, 7 + cpu),
    w.aux(0, 64, 0, { cpu }),
    w.auxtrace(0, frames(1, visit(BASE + 4 * cpu)), { cpu }),
  ]);
  assertStory(w.perfFile([...HEAD, ...records]), [3], "--buffer", "cpu0");
  assertStory(w.perfFile([...HEAD, ...records]), [2], "--buffer", "cpu1");
});

test("a file that is cut off, damaged or unfinished keeps what came before", () => {
  const first = [...HEAD, ...rawTrace(visit(BASE))];
  const second = [w.aux(56, 112, w.RAW), w.auxtrace(56, Buffer.concat([visit(BASE), visit(BASE)]))];
  const whole = w.perfFile([...first, ...second]);
  const end = 256 + Number(whole.readBigUInt64LE(48));
  const unfinished = Buffer.from(whole.subarray(0, end)).fill(0, 48, 56);
  for (const [file, notice, expected] of [
    [whole.subarray(0, end - 56), /cut off at byte/, [3, "source_lost", 3, "truncated"]],
    [w.perfFile([...first, Buffer.alloc(64), ...second]), /damaged at byte/, [3, "truncated"]],
    [unfinished, /did not finish/, [3, "source_lost", 3, 3]],
  ]) {
    assertStory(file, expected);
    assert.match(tk.run(["decode", save(file)]).stderr, notice);
  }
});

test("what cannot be read is refused with its cause", () => {
  const good = w.perfFile([...HEAD, ...rawTrace(visit(BASE))]);
  for (const [file, cause] of [
    [w.perfFile([mapOf(ONE)]), /no CoreSight trace/],
    [w.perfFile([w.metadata(1, [], 1)]), /not CoreSight's/],
    [w.perfFile([w.metadata(3, [etm(0, 1)])]), /version 3/],
    [w.perfFile(HEAD), /gave no bytes/],
    [w.perfFile([...HEAD, w.record(81, 0, w.u64(0))]), /compressed/],
    [good.subarray(0, 50), /header is cut off/],
    [good.subarray(0, 300), /cut off at byte 256, before any trace/],
    [Buffer.from(good).fill("2ELIFREP", 0, 8), /big-endian/],
  ])
    tk.refuse(["decode", save(file)], 1, cause);
  tk.refuse(["decode", "-"], 1, /save it to a file/, { input: good });
  tk.refuse(["decode", save(good), "--buffer", "cpu9"], 1, /cpu0 cpu1/);
  tk.refuse(["decode", save(good), "--symfs", tk.scratch()], 1, /no such directory/);
});
