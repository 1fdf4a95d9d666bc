// Reading Orbuculum's files and ports, and serving such ports.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import * as tk from "../support/program.js";
import { fromOrbflow, orbflow } from "../support/wire.js";

const exported = (id, ...input) =>
  tk.succeed(["export", ...input, "--format", "raw", "--id", id], { encoding: "buffer" });
const STREAMS = { 1: exported(1, tk.DEMO_TRACE), 2: exported(2, tk.DEMO_TRACE) };

function orbflowOfDemo() {
  const packets = [];
  for (let at = 0; at < Math.max(STREAMS[1].length, STREAMS[2].length); at += 4094)
    for (const [tag, bytes] of Object.entries(STREAMS))
      if (at < bytes.length) packets.push(orbflow(Number(tag), bytes.subarray(at, at + 4094)));
  return Buffer.concat(packets);
}

async function listen(t, onConnection) {
  const server = createServer(onConnection).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return server.address().port;
}

function assertHolds(store, streams) {
  for (const [id, bytes] of Object.entries(streams))
    assert.ok(exported(id, "--store", store, "it").equals(bytes));
  assert.equal(tk.captures(store)[0].gaps, 0);
}

const recordArguments = (store, source) => [
  "record",
  "--store",
  store,
  "--name",
  "it",
  "--once",
  "--source",
  source,
];

test("capture files are read with and without their header", () => {
  for (const header of ["%%ORBFLOW1.0.0%%", ""]) {
    const [path, store] = [tk.scratch("capture"), tk.scratch()];
    writeFileSync(path, Buffer.concat([Buffer.from(header), orbflowOfDemo()]));
    tk.succeed(recordArguments(store, `file:${path}`));
    assertHolds(store, STREAMS);
  }
});

test("both kinds of port are recorded", async (t) => {
  for (const [bytes, streams] of [
    [orbflowOfDemo(), STREAMS],
    [STREAMS[1], { 0: STREAMS[1] }],
  ]) {
    const store = tk.scratch();
    const port = await listen(t, (socket) => socket.end(bytes));
    assert.equal(await tk.start(t, recordArguments(store, `tcp:127.0.0.1:${port}`)).closed, 0);
    assertHolds(store, streams);
  }
});

/** Connects to a port of the program, and waits until it has taken the client on. */
async function attach(t, program, what) {
  const [, port] = await tk.until(() =>
    program.stderr.match(`serving ${what} on 127.0.0.1:(\\d+)`),
  );
  const socket = connect(Number(port), "127.0.0.1");
  t.after(() => socket.destroy());
  await once(socket, "connect");
  const name = `client 127.0.0.1:${socket.localPort} of port ${port}`;
  await tk.until(() => program.stderr.includes(`${name}: connected`));
  return { socket, name, readAll: async () => Buffer.concat(await socket.toArray()) };
}

test("record serves OrbFlow and single IDs", async (t) => {
  const ports = ["--orbflow-port", "0", "--id-port", "1=0", "--id-port", "2=0"];
  const program = tk.start(t, [...recordArguments(tk.scratch(), "file:-"), ...ports]);
  const clients = [];
  for (const what of ["OrbFlow", "ID 1", "ID 2"]) clients.push(await attach(t, program, what));
  (await attach(t, program, "ID 2")).socket.destroy();
  program.child.stdin.end(readFileSync(tk.DEMO_TRACE));
  const [all, one, two] = await Promise.all(clients.map((client) => client.readAll()));
  assert.deepEqual(fromOrbflow(all), STREAMS);
  assert.deepEqual({ 1: one, 2: two }, STREAMS);
  assert.equal(await program.closed, 0);
});

test("the seventeenth client is turned away, and the others are served", async (t) => {
  const args = [...recordArguments(tk.scratch(), "file:-"), "--id-port", "2=0"];
  const program = tk.start(t, args);
  const clients = [];
  while (clients.length < 16) clients.push(await attach(t, program, "ID 2"));
  const extra = connect(clients[0].socket.remotePort, "127.0.0.1");
  assert.deepEqual(await extra.toArray(), []);
  await tk.until(() => /turned away, since 16 are connected/.test(program.stderr));
  tk.assertWithinCap(program);
  program.child.stdin.end(readFileSync(tk.DEMO_TRACE));
  for (const bytes of await Promise.all(clients.map((client) => client.readAll())))
    assert.deepEqual(bytes, STREAMS[2]);
});

test("serve gives unframed trace the tag of ITM, whatever its runs of zeros", async (t) => {
  const source = ["--source", "file:-", "--framing", "none"];
  const daemon = await tk.serve(t, ["--store", tk.scratch(), ...source, "--orbflow-port=0"]);
  const client = await attach(t, daemon, "OrbFlow");
  const runs = Array.from({ length: 600 }, (_, length) =>
    Buffer.alloc(length + 1, 7).fill(0, length),
  );
  const bytes = Buffer.concat(runs);
  const received = client.readAll();
  daemon.child.stdin.end(bytes);
  await tk.until(async () => (await daemon.get("captures")).captures[0]?.bytes === bytes.length);
  assert.equal(await daemon.stop(), 0);
  assert.deepEqual(fromOrbflow(await received), { 1: bytes });
});

test("a stuck client is disconnected and named, and nobody else misses a byte", async (t) => {
  const store = tk.scratch();
  const options = ["--framing", "none", "--id-port", "0=0"];
  const program = tk.start(t, [...recordArguments(store, "file:-"), ...options]);
  const stuck = await attach(t, program, "ID 0");
  const healthy = await attach(t, program, "ID 0");
  const received = healthy.readAll();
  const step = 4 << 20;
  const bytes = Buffer.from(Uint32Array.from({ length: 3 * step }, (_, i) => i >> 6).buffer);
  for (let at = 0; at < bytes.length; at += step) {
    program.child.stdin.write(bytes.subarray(at, at + step));
    await tk.until(() => healthy.socket.bytesRead === at + step);
  }
  await tk.until(() => program.stderr.includes(`${stuck.name}: disconnected, since it fell`));
  tk.assertWithinCap(program);
  program.child.stdin.end();
  assert.equal(await program.closed, 0);
  assert.ok((await received).equals(bytes));
  assertHolds(store, { 0: bytes });
  const part = await stuck.readAll();
  assert.ok(part.length < bytes.length && part.equals(bytes.subarray(0, part.length)));
});

test("a port that is taken or misspelt is refused", async (t) => {
  const record = recordArguments(tk.scratch(), `file:${tk.DEMO_TRACE}`);
  tk.refuse([...record, "--orbflow-port", await listen(t)], 1, /port \d+: .*choose another/);
  tk.refuse([...record, "--id-port", "1=70000"], 2, /--id-port PORT/);

  // All are parsed before any is opened, so this shows that the first needs no value.
  tk.refuse([...record, "--orbflow-port", "--id-port", "itm"], 2, /--id-port ID/);
});
