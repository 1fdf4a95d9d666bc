// The limits on the files and options that commands read, under a cap on memory and time.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { test } from "node:test";

import { vcd } from "../capture/swo_files.js";
import * as tk from "../support/program.js";

const lines = (length, make) => Array.from({ length }, (_, at) => make(at)).join("\n");
const DEMO = [tk.DEMO_TRACE, ...tk.DEMO_TARGET];
const ITM = [tk.file("itm", tk.printed("a\n")), ...tk.RAW_ITM];
const takes = (args) => tk.succeed(args, tk.capped());
const refuses = (args, status, cause) => tk.refuse(args, status, cause, tk.capped());

function sparse(name, size) {
  const path = tk.file(name, "");
  truncateSync(path, size);
  return path;
}

const rule = (name) => `[rule ${name}]\nnever-reaches = 0x2\n`;
const checking = (text) => ["check", ...DEMO, "--config", tk.file("rules.ini", text)];

test("an INI file has 4 MiB, and a line 16384 bytes", () => {
  const comment = (size) => `${"#".repeat(size)}\r\n`;
  takes(checking(comment(16384).repeat(255) + rule("a")));
  refuses(checking(comment(16384).repeat(256) + rule("a")), 1, /larger than the limit/);
  refuses(checking(rule("a") + comment(16386)), 1, /:3: the line has over 16384 bytes/);
  refuses(["check", ...DEMO, "--config", "/dev/zero"], 1, /dev\/zero/);
});

test("a configuration has 256 sections, 64 rules, and headings of 48 bytes", () => {
  const targets = (count) => lines(count, (at) => `[target t${at}]\ncore = cortex-m4`);
  takes(checking(`${lines(64, rule)}\n${targets(192)}`));
  refuses(checking(`${lines(64, rule)}\n${targets(193)}`), 1, /over 256 sections/);
  refuses(checking(lines(65, rule)), 1, /from 1 to 64/);
  takes(checking(rule("n".repeat(43))));
  refuses(checking(rule("n".repeat(44))), 1, /over 48 bytes/);
});

test("an image has 2 GiB, and a HEX file 4096 regions", () => {
  const record = (at) => {
    const bytes = [1, at >> 7, (2 * at) & 255, 0, 0];
    return `:${Buffer.from([...bytes, -bytes.reduce((sum, each) => sum + each)]).toString("hex")}`;
  };
  const hex = (count) => tk.file("a.hex", `${lines(count, record)}\n:00000001FF\n`);
  const decoding = (image) => ["decode", ...ITM, "--image", image];
  takes(decoding(hex(4096)));
  refuses(decoding(hex(4097)), 1, /4096 separate regions/);
  refuses(decoding(`${sparse("a.bin", 2 ** 31 + 1)}@0`), 1, /larger than the limit/);
});

test("a VCD file has 100000 variables, in scopes of 4096 bytes", () => {
  const wires = (count) => lines(count, (at) => `$var wire 1 w${at} n${at} $end`);
  const bits = [...("0100000001" + "0100001101")]; // 0x01 and "a", each between a start and a stop bit
  const changes = bits.map((bit, at) => `#${1000 + 100 * at}\n${bit}w0\n`).join("");
  const decoding = (variables) => {
    const path = tk.file("a.vcd", vcd(`#0\n1w0\n${changes}#4000\n`, "10 ns", variables));
    return ["decode", path, "--swo", "n0", "--baud", "1M", ...tk.RAW_ITM];
  };
  takes(decoding(wires(100000)));
  refuses(decoding(wires(100001)), 1, /over 100000 variables/);
  refuses(decoding("$scope module a $end\n".repeat(1e5)), 1, /nested too deep/);
});

test("counts, names and threads", () => {
  const found = takes(["search", ...DEMO, "--exception", "any", "--count", "1000"]);
  assert.match(found, /^1000 found/);
  refuses(["search", ...DEMO, "--exception", "any", "--count", "1001"], 2, /1000/);
  refuses(["before", ...DEMO, "--calls", "1001"], 2, /1000/);
  refuses(["search", ...DEMO, "--function", "f".repeat(4096)], 1, /nearest names/);
  refuses(["search", ...DEMO, "--function", "f".repeat(4097)], 2, /over 4096 bytes/);
  refuses(["decode", ...DEMO, "--threads", "257"], 2, /256/);
  refuses(["doctor", "--source", `file:${tk.DEMO_TRACE}`, "--seconds", "3601"], 2, /3600/);
  refuses(["decode", tk.DEMO_TRACE, "--trace", "2=etmv4,TRCIDR8=4097"], 1, /deeper than 4096/);
});

test("an endless console line is cut into parts of 1024 bytes", () => {
  const endless = tk.file("itm", Buffer.alloc(2 ** 23, tk.printed("a")));
  const args = ["search", endless, ...tk.RAW_ITM, "--text", "a", "--backwards", "--format", "json"];
  const { matches } = JSON.parse(takes(args));
  assert.deepEqual(new Set(matches.map(({ text }) => text.length)), new Set([1024]));
});
