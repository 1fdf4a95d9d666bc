// Sending to SeaweedFS on loopback, and what a reader fetches from it.
import { execFile } from "node:child_process";
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

import { BUCKET, KEYS, startRelay, startSeaweed } from "../tests/archive/seaweed.js";
import { grow } from "./decode.js";
import { measure, MIB, race, SCRATCH, TRACEKEEP } from "./measure.js";
import { report, reportTimes } from "./table.js";

/** @typedef {Awaited<ReturnType<typeof startSeaweed>>} Server */

const REAL = "bugfix-exact-match";
const STORED_BYTES = 1e9;
const APPLIANCES = 20;
const CAPTURES_EACH = 50;

/** @param {string[]} command */
const tracekeep = (...command) => measure([TRACEKEEP, ...command]);

/** @param {string} store */
const listed = (store) =>
  JSON.parse(tracekeep("list", "--store", store, "--format", "json").output).captures;

/**
 * Runs it through a relay, with an empty cache.
 * @param {Server} server
 * @param {string[]} command
 */
async function watch(server, ...command) {
  const relay = await startRelay(server.endpoint);
  const cache = join(SCRATCH, "cache");
  rmSync(cache, { recursive: true, force: true });
  const env = { ...process.env, AWS_ENDPOINT_URL: relay.endpoint, XDG_CACHE_HOME: cache };
  const began = performance.now();
  const { stdout } = await promisify(execFile)(TRACEKEEP, command, { env, maxBuffer: 2 ** 28 });
  const milliseconds = (performance.now() - began).toFixed(0);
  relay.close();
  const bytes = relay.log.reduce((sum, { received }) => sum + received, 0);
  const figure = `${(bytes / 1e6).toFixed(1)} MB in ${relay.log.length} requests, ${milliseconds} ms`;
  return { stdout, bytes, requests: relay.log.length, figure };
}

/**
 * @param {Server} server
 * @param {string} store
 */
function compareWithCurl(server, store) {
  const [{ uuid, stored_bytes: size }] = listed(store);
  const folder = join(store, "packs", uuid);
  const packs = readdirSync(folder).filter((name) => name.endsWith(".pack"));
  const curl = ["curl", "-sSf", ...server.signing, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
  let round = 0;
  /** The server's writing of the last round must not fall into this one. @param {() => import("./measure.js").Cost} job */
  const afterSync = (job) => () => (measure(["sync"]), job());
  const [peer, own] = race(
    3,
    afterSync(() =>
      measure([
        ...curl,
        "-T",
        `${folder}/{${packs}}`,
        `${server.endpoint}/${BUCKET}/curl-${++round}/`,
      ]),
    ),
    afterSync(() => tracekeep("archive", "--store", store, "--to", `s3://${BUCKET}/race-${round}`)),
  );
  reportTimes(
    `archive ${(size / 1e6).toFixed(0)} MB of packs`,
    own.wall,
    { name: "curl", seconds: peer.wall },
    0.8,
  );
}

/**
 * @param {Server} server
 * @param {string} store
 */
async function openPosition(server, store) {
  const url = `s3://${BUCKET}/large`;
  tracekeep("index", "--store", store, "a");
  tracekeep("archive", "--store", store, "--to", url);
  const [{ streams, stored_bytes: size }] = listed(store);
  const at = Math.floor(streams[0].end * 0.618);
  for (const [command, ...options] of [
    ["decode", "--from", String(at), "--to", String(at + 1000)],
    ["stack", "--at", String(at)],
    ["profile"],
  ]) {
    const rest = ["a", "--id", String(streams[0].id), ...options];
    const { stdout, bytes, figure } = await watch(server, command, "--store", url, ...rest);
    if (stdout !== tracekeep(command, "--store", store, ...rest).output)
      throw new Error(`${command}: the archive gives another answer`);
    report({
      work: `${command} in an archived 1 GB, cold`,
      result: figure,
      peer: `fetching it all: ${(size / 1e6).toFixed(0)} MB`,
      ratio: size / bytes,
      goal: "< 10 MB",
      met: bytes < 10e6,
    });
  }
}

/** @param {Server} server */
async function listFleet(server) {
  const [first, trace, url] = [join(SCRATCH, "rig"), join(SCRATCH, "itm"), `s3://${BUCKET}/fleet`];
  writeFileSync(trace, "\x01h\x01i");
  for (let capture = 0; capture < CAPTURES_EACH; capture++)
    tracekeep(
      "import",
      "--store",
      first,
      "--name",
      `run-${capture}`,
      trace,
      "--framing",
      "none",
      "--trace",
      "1=itm",
    );
  for (let appliance = 0; appliance < APPLIANCES; appliance++) {
    const store = `${first}-${appliance}`;
    cpSync(first, store, { recursive: true });
    tracekeep("archive", "--store", store, "--to", url, "--appliance", `rig-${appliance}`);
  }
  const { stdout, requests, figure } = await watch(
    server,
    "list",
    "--store",
    url,
    "--format",
    "json",
  );
  const count = JSON.parse(stdout).captures.length;
  report({
    work: `list ${count} captures of ${APPLIANCES} appliances, cold`,
    result: figure,
    goal: `${1 + APPLIANCES} requests`,
    met: count === APPLIANCES * CAPTURES_EACH && requests === 1 + APPLIANCES,
  });
}

export async function archive() {
  const server = await startSeaweed(join(SCRATCH, "seaweed"));
  Object.assign(process.env, KEYS, { AWS_ENDPOINT_URL_S3: "", AWS_ENDPOINT_URL: server.endpoint });
  const store = join(SCRATCH, "archived");
  const snapshot = grow(REAL, 1024 * MIB);
  do tracekeep("import", "--store", store, "--name", "a", snapshot);
  while (listed(store)[0].stored_bytes < STORED_BYTES);
  compareWithCurl(server, store);
  await openPosition(server, store);
  await listFleet(server);
  await server.kill();
}
