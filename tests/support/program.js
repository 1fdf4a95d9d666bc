// Runs the built program as a user would.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const built = (path) => join(process.env.TRACEKEEP_BUILD, path);
export const PROGRAM = process.env.TRACEKEEP_PROGRAM ?? built("tracekeep");
export const source = (path) => join(process.env.TRACEKEEP_SOURCE, path);
export const corpus = (path) => join(process.env.TRACEKEEP_CORPUS, path);
export const needsCorpus = { skip: !process.env.TRACEKEEP_CORPUS && "TRACEKEEP_CORPUS is unset" };

export const DEMO_TRACE = source("recorder/demo/demo.tpiu");
export const DEMO_ELF = source("recorder/demo/demo.elf");
export const DEMO_TARGET = ["--elf", DEMO_ELF, "--trace", "1=itm", "--trace", "2=etmv4"];

const IS_SLOWED = Boolean(process.env.TRACEKEEP_SANITIZED || process.env.TRACEKEEP_PROGRAM);
export const unsanitized = { skip: IS_SLOWED && "it takes too long under a sanitizer" };
export const raceless = {
  skip:
    Boolean(process.env.TRACEKEEP_RACE_REPORTS) && "it is long, and others try the same threads",
};

const TIME_LIMIT_MS = Number(process.env.TRACEKEEP_PATIENCE_MS ?? 120000);
const root = mkdtempSync(join(tmpdir(), "tracekeep-test-"));
const running = new Set();
process.env.XDG_DATA_HOME = join(root, "data");
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  rmSync(root, { recursive: true, force: true });
});

/** A path that nothing is at yet. */
export function scratch(name = "store") {
  return join(mkdtempSync(join(root, "case-")), name);
}

export function run(args, options = {}) {
  const [program, ...rest] = [...(options.wrapper ?? []), PROGRAM, ...args];
  return spawnSync(program, rest, {
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: TIME_LIMIT_MS,
    ...options,
  });
}

/**
 * Options that run the program with that much memory and processor time at most. A sanitizer or an
 * emulator needs far more of both, so there it has no cap.
 */
export function capped(mebibytes = 256, seconds = 10) {
  return {
    wrapper: IS_SLOWED ? [] : ["prlimit", `--data=${mebibytes * 2 ** 20}`, `--cpu=${seconds}`],
  };
}

/** The same for a running daemon, whose threads reserve stacks that prlimit would count. */
export function assertWithinCap({ child: { pid } }) {
  const peakKiB = readFileSync(`/proc/${pid}/status`, "utf8").match(/^VmHWM:\s*(\d+)/m)[1];
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  const seconds = (Number(user) + Number(system)) / 100;
  assert.ok(IS_SLOWED || (peakKiB < 256 * 1024 && seconds < 10), `${peakKiB} KiB, ${seconds} s`);
}

export function succeed(args, options) {
  const result = run(args, options);
  assert.equal(result.status, 0, String(result.stderr));
  return result.stdout;
}

/** The command must fail with that status, and its last line must name the cause and a remedy. */
export function refuse(args, status, cause, options) {
  const result = run(args, options);
  const lines = result.stderr.trimEnd().split("\n");
  assert.equal(result.status, status, result.stderr);
  assert.match(lines.at(-1), cause);
  assert.match(lines.at(-1), /^tracekeep: .+: .+; .+/);
  return lines;
}

export const summary = (...args) => JSON.parse(succeed(["decode", "--format", "summary", ...args]));
export const captures = (store) =>
  JSON.parse(succeed(["list", "--store", store, "--format", "json"])).captures;

export function events(...args) {
  return succeed(["decode", "--format", "jsonl", ...args])
    .trimEnd()
    .split("\n")
    .map(JSON.parse);
}

/** The status or the signal that ended the process; null while it runs. */
export const ending = (child) => child.exitCode ?? child.signalCode;

/** Polls until the condition gives something true, and returns that. */
export async function until(condition) {
  for (const deadline = Date.now() + TIME_LIMIT_MS; Date.now() < deadline; await sleep(50)) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`never came true: ${condition}`);
}

