// Recording from emulated probes that send at their wire rates, through the real libusb.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { deframe, readFrames } from "./frames.js";
import { measure, MIB, SCRATCH, TRACEKEEP } from "./measure.js";
import { milliseconds, report } from "./table.js";

/** @typedef {{name: string, rate: number, sent: Buffer, model: string[], source: string[]}} Probe */

const EMULATOR = join(String(process.env.TRACEKEEP_BUILD), "tests/capture/fake_probes");
const SECONDS = 10;

/** The emulator waits for a late host. A real probe overruns once the queued reads are full. */
const QUEUED_BYTES = 4 * MIB;

/**
 * A 32-bit word for each edge of a 16-bit port, with TRACECTL low.
 * @param {Buffer} frames
 */
function mictorSamples(frames) {
  const samples = Buffer.alloc(2 * frames.length);
  for (let at = 0; at < frames.length; at += 2) frames.copy(samples, 2 * at, at, at + 2);
  return samples;
}

/**
 * @param {string[]} capture
 * @param {{id: number, bytes: Buffer}} stream
 * @param {number} copies
 */
function holdsCopies(capture, { id, bytes }, copies) {
  const expected = createHash("sha256");
  for (let copy = 0; copy < copies; copy++) expected.update(bytes);
  const exported = [TRACEKEEP, "export", ...capture, "--format", "raw", "--id", String(id)];
  const { output } = measure(["sh", "-c", '"$@" | sha256sum', "sh", ...exported]);
  return output.startsWith(expected.digest("hex"));
}

/**
 * @param {Probe} probe
 * @param {Buffer} frames What the probe's bytes stand for.
 */
function recordFrom({ name, rate, sent, model, source }, frames) {
  const [trace, figures, store] = ["sent", "figures", "probed"].map((file) => join(SCRATCH, file));
  writeFileSync(trace, sent);
  const copies = Math.ceil((rate * SECONDS) / sent.length);
  measure([
    ...["umockdev-wrapper", EMULATOR, ...model, "--trace", trace, "--copies", String(copies)],
    ...["--rate", String(rate), "--drained-file", figures, "--stop-when-drained", "--"],
    ...[TRACEKEEP, "record", "--store", store, "--name", "a", "--core", "cortex-a53", ...source],
  ]);
  const { bytes, microseconds, worst_lag_us: lag } = JSON.parse(readFileSync(figures, "utf8"));
  const listing = measure([TRACEKEEP, "list", "--store", store, "--format", "json"]).output;
  const [capture] = JSON.parse(listing).captures;
  const same =
    capture.bytes === bytes &&
    deframe(frames).every((stream) => holdsCopies(["--store", store, "a"], stream, copies));
  rmSync(store, { recursive: true });

  report({
    work: `emulated ${name}: ${(bytes / 1e6).toFixed(0)} MB`,
    result: `${(bytes / microseconds).toFixed(1)} MB/s, ${capture.gaps} gaps, ${same ? "same" : "OTHER"} bytes`,
    peer: `the wire: ${rate / 1e6} MB/s`,
    ratio: (1e6 * bytes) / microseconds / rate,
    goal: "no loss",
    met: same && capture.gaps === 0,
  });
  const mostLag = (QUEUED_BYTES / rate) * 1e6;
  report({
    work: `emulated ${name}: the host's worst lag`,
    result: milliseconds(lag / 1e6),
    peer: `what its queued reads hold: ${milliseconds(mostLag / 1e6)}`,
    ratio: mostLag / lag,
    goal: "ratio > 1",
    met: lag < mostLag,
  });
}

export function probes() {
  const frames = readFrames();
  const orbtrace = ["--source", "orbtrace"];
  for (const probe of [
    { name: "ORBTrace 1.4", rate: 49e6, sent: frames, model: [], source: orbtrace },
    {
      name: "ORBTrace 1.2",
      rate: 49e6,
      sent: frames,
      model: ["--gateware", "1.2"],
      source: orbtrace,
    },
    {
      name: "FT2232H",
      rate: 40e6,
      sent: mictorSamples(frames),
      model: ["--model", "ft2232h"],
      source: ["--source", "ftdi", "--port", "16+ctl"],
    },
  ])
    recordFrom(probe, frames);
}
