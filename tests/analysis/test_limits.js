// The limits on what an analysis keeps, under a cap on memory and time.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { packet, replies } from "../support/gdb.js";
import * as tk from "../support/program.js";

const DEMO = [tk.DEMO_TRACE, ...tk.DEMO_TARGET];
const TAKEN = 0xf7;
const NOT_TAKEN = 0xf6;

/** An ETMv4 address packet. */
const address = (at) => [0x9a, (at >> 2) & 0x7f, (at >> 9) & 0x7f, (at >> 16) & 0xff, at >> 24];

/** A64 code from 0x1000, and a trace that begins there and goes on with those packets. */
function traced(assembly, packets) {
  const elf = tk.scratch("a.elf");
  const source = tk.file("a.s", `.global _start\n.type _start, %function\n_start:\n${assembly}\n`);
  const options = ["-nostdlib", "-static", "-Wl,-Ttext=0x1000,--build-id=none"];
  execFileSync("aarch64-linux-gnu-gcc", [...options, "-o", elf, source]);
  const start = Buffer.from("00000000000000000000008001000485000800000000000011", "hex");
  const trace = tk.file("etm.bin", Buffer.concat([start, ...packets]));
  return [trace, "--framing=none", "--trace=2=etmv4", "--core=cortex-a53", "--elf", elf];
}

test("a capture has 32 watches", () => {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", ...DEMO]);
  const watches = Array.from({ length: 32 }, (_, at) => `--add=IRQ${at}`);
  tk.succeed(["watch", "--store", store, "a", ...watches], tk.capped());
  tk.refuse(["watch", "--store", store, "a", "--add=IRQ32"], 2, /at most 32/, tk.capped());
});

test("GDB has 65536 breakpoints", () => {
  const set = (at) => packet(`Z0,${(2 * (65536 - at)).toString(16)},2`);
  const input = Array.from({ length: 65537 }, (_, at) => set(at)).join("");
  const answers = replies(tk.succeed(["gdb", ...DEMO], { input, ...tk.capped() }));
  assert.deepEqual([answers.lastIndexOf("OK"), answers.at(-1)], [65535, "E01"]);
});

test("coverage has 100000 rows, or any number as CSV", () => {
  const code = ".rept 100001\nb.ne .+4\n.endr\n.size _start, .-_start";
  const blocks = ["coverage", ...traced(code, [Buffer.of(TAKEN)]), "--by", "address"];
  tk.refuse(blocks, 2, /over 100000 rows/, tk.capped());
  const lines = tk.succeed([...blocks, "--format", "csv"], tk.capped()).trimEnd();
  assert.equal(lines.split("\n").length, 1 + 100001);
});

test("past two million distinct stacks, the rest count for their callers", tk.unsanitized, () => {
  const COUNT = 127; // functions at each of three depths, of which each calls all at the next
  const caller = "blr x0; b.ne .-4; ret";
  const code = `${caller}; .size _start, 12; .rept ${2 * COUNT}; ${caller}; .endr; .rept ${COUNT}; ret; nop; nop; .endr`;
  const bodyOf = (start, depth) => {
    if (depth === 3) return Buffer.of();
    const calls = Array.from({ length: COUNT }, (_, at) => {
      const callee = 0x1000 + 12 * (1 + depth * COUNT + at);
      const back = [TAKEN, ...address(start + 4), at < COUNT - 1 ? TAKEN : NOT_TAKEN];
      return [Buffer.of(TAKEN, ...address(callee)), body(callee, depth + 1), Buffer.from(back)];
    });
    return Buffer.concat(calls.flat());
  };
  const known = [];
  const body = (start, depth) => (known[start] ??= bodyOf(start, depth));
  const [input, output] = [traced(code, [body(0x1000, 0)]), tk.scratch("out")];
  const result = tk.run(
    ["export", ...input, "--format", "folded", "--output", output],
    tk.capped(),
  );
  assert.equal(result.status, 0, result.stderr);
  assert.match(result.stderr, /over 2000000 distinct stacks/);
  const weights = readFileSync(output, "utf8").match(/\d+$/gm).map(Number);
  assert.ok(weights.length <= 2e6);
  assert.equal(
    weights.reduce((sum, weight) => sum + weight),
    3 * (COUNT + COUNT ** 2 + COUNT ** 3),
  );
});
