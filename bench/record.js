// Recording, beside zstd alone on the same file.
import { rmSync } from "node:fs";
import { join } from "node:path";

import { corpus, measure, MIB, race, repeat, reportMemory, SCRATCH, TRACEKEEP } from "./measure.js";
import { report, reportTimes } from "./table.js";

const SIZE = 256 * MIB;

export function record() {
  const frames = corpus("snapshots/bugfix-exact-match/cstrace.bin");
  const input = repeat(frames, join(SCRATCH, "frames.bin"), SIZE);
  const store = join(SCRATCH, "store");
  const recordOnce = () => {
    rmSync(store, { recursive: true, force: true });
    return measure([
      TRACEKEEP,
      "record",
      "--store",
      store,
      "--name",
      "a",
      "--source",
      `file:${input}`,
    ]);
  };
  const [ours, peer] = race(3, recordOnce, () =>
    measure(["zstd", "-1", "-q", input, "-o", "/dev/null"]),
  );
  reportTimes("record 256 MiB: CPU time", ours.cpu, { name: "zstd -1", seconds: peer.cpu }, 1);
  const stored = parseInt(measure(["du", "-sb", store]).output);
  report({
    work: "record 256 MiB: the store",
    result: `${(stored / MIB).toFixed(1)} MiB`,
    peer: "the raw bytes: 256 MiB",
    ratio: SIZE / stored,
    goal: "ratio >= 5",
    met: SIZE / stored >= 5,
  });
  repeat(frames, input, 10 * SIZE);
  reportMemory("record", ours, recordOnce());
  rmSync(input);
}
