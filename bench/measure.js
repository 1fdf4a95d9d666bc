// Runs and times programs.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { report } from "./table.js";

/** @typedef {{wall: number, cpu: number, peakMiB: number, output: string}} Cost Times are seconds. */

export const MIB = 2 ** 20;
export const TRACEKEEP = join(String(process.env.TRACEKEEP_BUILD), "tracekeep");
export const SCRATCH = mkdtempSync(join(tmpdir(), "tracekeep-bench-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true }));

/** @param {string} path */
export function corpus(path) {
  return join(String(process.env.TRACEKEEP_CORPUS), path);
}

/**
 * @param {string[]} command
 * @returns {Cost}
 */
export function measure(command) {
  const began = process.hrtime.bigint();
  const result = spawnSync("/usr/bin/time", ["-f", "%U %S %M", ...command], {
    encoding: "utf8",
    maxBuffer: 256 * MIB,
  });
  const wall = Number(process.hrtime.bigint() - began) / 1e9;
  if (result.status !== 0) throw new Error(`${command.join(" ")}: ${result.stderr}`);
  const [user, system, peakKiB] = result.stderr.trim().split(/\s/).slice(-3).map(Number);
  return { wall, cpu: user + system, peakMiB: peakKiB / 1024, output: result.stdout };
}

/**
 * Runs the jobs in turn, so that all meet the same machine, and gives the fastest run of each.
 * @param {number} rounds
 * @param {(() => Cost)[]} jobs
 */
export function race(rounds, ...jobs) {
  const runs = Array.from({ length: rounds }, () => jobs.map((job) => job()));
  return jobs.map((_, index) => runs.map((run) => run[index]).sort((a, b) => a.wall - b.wall)[0]);
}

/**
 * Writes whole copies of a file until they reach the size.
 * @param {string} from
 * @param {string} to
 * @param {number} size
 */
export function repeat(from, to, size) {
  const content = readFileSync(from);
  writeFileSync(to, "");
  for (let written = 0; written < size; written += content.length) appendFileSync(to, content);
  return to;
}

/**
 * @param {string} work
 * @param {Cost} small
 * @param {Cost} large On ten times the input.
 */
export function reportMemory(work, small, large) {
  const noiseMiB = 2; // where the loader and the allocator place things varies from run to run
  report({
    work: `${work} ten times as much: peak memory`,
    result: `${large.peakMiB.toFixed(1)} MiB`,
    peer: `a tenth of the input: ${small.peakMiB.toFixed(1)} MiB`,
    ratio: small.peakMiB / large.peakMiB,
    goal: "< 256 MiB, flat",
    met: large.peakMiB < Math.min(256, small.peakMiB + noiseMiB),
  });
}
