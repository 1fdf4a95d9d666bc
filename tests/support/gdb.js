// Drives the real GDB against `tracekeep gdb`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { PROGRAM, built, file, source } from "./program.js";

// By default GDB gives up on an answer after two seconds.
export const GDB = ["gdb-multiarch", "-nx", "-batch", "-iex", "set remotetimeout 120"];
GDB.push("-d", source("."));
export const simulated = (path) => built(`tests/sim/out/${path}`);
export const hex = (address) => `0x${address}`;

/** The target for GDB that pipes to the program. */
export const piped = (...args) =>
  `| ${[PROGRAM, "gdb", ...args].map((word) => `'${word}'`).join(" ")}`;

/** What each command printed. The program is the ELF file that GDB gets, or null. */
export function session(program, target, commands) {
  const steps = commands.flatMap((command) => ["-ex", "echo @@\\n", "-ex", command]);
  const words = [...GDB, ...(program ? [program] : []), "-ex", `target remote ${target}`];
  const { stdout } = spawnSync(
    "sh",
    ["-c", '"$@" 2>&1', "sh", ...words, ...steps, "-ex", "echo @@\\n"],
    { encoding: "utf8", timeout: 120000, maxBuffer: 2 ** 28 },
  );
  const [opening, ...answers] = stdout.split("@@\n");
  assert.equal(answers.length, commands.length + 1, stdout);
  assert.doesNotMatch(opening, /disconnected|Sanitizer|packet/);
  assert.doesNotMatch(answers.at(-1), /Sanitizer|runtime error/);
  return answers;
}

export const SHOW_PC = 'printf "pc=%llx\\n", $pc';

/** One command that repeats those, and shows the PC after each round. */
export function repeat(count, ...commands) {
  const lines = [`set $n = ${count}`, "while $n--", ...commands, SHOW_PC, "end"];
  return `source ${file("loop.gdb", `${lines.join("\n")}\n`)}`;
}

export const pcs = (text) => [...text.matchAll(/^pc=(\w+)$/gm)].map((match) => match[1]);

export const truth = (path) => readFileSync(simulated(path), "latin1").trimEnd().split("\n");

/** The addresses at which a debugger stands: instructions, and faults of those numbers. */
export function stepsOf(lines, faults) {
  const steps = [];
  for (const line of lines) {
    if (/^[0-9a-f]+$/.test(line)) {
      steps.push(line);
    } else {
      const [kind, number, address] = line.split(" ");
      if (kind === "exception" && faults.includes(Number(number))) steps.push(address);
    }
  }
  return steps;
}

/** For tests that speak the protocol themselves. */
export function packet(content) {
  const sum = Buffer.from(content).reduce((total, byte) => (total + byte) % 256, 0);
  return `$${content}#${sum.toString(16).padStart(2, "0")}`;
}

export const replies = (text) => [...text.matchAll(/\$([^#]*)#../g)].map((match) => match[1]);
