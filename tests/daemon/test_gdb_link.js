// The link to GDB: the port, interrupts, bad packets and refusals.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { SHOW_PC, packet, pcs, replies, session } from "../support/gdb.js";
import {
  DEMO_ELF,
  DEMO_TARGET,
  DEMO_TRACE,
  RAW_ITM,
  capped,
  file,
  noise,
  printed,
  refuse,
  run,
  scratch,
  start,
  succeed,
  until,
} from "../support/program.js";

const DEMO = ["gdb", DEMO_TRACE, ...DEMO_TARGET];

/** Sends raw bytes, and waits for as many more replies. */
function converse(t, args) {
  const stub = start(t, args);
  return async (bytes, count = 1) => {
    const had = replies(stub.stdout).length;
    stub.child.stdin.write(bytes);
    await until(() => replies(stub.stdout).length >= had + count);
    return replies(stub.stdout).slice(had);
  };
}

test("a port serves one GDB after another, until one says kill", async (t) => {
  const stub = start(t, [...DEMO, "--listen", ":0"]);
  const [address] = await until(() => stub.stdout.match(/^127\.0\.0\.1:\d+(?=\n)/));
  refuse([...DEMO, "--listen", address], 1, /already in use/);
  const [, hit, left] = session(DEMO_ELF, address, ["break main", "continue", SHOW_PC]);
  const [found, end] = session(DEMO_ELF, address, [SHOW_PC, "reverse-continue", "kill"]);
  assert.match(hit, /Breakpoint 1, main/);
  assert.deepEqual(pcs(found), pcs(left));
  assert.match(end, /No more reverse-execution history/);
  assert.equal(await stub.closed, 0);
});

test("an interrupt ends a long run, either way, and the run can go on", async (t) => {
  const store = scratch();
  const trace = file("long.tpiu", Buffer.concat(Array(4).fill(readFileSync(DEMO_TRACE))));
  succeed(["import", "--store", store, "--name", "a", trace, ...DEMO_TARGET]);
  for (const [at, resume] of [
    ["start", "c"],
    ["end", "bc"],
  ]) {
    const ask = converse(t, ["gdb", "--store", store, "a", "--at", at]);
    const [before] = await ask(packet("pf"));
    assert.deepEqual(await ask(`${packet(resume)}\x03`), ["T02thread:1;"]);
    assert.notDeepEqual(await ask(packet("pf")), [before]);
    assert.deepEqual(await ask(packet(resume.replace("c", "s"))), ["T05thread:1;"]);
    assert.deepEqual(await ask(`\x03${packet("s")}`), ["T02thread:1;"]);
  }
});

test("bad packets are refused, and the next good one is answered", () => {
  const wrong = ["m", "mzz,1", "m0,0", "p99", "Z9,0,2", "Z0", "Hg7", "T0", "vCont;", "M0,1:00"];
  const input = Buffer.concat([
    noise(3000),
    Buffer.from(`#00$${"m".repeat(100000)}#00$?#00`),
    Buffer.from([...wrong, "qNothing", "m0,ffffffffffffffff", "?"].map(packet).join("")),
  ]);
  const result = run(DEMO, { input, ...capped() });
  const answers = replies(result.stdout).slice(-wrong.length - 3);
  assert.equal(result.status, 0, result.stderr);
  assert.deepEqual(answers.slice(0, -2), [...wrong.map(() => "E01"), ""]);
  assert.match(answers.at(-2), /^[0-9a-f]{8,4096}$/);
  assert.equal(answers.at(-1), "T05thread:1;");
  assert.equal(run(DEMO, { input: "$?#00" }).stdout.trim(), "-");
  assert.equal(replies(run(DEMO, { input: `${packet("?")}-` }).stdout).length, 2);
});

test("what cannot be debugged is refused with the reason", () => {
  const itm = file("itm.bin", printed("hello"));
  refuse(["gdb", itm, ...RAW_ITM], 1, /no instruction trace/);
  refuse(["gdb", DEMO_TRACE], 1, /no code.*--elf/);
  refuse(["gdb", DEMO_TRACE, "--image", `${itm}@0x70000000`], 1, /no instruction can be followed/);
  refuse([...DEMO, "--id", "9"], 1, /no such stream/);
  refuse([...DEMO, "--at", "noon"], 2, /not a place/);
  refuse([...DEMO, "--at", "999999999"], 1, /not in ID 0x2/);
  refuse([...DEMO, "--listen", "127.0.0.1:99999"], 2, /not a host and port/);
  refuse(["gdb", "-"], 2, /standard input is GDB's/);
  const early = file("early.tpiu", readFileSync(DEMO_TRACE).subarray(0, 32000));
  refuse(["gdb", early, ...DEMO_TARGET, "--at", "fault"], 1, /no fault/);
});
