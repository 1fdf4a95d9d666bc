// A daemon that records over TCP: for long, at its highest rate, and at a trickle.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { images, send, startDaemon, STORE, TARGET } from "./daemon.js";
import { deframe, readFrames } from "./frames.js";
import { measure, MIB, SCRATCH, TRACEKEEP } from "./measure.js";
import { report } from "./table.js";

const SOAK_SECONDS = Number(process.env.SOAK_SECONDS ?? 600);
const RATE_SECONDS = 10;
const RATE_STEP = 100e6;
const PEER_BYTES = 4e9;
const WEAR_SECONDS = 120;

/**
 * Whether what is kept of each stream is the end of that many copies.
 * @param {{streams: {id: number, begin: number, end: number}[]}} capture
 * @param {Buffer} frames
 * @param {number} copies
 */
async function holdsAll(capture, frames, copies) {
  for (const { id, bytes } of deframe(frames)) {
    const stream = capture.streams.find((each) => each.id === id);
    if (stream?.end !== copies * bytes.length) return false;
    const expected = createHash("md5").update(bytes.subarray(stream.begin % bytes.length));
    for (let copy = Math.floor(stream.begin / bytes.length) + 1; copy < copies; copy++)
      expected.update(bytes);
    const exported = [TRACEKEEP, "export", "--store", STORE, "a", "--id", String(id)];
    const { stdout } = await promisify(execFile)("sh", ["-c", '"$@" | md5sum', "sh", ...exported]);
    if (!stdout.startsWith(expected.digest("hex"))) return false;
  }
  return true;
}

export async function soak() {
  const frames = readFrames();
  const daemon = await startDaemon([...TARGET, ...images(), "--pin-on", "exception=debug halt"]);
  /** @type {{memory: number, descriptors: number, log: number}[]} */
  const samples = [];
  let [pages, done] = [0, false];
  const browse = async () => {
    for (await sleep(2000); !done; pages++) {
      const { id, begin, end } = (await daemon.get("captures/a")).streams[0];
      await daemon.get(
        `captures/a/listing?id=${id}&from=${Math.floor(begin + Math.random() * (end - begin))}&rows=1000`,
      );
    }
  };
  const watch = async () => {
    for (await sleep(2000); !done; await sleep(500))
      samples.push({
        memory: daemon.figure("status", "VmRSS") / 1024,
        descriptors: readdirSync(`/proc/${daemon.pid}/fd`).length,
        log: statSync(join(STORE, "index.sqlite-wal")).size / MIB,
      });
  };
  const clients = [browse(), browse(), browse(), browse(), watch()];
  const sent = await send(daemon.socket, frames, 49e6, SOAK_SECONDS);
  done = true;
  await Promise.all(clients);
  const peak = daemon.figure("status", "VmHWM") / 1024;
  const capture = await daemon.stop();
  const same = capture.gaps === 0 && (await holdsAll(capture, frames, sent.copies));
  report({
    work: `soak: ${SOAK_SECONDS} s, ${pages} pages served meanwhile`,
    result: `${(sent.rate / 1e6).toFixed(1)} MB/s, ${capture.gaps} gaps, ${same ? "same" : "OTHER"} bytes`,
    peer: "the wire: 49 MB/s",
    ratio: sent.rate / 49e6,
    goal: "no loss",
    met: same && sent.rate > 48.5e6 && capture.stored_bytes <= 1e9,
  });
  report({
    work: "soak: peak memory",
    result: `${peak.toFixed(0)} MiB`,
    goal: "< 256 MiB",
    met: peak < 256,
  });
  for (const key of /** @type {const} */ (["memory", "descriptors", "log"])) {
    const half = samples.length >> 1;
    const [early, late] = [samples.slice(0, half), samples.slice(half)].map((part) =>
      Math.max(...part.map((sample) => sample[key])),
    );
    report({
      work: `soak: most ${key} in the second half`,
      result: late.toFixed(1),
      peer: `the first half: ${early.toFixed(1)}`,
      ratio: early / late,
      goal: "flat",
      met: late <= 1.25 * early + 1,
    });
  }
}

/**
 * What a pipeline that only compresses takes in, with nothing to hold the sender back.
 * @param {Buffer} frames
 */
async function pipelineRate(frames) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const file = join(SCRATCH, "piped.zst");
  const pipeline = 'zstd -1 -q -o "$1" <"/dev/tcp/127.0.0.1/$0" && sync "$1"';
  const ended = promisify(execFile)("bash", ["-c", pipeline, String(port), file]);
  const [socket] = await once(server, "connection");
  server.close();
  const began = performance.now();
  const { copies } = await send(socket, frames, PEER_BYTES * 1000, 1 / 1000);
  socket.end();
  await ended;
  const seconds = (performance.now() - began) / 1000;
  rmSync(file);
  return (copies * frames.length) / seconds;
}

/**
 * @param {Buffer} frames
 * @param {number} wanted
 */
async function keepsUp(frames, wanted) {
  const daemon = await startDaemon(TARGET);
  const sent = await send(daemon.socket, frames, wanted, RATE_SECONDS);
  const capture = await daemon.stop();
  return !capture.gaps && sent.rate >= 0.98 * wanted && holdsAll(capture, frames, sent.copies);
}

export async function rate() {
  const frames = Buffer.concat(Array(4).fill(readFrames()));
  const peer = await pipelineRate(frames);
  let best = 0;
  while (await keepsUp(frames, best + RATE_STEP)) best += RATE_STEP;
  report({
    work: "highest rate with no loss, the sender on the same cores",
    result: `${best / 1e6} MB/s`,
    peer: `zstd -1 from the socket: ${(peer / 1e6).toFixed(0)} MB/s`,
    ratio: best / peer,
    goal: "800 MB/s",
    met: best >= 800e6,
  });
}

/** It counts all writes to the disk that holds the temporary directory, its journal included. */
export async function wear() {
  const { dev } = statSync(SCRATCH);
  const device = `/sys/dev/block/${(dev >> 8) & 0xfff}:${(dev & 0xff) | ((dev >> 12) & 0xfff00)}/stat`;
  const written = () => 512 * Number(readFileSync(device, "utf8").trim().split(/\s+/)[6]);
  for (const interval of ["1s", "30s"]) {
    const daemon = await startDaemon([
      "--framing",
      "none",
      "--trace",
      "1=itm",
      "--commit-interval",
      interval,
      "--max-size",
      "1G",
      "--pin-on",
      "fault",
    ]);
    const text = Buffer.from("\x01x".repeat(5));
    await send(daemon.socket, text, 100, 5);
    measure(["sync"]);
    const before = written();
    await send(daemon.socket, text, 100, WEAR_SECONDS);
    const perHour = ((written() - before) * 3600) / WEAR_SECONDS;
    await daemon.stop();
    report({
      work: `100 bytes a second, commit interval ${interval}`,
      result: `${(perHour / 1e6).toFixed(1)} MB written an hour`,
    });
  }
}
