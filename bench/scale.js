// A million chunks in the index, beside a hundred thousand. The stores are in memory, so that no disk blurs it.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { measure, race, TRACEKEEP } from "./measure.js";
import { reportTimes } from "./table.js";

const FILLER = join(String(process.env.TRACEKEEP_BUILD), "bench/fill_store");
const COUNTS = [1e5, 1e6];
const CHUNK_SIZE = 8;

/**
 * @param {string} work
 * @param {(index: number) => import("./measure.js").Cost} job On the store of that count.
 */
function compare(work, job) {
  const [few, many] = race(
    9,
    () => job(0),
    () => job(1),
  );
  reportTimes(
    `${work}, with a million chunks`,
    many.wall,
    { name: "100,000 chunks", seconds: few.wall },
    0.5,
  );
}

export function scale() {
  const root = mkdtempSync("/dev/shm/tracekeep-bench-");
  const [trace, ...stores] = ["trace", ...COUNTS].map((name) => join(root, String(name)));
  try {
    writeFileSync(trace, "\x01x");
    stores.forEach((store, index) => measure([FILLER, store, String(COUNTS[index])]));
    const itm = ["--trace", "1=itm"];
    compare("start after a crash", (index) => {
      measure([FILLER, stores[index], "50"]);
      const source = ["--source", `file:${trace}`, "--framing", "none", "--max-size", "1000G"];
      return measure([
        TRACEKEEP,
        "record",
        "--store",
        stores[index],
        "--name",
        "a",
        ...source,
        ...itm,
      ]);
    });
    compare("seek", (index) => {
      const from = (COUNTS[index] / 2) * CHUNK_SIZE;
      const range = ["--from", String(from), "--to", String(from + CHUNK_SIZE)];
      return measure([TRACEKEEP, "decode", "--store", stores[index], "a", ...range, ...itm]);
    });
  } finally {
    rmSync(root, { recursive: true });
  }
}
