// Pins to bytes on one core, beside the scalar reference.
import { join } from "node:path";

import { corpus, measure } from "./measure.js";
import { report } from "./table.js";

const GOAL = 1e9;

export function pins() {
  const { output } = measure([
    join(String(process.env.TRACEKEEP_BUILD), "bench/time_pins"),
    corpus("snapshots/bugfix-exact-match/cstrace.bin"),
  ]);
  for (const line of output.trim().split("\n")) {
    const { work, rate, scalar_rate: scalarRate, same } = JSON.parse(line);
    report({
      work,
      result: `${(rate / 1e9).toFixed(2)} G samples/s, ${same ? "same" : "OTHER"} bytes`,
      peer: `scalar reference: ${(scalarRate / 1e9).toFixed(2)} G samples/s`,
      ratio: rate / scalarRate,
      goal: "1 G samples/s",
      met: same && rate >= GOAL,
    });
  }
}
