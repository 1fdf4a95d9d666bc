// Triggers, their pins and commands, and the notes that users add.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import * as tk from "../support/program.js";

const { DEMO_TARGET, DEMO_TRACE, RAW_ITM } = tk;

function notesOf(path, ...options) {
  const store = tk.scratch();
  tk.succeed(tk.recording(store, `file:${path}`, ...options));
  return tk.notes(store, "a");
}

const etm = tk.events(DEMO_TRACE, ...DEMO_TARGET, "--id", "2");
const exceptions = (name) =>
  etm.filter((event) => event.type === "exception" && event.name === name);
const ETM_ONLY = ["--elf", tk.DEMO_ELF, "--trace", "2=etmv4"];

test("a fault is pinned at its packet, and counts once though two streams show it", () => {
  const [note, ...others] = notesOf(DEMO_TRACE, ...ETM_ONLY, "--pin-on", "fault");
  assert.deepEqual([note.cause, note.text, note.pinned, others], ["fault", "UsageFault", true, []]);
  assert.deepEqual(note.place, { buffer: "", id: 2, offset: exceptions("UsageFault")[0].offset });
  const both = notesOf(DEMO_TRACE, ...DEMO_TARGET, "--pin-on", "FAULT");
  assert.deepEqual(
    both.map(({ count }) => count),
    [1],
  );
});

for (const cause of ["exception=systick", "exception = 15", "function=systick_handler"])
  test(`${cause} counts every occurrence`, () => {
    const notes = notesOf(DEMO_TRACE, ...ETM_ONLY, "--pin-on", cause, "--holdoff", "1h");
    assert.deepEqual(
      notes.map((note) => note.count),
      [exceptions("SysTick").length],
    );
  });

test("an address and a reset are seen, and what never happens is not", () => {
  const { start } = etm.findLast((event) => event.type === "range");
  const causes = [`address=${start}`, "reset", "exception=NMI", "address=0x10000000", "trigger"];
  const notes = notesOf(DEMO_TRACE, ...ETM_ONLY, ...causes.flatMap((each) => ["--pin-on", each]));
  assert.deepEqual(notes.map((note) => note.cause).sort(), ["address", "reset"]);
});

test("a trigger of the port is pinned", () => {
  const words = [...readFileSync(DEMO_TRACE)].flatMap((byte, at) =>
    at === 50000 ? [2, 1, byte, 0] : [byte, 0],
  );
  const notes = notesOf(
    tk.file("port", Buffer.from(words)),
    "--port",
    "8+ctl",
    "--pin-on",
    "trigger",
  );
  assert.deepEqual(
    notes.map((note) => [note.cause, note.pinned]),
    [["trigger", true]],
  );
});

test("a command gets the details in its environment, where the firmware's text stays text", () => {
  const [output, planted] = [tk.scratch("output"), tk.scratch("planted")];
  const line = `panic $(touch ${planted}); '"`;
  const names = ["CAPTURE", "CAUSE", "DETAIL", "NOTE", "ID", "OFFSET", "PINNED"];
  const command = `printenv ${names.map((name) => `TRACEKEEP_${name}`).join(" ")} >${output}`;
  notesOf(
    tk.file("itm", tk.printed(`fine\n${line}\n`)),
    ...RAW_ITM,
    "--pin-on",
    "text=^panic",
    "--run",
    command,
  );
  assert.equal(readFileSync(output, "utf8"), `a\ntext\n${line}\n1\n1\n10\n1\n`);
  assert.ok(!existsSync(planted));
});

test("text that comes in pieces, or with no line end, matches once", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const recorder = tk.start(
    t,
    tk.recording(
      store,
      source.spec,
      ...RAW_ITM,
      "--commit-interval",
      "50ms",
      "--pin-on",
      "text=assert failed",
    ),
  );
  const bytes = tk.printed("assert failed: x\n");
  for (const [from, to] of [
    [0, 9],
    [9, 28],
  ]) {
    await source.send(bytes.subarray(from, to));
    await tk.until(
      () => recorder.stderr.includes("recording to") && tk.captures(store)[0]?.bytes === to,
    );
    await sleep(400);
  }
  await tk.until(() => tk.notes(store, "a").length);
  await source.send(bytes.subarray(28));
  await tk.until(() => tk.captures(store)[0].bytes === bytes.length);
  assert.equal(await recorder.stop(), 0);
  assert.deepEqual(
    tk.notes(store, "a").map((note) => note.count),
    [1],
  );
});

test("silence fires once, and a restart fires nothing again", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const options = tk.recording(
    store,
    source.spec,
    ...RAW_ITM,
    "--pin-on",
    "silence=2s",
    "--pin-on",
    "text=bye",
  );
  const recorder = tk.start(t, options);
  await source.send(tk.printed("bye\n"));
  await tk.until(() => recorder.stderr.includes("silence"));
  await sleep(600);
  assert.equal(await recorder.stop(), 0);
  const again = tk.start(t, options);
  await tk.until(() => again.stderr.includes("recording to"));
  assert.equal(await again.stop(), 0);
  assert.deepEqual(
    tk
      .notes(store, "a")
      .map((note) => [note.cause, note.count])
      .sort(),
    [
      ["silence", 1],
      ["text", 1],
    ],
  );
});

const SMALL = ["--max-size", "256KiB", ...RAW_ITM];
const sizeOf = (store) => tk.captures(store)[0].stored_bytes;
const keeps = (store, text) =>
  tk.succeed(["export", "--store", store, "a"], { encoding: "buffer" }).includes(tk.printed(text));

