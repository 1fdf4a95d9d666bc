// SWO from a .sr file, beside sigrok-cli's UART decoder. Times are of whole processes.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { corpus, measure, MIB, race, repeat, SCRATCH, TRACEKEEP } from "./measure.js";
import { reportTimes } from "./table.js";

const SAMPLE_RATE = 24e6;
const CHANNEL = "4"; // samples from a raw file have their channels named by number
const BAUD = 8e6;
const SIZE = 64 * MIB;
const GOAL = 50;

/** A real capture, repeated to SIZE samples. */
function grow() {
  const [once, many, session] = ["once.bin", "many.bin", "swo.sr"].map((name) =>
    join(SCRATCH, name),
  );
  measure(["sigrok-cli", "-i", corpus("streams/stm32f105-swo.sr"), "-O", "binary", "-o", once]);
  repeat(once, many, SIZE);
  measure(["sigrok-cli", "-I", `binary:samplerate=${SAMPLE_RATE}`, "-i", many, "-o", session]);
  return session;
}

export function swo() {
  const session = grow();
  const [ourFile, theirFile] = [join(SCRATCH, "ours.bin"), join(SCRATCH, "theirs.bin")];
  const pin = ["--swo", CHANNEL, "--baud", String(BAUD), "--framing", "none"];
  const uart = ["-P", `uart:rx=${CHANNEL}:baudrate=${BAUD}`, "-B", "uart=rx"];
  const toFile = ["sh", "-c", 'exec "$@" >"$0"', theirFile];

  // The peer takes so long that one run of it is enough.
  const theirs = measure([...toFile, "sigrok-cli", "-i", session, ...uart]);
  const [ours] = race(3, () =>
    measure([TRACEKEEP, "export", session, ...pin, "--id", "0", "--output", ourFile]),
  );
  const bytes = readFileSync(ourFile);
  if (!bytes.length || !bytes.equals(readFileSync(theirFile)))
    throw new Error("SWO: sigrok-cli gives other bytes");
  reportTimes(
    "SWO from 64 Mi samples of a .sr file",
    ours.wall,
    { name: "sigrok-cli", seconds: theirs.wall },
    GOAL,
  );
}
