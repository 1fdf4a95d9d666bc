// The limits on snapshots, perf.data, recipes and triggers, under a cap on memory and time.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";
import * as w from "./perf_writer.js";

const times = (length, make) => Array.from({ length }, (_, at) => make(at));
const lines = (count, make) => times(count, make).join("\n");

/** Gives the arguments that decode it. Each of its devices but the ITM is that one core. */
function snapshot({ devices = 1, buffers = 1, core = "", trace = "", file = "itm.bin" }) {
  const folder = dirname(tk.file("itm.bin", tk.printed("a")));
  const buffer = (at) => `[b${at}]\nname=b${at}\nfile=${file}\nformat=source_data`;
  for (const [name, text] of Object.entries({
    snapshot: `[trace]\nmetadata=trace.ini\n[device_list]\nitm=itm.ini\n${lines(devices, (at) => `d${at}=core.ini`)}`,
    trace: `[trace_buffers]\nbuffers=${times(buffers, (at) => `b${at}`)}\n${lines(buffers, buffer)}\n[source_buffers]\nitm=b0\n${trace}`,
    itm: "[device]\nname=itm\nclass=trace_source\ntype=ITM",
    core: `[device]\nname=cpu\nclass=core\ntype=Cortex-M4\n${core}`,
  }))
    writeFileSync(join(folder, `${name}.ini`), text);
  return ["decode", folder];
}

const dumps = (count) => lines(count, (at) => `[dump]\nfile=itm.bin\naddress=${4 * at}`);
const keys = (count) => lines(count, (at) => `r${at}=0`);

test("a snapshot at each of its limits decodes", () => {
  for (const shape of [
    { devices: 4095 },
    { buffers: 1024 },
    { core: dumps(16384) },
    { devices: 128, core: keys(4000) },
    { trace: `[more]\n${keys(16000)}` },
  ])
    assert.match(tk.succeed(snapshot(shape), tk.capped()), /port 0/);
});

test("a source that is no device is named", () => {
  const { stderr } = tk.run(snapshot({ trace: "ETM_0=b0" }));
  assert.match(stderr, /trace\.ini:9: source 'ETM_0' is no device's name/);
});

test("a snapshot past one is refused", () => {
  for (const [shape, cause] of [
    [{ devices: 4096 }, /more than 4096 devices/],
    [{ buffers: 1025 }, /more than 1024 buffers/],
    [{ core: dumps(16385) }, /more than 16384 memory dumps/],
    [{ devices: 4000, core: keys(4000) }, /more than 524288 keys in its devices/],
    [{ trace: keys(16384) }, /more than 16384 keys/],
    [{ file: "/dev/zero" }, /names no trace file/],
  ])
    tk.refuse(snapshot(shape), 1, cause, tk.capped());
});

test("a memory dump of over 2 GiB is left out", () => {
  const args = snapshot({ core: "[dump]\nfile=large\naddress=0" });
  writeFileSync(join(args[1], "large"), "");
  truncateSync(join(args[1], "large"), 2 ** 31 + 1);
  const { status, stderr } = tk.run(args, tk.capped());
  assert.equal(status, 0, stderr);
  assert.match(stderr, /large: larger than the limit/);
});

test("a perf.data with more mappings than are kept says so, and gives its trace", () => {
  const elf = tk.file("one", w.elfFile([{ offset: 0x1000, bytes: w.u32(0) }], Buffer.alloc(20, 1)));
  const unit = { magic: w.ETMV4, cpu: 0, registers: [0, 0x10, 0, 0, 0, 0, 0] };
  const mapping = w.mmap2(elf, 0, 0x1000, 0x1000);
  for (const [count, isTooMany] of [
    [8192, false],
    [200000, true],
  ]) {
    const mappings = Buffer.alloc(count * mapping.length, mapping);
    for (let at = 0; at < count; at++)
      mappings.writeUInt32LE(at * 0x1000, at * mapping.length + 16);
    const records = [
      w.metadata(1, [unit]),
      mappings,
      w.aux(0, 8, w.RAW),
      w.auxtrace(0, Buffer.from("8 bytes.")),
    ];
    const path = tk.file("perf.data", w.perfFile(records));
    const { stdout, stderr } = tk.run(
      ["export", path, "--format", "raw", "--id", "16"],
      tk.capped(),
    );
    assert.equal(stdout, "8 bytes.", stderr);
    assert.equal(/too many threads and mappings \(8192/.test(stderr), isTooMany, stderr);
  }
});

test("a recipe has 48 cores and 1000 steps at most", () => {
  const recipe = (cores, steps) => {
    const core = (at) => `[core ${at}]\ntype=cortex-a53\netm=${4096 * (at + 1)}`;
    const text = `${lines(cores, core)}\n[port]\n${lines(steps, () => "write=4 1")}`;
    return ["setup", "--script", "openocd", "--chip", tk.file("chip.ini", text)];
  };
  assert.match(tk.succeed(recipe(48, 1000), tk.capped()), /--trace 48=etmv4/);
  tk.refuse(recipe(49, 1), 2, /more than 48 cores/, tk.capped());
  tk.refuse(recipe(1, 1001), 2, /more than 1000 steps/, tk.capped());
});

test("a source has 63 causes at most", () => {
  const [store, source] = [tk.scratch(), `file:${tk.file("itm", tk.printed("word62\n"))}`];
  const causes = (count) => times(count, (at) => `--pin-on=text=word${at}$`);
  tk.succeed(tk.recording(store, source, ...tk.RAW_ITM, ...causes(63)), tk.capped());
  assert.equal(tk.notes(store, "a").length, 1);
  tk.refuse(tk.recording(store, source, ...causes(64)), 2, /at most 63 causes/, tk.capped());
});

test("a trigger has 8 commands running at once", async (t) => {
  const [store, source, lock] = [tk.scratch(), await tk.tap(t), tk.file("lock", "")];
  const holder = spawn("flock", [lock, "cat"]);
  t.after(() => holder.stdin.end());
  holder.stdin.write("locked");
  await once(holder.stdout, "data");
  const trigger = ["--pin-on", "request", "--holdoff", "0s", "--run", `flock ${lock} true`];
  const daemon = await tk.serveSource(t, store, source.spec, ...tk.RAW_ITM, ...trigger);
  await source.send(tk.printed("hello\n"));
  await tk.until(() => tk.captures(store)[0]?.bytes);
  for (let pin = 0; pin < 9; pin++) await daemon.send("POST", "captures/a/pins");
  await tk.until(() => /not run, as 8 still run/.test(daemon.stderr));
  tk.assertWithinCap(daemon);
});
