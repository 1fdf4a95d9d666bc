// Each mistake gets one line with the thing, the cause and the remedy, and harms nothing.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";

const { DEMO_ELF, DEMO_TARGET, DEMO_TRACE, file } = tk;

const store = tk.scratch();
tk.succeed(["import", "--store", store, "--name", "kept", DEMO_TRACE, ...DEMO_TARGET]);
const before = tk.captures(store);
const importing = ["import", "--store", store, "--name", "kept"];
const recording = ["record", "--store", store, "--name", "new", "--source"];
const empty = file("empty.bin", "");
const noise = file("noise.bin", tk.noise(100000));
const cutElf = file("cut.elf", readFileSync(DEMO_ELF).subarray(0, 9000));

const mistakes = {
  "a missing file": [["decode", "/no/such.bin"], 1, /\/no\/such\.bin: No such file/],
  "a missing file to import": [[...importing, "/no/such.bin"], 1, /such\.bin: No such file/],
  "a missing file to record": [[...recording, "file:/no/such.bin"], 1, /such\.bin: No such file/],
  "an empty file": [["decode", empty], 1, /empty\.bin: .*empty/],
  "an empty file to import": [[...importing, empty], 1, /empty\.bin: .*empty/],
  "an empty file to record": [[...recording, `file:${empty}`], 1, /empty\.bin: .*empty/],
  "a directory that is no snapshot": [["decode", dirname(empty)], 1, /no snapshot\.ini/],
  noise: [["decode", noise, "--framing", "none"], 1, /noise\.bin: .*fit no trace protocol/],
  "ETM with no A-sync": [
    ["decode", noise, "--framing", "none", "--trace", "2=etmv4"],
    1,
    /A-sync.*TRCSYNCPR/,
  ],
  "a file that is no ELF": [
    [...importing, DEMO_TRACE, "--elf", noise],
    1,
    /noise\.bin: not an ELF/,
  ],
  "a truncated ELF": [[...importing, DEMO_TRACE, "--elf", cutElf], 1, /cut\.elf: .*truncated/],
  "an empty ELF": [["decode", DEMO_TRACE, "--elf", empty], 1, /empty\.bin: .*empty/],
  "a raw image with no address": [["decode", DEMO_TRACE, "--image", noise], 2, /address/],
  "ETMv4 data trace": [
    ["decode", DEMO_TRACE, "--framing", "tpiu", "--trace", "2=etmv4,TRCCONFIGR=0x30007"],
    1,
    /data trace/,
  ],
  "a store that is a file": [
    ["import", "--store", join(empty, "store"), "--name", "a", DEMO_TRACE, "--framing", "tpiu"],
    1,
    /store: Not a directory/,
  ],
  "no store": [["list", "--store", "/no/store"], 1, /no store is there/],
  "no such capture": [["decode", "--store", store, "other"], 1, /'other': not in the store/],
  "no such ID": [["decode", "--store", store, "kept", "--id", "9"], 1, /ID 0x1, ID 0x2/],
  "two streams to export": [["export", "--store", store, "kept"], 2, /several streams/],
  "a full output": [
    ["export", "--store", store, "kept", "--id", "2", "--output", "/dev/full"],
    1,
    /No space left/,
  ],
  "an unknown command": [["decod"], 2, /no such command/],
  "an unknown option": [["list", "--fromat", "json"], 2, /--fromat/],
  "an unknown format": [["decode", DEMO_TRACE, "--format", "xml"], 2, /text, jsonl, summary/],
  "an unknown protocol": [["decode", DEMO_TRACE, "--trace", "1=etm9"], 2, /'etm9'/],
  "an unknown register": [
    ["decode", DEMO_TRACE, "--trace", "1=etmv4,TRCCONFIG=1"],
    2,
    /TRCCONFIGR/,
  ],
  "an unknown core": [["decode", DEMO_TRACE, "--core", "z80"], 2, /'z80'/],
  "an unknown source": [[...recording, "jlink"], 2, /jlink/],
  "a name with a line end": [["import", "--store", store, "--name", "a\nb", DEMO_TRACE], 2, /name/],
  "a size limit too small": [[...recording, "orbtrace", "--max-size", "10k"], 2, /at least/],
  "no address": [["serve", "--store", store, "--listen", "all of them"], 2, /IP address/],
};

for (const [name, [args, status, cause]] of Object.entries(mistakes))
  test(name, () => assert.equal(tk.refuse(args, status, cause).length, 1));

test("a bare name is a capture of the default store, or gets the nearest one", () => {
  tk.succeed(["import", "--name", "monday", DEMO_TRACE, ...tk.DEMO_TARGET]);
  assert.match(tk.succeed(["doctor", "monday"]), /^image +good/m);
  tk.refuse(["before", "mondya"], 1, /no such file or capture; did you mean 'monday'/);
  tk.refuse(["before", "trace.bin"], 1, /no such file or capture; check the path/);
});

test("a port in use", async (t) => {
  const squatter = createServer().listen(0, "127.0.0.1");
  t.after(() => squatter.close());
  await once(squatter, "listening");
  const listen = `127.0.0.1:${squatter.address().port}`;
  const unused = tk.scratch();
  assert.equal(
    tk.refuse(["serve", "--store", unused, "--listen", listen], 1, /already in use/).length,
    1,
  );
  assert.ok(!existsSync(unused));
});

test("a probe that we may not open", () => {
  const wrapper = tk.withOrbtrace(DEMO_TRACE, "--no-permission");
  assert.equal(tk.refuse([...recording, "orbtrace"], 1, /udev/, { wrapper }).length, 1);
});

test("a disk that fills keeps what fitted, and the capture goes on later", () => {
  const small = tk.scratch();
  const big = file("big.bin", tk.noise(3 << 20));
  const args = [
    "record",
    "--store",
    small,
    "--name",
    "a",
    "--source",
    `file:${big}`,
    "--framing",
    "none",
  ];
  tk.refuse(args, 1, /\.pack: File too large/, { wrapper: ["prlimit", "--fsize=1500000"] });
  assert.equal(tk.captures(small)[0].streams[0].end, 1 << 20);
  tk.succeed(args);
  assert.match(tk.succeed(["verify", "--store", small]), /chunks: 4, .*problems: 0/);
  assert.equal(tk.captures(small)[0].gaps, 1);
});

test("a newer store is refused by its format, and left as it is", () => {
  const newer = tk.scratch();
  tk.succeed(["import", "--store", newer, "--name", "a", DEMO_TRACE]);
  const index = join(newer, "index.sqlite");
  execFileSync("sqlite3", [index, "PRAGMA user_version = 99"]);
  const content = readFileSync(index);
  tk.refuse(["import", "--store", newer, "--name", "a", DEMO_TRACE], 1, /format 99/);
  assert.deepEqual(readFileSync(index), content);
});

test("none of it harmed the store", () => {
  assert.deepEqual(tk.captures(store), before);
  tk.succeed(["verify", "--store", store]);
});