/** Starts the program in the background. It is killed when the test ends, if it still runs. */
export function start(t, args, wrapper = []) {
  const [program, ...rest] = [...wrapper, PROGRAM, ...args];
  const child = spawn(program, rest);
  const closed = once(child, "close").then(([status]) => (running.delete(child), status));
  const handle = { child, stdout: "", stderr: "", closed };
  running.add(child);
  child.stdout.on("data", (text) => (handle.stdout += text));
  child.stderr.on("data", (text) => (handle.stderr += text));
  handle.stop = (signal = "SIGTERM") => (child.kill(signal), closed);
  t.after(() => handle.stop());
  return handle;
}

export async function serve(t, args, wrapper) {
  const listen = args.includes("--config") ? [] : ["--listen", "127.0.0.1:0"];
  const daemon = start(t, ["serve", ...listen, ...args], wrapper);
  await until(() => daemon.stdout.includes("\n") || ending(daemon.child) !== null);
  daemon.url = daemon.stdout.trim();
  assert.match(daemon.url, /^http:\/\/127\.0\.0\.1:\d+\/$/, daemon.stderr);
  daemon.get = async (path) => (await fetch(`${daemon.url}api/v1/${path}`)).json();
  daemon.send = async (method, path, body) => {
    const headers = { "X-Tracekeep": "1", "Content-Type": "application/octet-stream" };
    const answer = await fetch(`${daemon.url}api/v1/${path}`, { method, headers, body });
    return { status: answer.status, json: await answer.json() };
  };
  daemon.health = async () => (await fetch(`${daemon.url}healthz`)).status;
  daemon.metric = async (name) => {
    const lines = (await (await fetch(`${daemon.url}metrics`)).text()).split("\n");
    return Number(lines.find((line) => line.startsWith(`tracekeep_${name} `))?.split(" ")[1]);
  };
  return daemon;
}

/** A wrapper that gives the program an emulated ORBTrace or, by "--model", another probe. */
export function withOrbtrace(trace, ...options) {
  return [
    "umockdev-wrapper",
    built("tests/capture/fake_probes"),
    "--trace",
    trace,
    ...options,
    "--",
  ];
}

/** A TCP source. Each function serves one connection; those after the last stay silent. */
export async function tcpSource(t, ...visits) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on("error", () => {}));
    visits.shift()?.(socket);
  }).listen(0, "127.0.0.1");
  t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  await once(server, "listening");
  return `tcp:127.0.0.1:${server.address().port}`;
}

/** A new file with that content. */
export function file(name, content) {
  const path = scratch(name);
  writeFileSync(path, content);
  return path;
}

/** The same bytes on every run. */
export const noise = (size) => createHash("shake256", { outputLength: size }).digest();

export const notes = (store, name) =>
  JSON.parse(succeed(["notes", "--store", store, name, "--format", "json"])).notes;

/** A TCP source that a test writes to. Sending waits for a connection, and for the socket. */
export async function tap(t) {
  const sockets = [];
  const spec = await tcpSource(t, ...Array(200).fill((socket) => sockets.push(socket)));
  const send = async (bytes) => {
    const socket = await until(() => sockets.findLast((each) => !each.destroyed));
    await new Promise((resolve) => socket.write(bytes, resolve));
  };
  return { spec, send, sockets };
}

/** The ITM packets that print the text. */
export const printed = (text) => Buffer.from([...Buffer.from(text)].flatMap((byte) => [1, byte]));

/** ITM packets that neither compress nor print: 5 bytes each, to port 1. */
export const chatter = (count, from = 0) =>
  noise(5 * (from + count))
    .subarray(5 * from)
    .map((byte, at) => (at % 5 ? byte : 0x0b));
export const RAW_ITM = ["--framing", "none", "--trace", "1=itm"];

/** The arguments that record the source into capture "a". */
export const recording = (store, source, ...rest) => [
  "record",
  "--store",
  store,
  "--name",
  "a",
  "--source",
  source,
  ...rest,
];

/** A daemon that does the same. */
export const serveSource = (t, ...args) => serve(t, recording(...args).slice(1));