test("retention leaves what is pinned, until it is unpinned", () => {
  const store = tk.scratch();
  const trace = Buffer.concat([tk.chatter(100000), tk.printed("panic\n"), tk.chatter(600000)]);
  tk.succeed(
    tk.recording(
      store,
      `file:${tk.file("itm", trace)}`,
      ...SMALL,
      "--pin-on",
      "text=panic",
      "--after",
      "0",
    ),
  );
  assert.ok(keeps(store, "panic") && sizeOf(store) < 600000, `${sizeOf(store)}`);
  assert.match(tk.succeed(["decode", "--store", store, "a"]), /gap: retention deleted this part/);

  const more = `file:${tk.file("itm", tk.chatter(100000))}`;
  tk.succeed(tk.recording(store, more, ...SMALL));
  tk.succeed(["reindex", "--store", store]);
  assert.ok(keeps(store, "panic"));
  tk.succeed(["unpin", "--store", store, "a", "--note", "1"]);
  tk.succeed(tk.recording(store, more, ...SMALL));
  assert.ok(!keeps(store, "panic") && sizeOf(store) <= 256 * 1024);
  tk.succeed(["verify", "--store", store]);
});

test("a storm fills the pins' budget, says so, and recording goes on", () => {
  const store = tk.scratch();
  const parts = Array.from({ length: 60 }, (_, at) => [
    tk.printed("oops\n"),
    tk.chatter(20000, at),
  ]);
  const trace = Buffer.concat([...parts.flat(), tk.printed("the end\n")]);
  const { status, stderr } = tk.run(
    tk.recording(
      store,
      `file:${tk.file("itm", trace)}`,
      ...SMALL,
      "--pin-on",
      "text=oops",
      "--holdoff",
      "0",
    ),
  );
  assert.equal(status, 0);
  assert.match(stderr, /not pinned, as pins have filled their budget/);
  assert.equal(tk.notes(store, "a").length, 60);
  assert.ok(keeps(store, "the end") && sizeOf(store) < 640 * 1024, `${sizeOf(store)}`);
});

test("trace that retention deletes before the triggers see it is noted", () => {
  const store = tk.scratch();
  const source = `file:${tk.file("itm", tk.chatter(200000))}`;
  tk.succeed(tk.recording(store, source, ...SMALL, "--pin-on", "text=panic"));
  assert.deepEqual(tk.notes(store, "a"), []);
  tk.succeed(tk.recording(store, source, ...SMALL));
  const { stderr } = tk.run(tk.recording(store, source, ...SMALL, "--pin-on", "text=panic"));
  assert.match(stderr, /retention deleted trace before the triggers had seen it/);
  const [note] = tk.notes(store, "a");
  assert.ok(note.type === "unwatched" && note.bytes > 700000, JSON.stringify(note));
});

test("the API and the command line pin, bookmark, unpin and delete", async (t) => {
  const [store, source, output] = [tk.scratch(), await tk.tap(t), tk.scratch("output")];
  const command = `echo "$TRACEKEEP_DETAIL" >>${output}`;
  const daemon = await tk.serveSource(
    t,
    store,
    source.spec,
    ...RAW_ITM,
    "--pin-on",
    "request",
    "--run",
    command,
  );
  await source.send(tk.printed("hello\n"));
  await tk.until(() => tk.captures(store)[0]?.bytes);

  const { json: pin } = await daemon.send("POST", "captures/a/pins?text=%3Cb%3E&before=1min");
  assert.deepEqual([pin.id, pin.text, pin.pin.holds_trace], [1, "<b>", true]);
  assert.equal(Date.parse(pin.time) - Date.parse(pin.pin.since), 60000);
  assert.equal(tk.succeed(["pin", "--store", store, "a", "--text", "typed"]), "2\n");
  await tk.until(() => existsSync(output) && readFileSync(output, "utf8").split("\n").length === 3);
  assert.deepEqual(readFileSync(output, "utf8").split("\n").sort(), ["", "<b>", "typed"]);

  await daemon.send("POST", "captures/a/bookmarks?offset=4&text=here");
  tk.succeed(["bookmark", "--store", store, "a", "--time", pin.time]);
  await daemon.send("DELETE", "captures/a/notes/1/pin");
  await daemon.send("DELETE", "captures/a/notes/2");
  tk.succeed(["delete", "--store", store, "a", "--note", "4"]);
  const { notes } = await daemon.get("captures/a/notes");
  assert.deepEqual(
    notes.map((note) => [note.id, note.pinned, note.places[0].offset]),
    [
      [1, false, 12],
      [3, false, 4],
    ],
  );
  assert.match(tk.succeed(["notes", "--store", store, "a"]), /3 .* bookmark +no +here/);

  for (const [method, path, status] of [
    ["DELETE", "captures/a/notes/9", 404],
    ["POST", "captures/a/pins?before=soon", 400],
    ["POST", "captures/a/notes", 405],
    ["DELETE", "captures/a", 409],
  ])
    assert.equal((await daemon.send(method, path)).status, status, path);
  await daemon.stop();
  tk.refuse(["delete", "--store", store, "a"], 2, /--all/);
  tk.succeed(["delete", "--store", store, "a", "--all"]);
  tk.succeed(["reindex", "--store", store]);
  assert.deepEqual(tk.captures(store), []);
});

for (const [cause, message] of [
  ["crash", /not a cause/],
  ["fault=1", /not a cause/],
  ["text=(", /regular expression/],
  ["exception=Oops", /not known/],
  ["function=nonesuch", /no such symbol/],
  ["silence=30", /silence/],
])
  test(`--pin-on ${cause} is refused`, () => {
    tk.refuse(
      tk.recording(tk.scratch(), `file:${DEMO_TRACE}`, ...DEMO_TARGET, "--pin-on", cause),
      2,
      message,
    );
  });
