// Runs the benchmarks that the arguments name, or all. The status is 1 if a goal is missed.
import { cpus } from "node:os";

import { analyse, ask, week } from "./analysis.js";
import { archive } from "./archive.js";
import { decode, threads } from "./decode.js";
import { page } from "./page.js";
import { pins } from "./pins.js";
import { probes } from "./probes.js";
import { record } from "./record.js";
import { scale } from "./scale.js";
import { rate, soak, wear } from "./soak.js";
import { swo } from "./swo.js";
import { table } from "./table.js";

const benchmarks = {
  record,
  probes,
  decode,
  threads,
  analyse,
  ask,
  week,
  page,
  archive,
  pins,
  swo,
  scale,
  rate,
  wear,
  soak,
};
const chosen = process.argv.slice(2);
if (!process.env.TRACEKEEP_CORPUS || chosen.some((name) => !(name in benchmarks))) {
  console.error(`Set TRACEKEEP_CORPUS, and choose from: ${Object.keys(benchmarks).join(" ")}`);
  process.exit(2);
}
try {
  for (const [name, run] of Object.entries(benchmarks)) {
    if (chosen.length && !chosen.includes(name)) continue;
    console.error(`measuring: ${name}`);
    await run();
  }
} finally {
  console.log(`On ${cpus().length} cores of ${cpus()[0].model}\n\n${table()}`);
}
