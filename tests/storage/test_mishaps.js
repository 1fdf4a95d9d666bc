// Kills, damage, a lost index and a stepping clock, through the real program.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import * as tk from "../support/program.js";

const raw = (store) => tk.run(["export", "--store", store, "a"], { encoding: "buffer" }).stdout;
const filesOf = (store) => readdirSync(store, { recursive: true }).map((name) => join(store, name));

test("rounds of kill -9 lose nothing that was listed, and each is a gap", async (t) => {
  const store = tk.scratch();
  const [rounds, share] = [12, 1000000]; // a slow round must not use up the bytes of the others
  const stream = tk.chatter((rounds * share) / 5);
  let before = 0;
  for (let round = 0; round < rounds; round++) {
    const source = await tk.tcpSource(t, async (socket) => {
      for (let at = before; at < before + share && !socket.destroyed; at += 5000, await sleep(2))
        socket.write(stream.subarray(at, at + 5000));
    });
    const recorder = tk.start(
      t,
      tk.recording(
        store,
        source,
        ...tk.RAW_ITM,
        "--max-size",
        "512KiB",
        "--commit-interval",
        "20ms",
      ),
    );
    const end = () =>
      recorder.stderr.includes("recording to") && tk.captures(store)[0]?.streams[0]?.end;
    const listed = await tk.until(() => end() > before && end());
    await sleep((round * 37) % 200);
    await recorder.stop("SIGKILL");

    tk.succeed(["verify", "--store", store]);
    const [kept] = tk.captures(store)[0].streams;
    assert.ok(kept.end >= listed && raw(store).equals(stream.subarray(kept.begin, kept.end)));
    if (before > kept.begin) {
      const place = ["--from", `${before}`, "--to", `${before + 1}`];
      assert.match(tk.succeed(["decode", "--store", store, "a", ...place]), /recorder was killed/);
    }
    before = kept.end;
  }
});

test("a crash between deleting the oldest packs and their rows lists what is left", () => {
  const store = tk.scratch();
  const parts = ["first", "second", "third"].map((text) => tk.printed(text));
  const record = (part) =>
    tk.succeed(tk.recording(store, `file:${tk.file("itm", part)}`, ...tk.RAW_ITM));
  parts.forEach(record);
  const packs = filesOf(store).filter((path) => path.endsWith(".pack"));
  for (const path of packs.sort().slice(0, 2)) {
    rmSync(path);
    writeFileSync(path.replace(/pack$/, "deleted"), "");
  }
  const [{ bytes, streams }] = tk.captures(store);
  assert.deepEqual([streams[0].begin, bytes], [parts[0].length + parts[1].length, parts[2].length]);
  tk.succeed(["verify", "--store", store]);

  record(parts[0]);
  assert.deepEqual(raw(store), tk.printed("thirdfirst"));
  assert.ok(!filesOf(store).some((path) => path.endsWith(".deleted")));
});

test("a trickle is synced within a second or two, though its rows wait", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const recorder = tk.start(t, tk.recording(store, source.spec, ...tk.RAW_ITM));
  const packed = () =>
    Buffer.concat(
      filesOf(store)
        .filter((path) => path.endsWith(".pack"))
        .map((path) => readFileSync(path)),
    );
  for (const text of ["first", "second"]) {
    await source.send(tk.printed(text));
    await tk.until(
      () => recorder.stderr.includes("recording to") && packed().includes(tk.printed(text)),
    );
  }
  await recorder.stop("SIGKILL");
  assert.deepEqual(raw(store), tk.printed("firstsecond"));
});

function twoRecordings() {
  const store = tk.scratch();
  for (let run = 0; run < 2; run++)
    tk.succeed(
      tk.recording(store, `file:${tk.DEMO_TRACE}`, ...tk.DEMO_TARGET, "--pin-on", "fault"),
    );
  tk.succeed(["bookmark", "--store", store, "a", "--text", "mine"]);
  return store;
}

const everything = (store) => [
  tk.captures(store),
  tk.notes(store, "a"),
  tk.summary("--store", store, "a"),
];

for (const [name, harm] of Object.entries({
  lost: (path) => rmSync(path),
  overwritten: (path) => writeFileSync(path, tk.noise(statSync(path).size)),
  "cut short": (path) => writeFileSync(path, readFileSync(path).subarray(0, 9000)),
}))
  test(`an index that is ${name} is rebuilt, by reindex or by the next recorder`, () => {
    const store = twoRecordings();
    const whole = everything(store);
    harm(join(store, "index.sqlite"));
    tk.refuse(["list", "--store", store], 1, /tracekeep reindex/);
    assert.match(tk.succeed(["reindex", "--store", store]), /captures: 1, packs: 2/);
    assert.deepEqual(everything(store), whole);

    harm(join(store, "index.sqlite"));
    tk.succeed(tk.recording(store, `file:${tk.DEMO_TRACE}`));
    assert.equal(tk.summary("--store", store, "a").instructions, 1.5 * whole[2].instructions);
  });

test("a damaged chunk, or its record, costs that chunk alone, also after reindex", () => {
  const stream = tk.chatter(700000);
  for (const place of [(pack) => pack.length >> 1, (pack) => pack.indexOf('"offset":1048576')]) {
    const store = tk.scratch();
    tk.succeed(tk.recording(store, `file:${tk.file("itm", stream)}`, ...tk.RAW_ITM));
    const path = filesOf(store).find((each) => each.endsWith(".pack"));
    const pack = readFileSync(path);
    pack[place(pack)] ^= 0x40;
    writeFileSync(path, pack);
    for (let round = 0; round < 2; round++) {
      tk.refuse(["verify", "--store", store], 1, /damaged/);
      assert.ok(
        raw(store).equals(Buffer.concat([stream.subarray(0, 2 ** 20), stream.subarray(2 ** 21)])),
      );
      assert.equal(tk.summary("--store", store, "a").gaps_by_reason.damaged, 1);
      tk.succeed(["reindex", "--store", store]);
    }
  }
});

test("reindex refuses a newer store and one in use, and changes neither", async (t) => {
  const store = twoRecordings();
  const daemon = await tk.serve(t, ["--store", store]);
  tk.refuse(["reindex", "--store", store], 1, /has it open/);
  await daemon.stop();
  execFileSync("sqlite3", [join(store, "index.sqlite"), "PRAGMA user_version = 99"]);
  const index = readFileSync(join(store, "index.sqlite"));
  tk.refuse(["reindex", "--store", store], 1, /format 99/);
  assert.ok(readFileSync(join(store, "index.sqlite")).equals(index));
});

test("a recorder that ends while another writer holds the index waits for it", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const recorder = tk.start(t, tk.recording(store, source.spec, ...tk.RAW_ITM));
  await source.send(tk.printed("a"));
  await tk.until(() => tk.captures(store)[0]?.bytes);
  const holder = spawn("sqlite3", ["-cmd", ".timeout 9000", join(store, "index.sqlite")]);
  holder.stdin.write("BEGIN IMMEDIATE; SELECT 1;\n");
  await once(holder.stdout, "data");
  const status = recorder.stop();
  await sleep(1000);
  holder.stdin.end();
  assert.equal(await status, 0, recorder.stderr);
});

test("every file of a store is private to its user", () => {
  const store = twoRecordings();
  assert.deepEqual(
    [store, ...filesOf(store)].filter((path) => statSync(path).mode & 0o077),
    [],
  );
});

test("a step of the wall clock reorders nothing, and ages nothing", async (t) => {
  const [store, source, clock] = [tk.scratch(), await tk.tap(t), tk.file("clock", "+0")];
  const settings = [`FAKETIME_TIMESTAMP_FILE=${clock}`, "FAKETIME_NO_CACHE=1"];
  const wrapper = [
    "faketime",
    "-m",
    "--exclude-monotonic",
    "-f",
    "+0",
    "env",
    "-u",
    "FAKETIME",
    ...settings,
  ];
  const recorder = tk.start(
    t,
    tk.recording(store, source.spec, ...tk.RAW_ITM, "--once", "--max-age", "1h"),
    wrapper,
  );
  const steps = ["+0", "+400d", "-900d"];
  for (const [at, step] of steps.entries()) {
    renameSync(tk.file("clock", step), clock); // so that it is never read half written
    await source.send(tk.printed(`${at}`));
    await tk.until(
      () => recorder.stderr.includes("recording to") && raw(store).length === 2 * at + 2,
    );
  }
  source.sockets[0].end();
  assert.equal(await recorder.closed, 0);
  const [{ seconds, first_time: first, last_time: last }] = tk.captures(store);
  assert.ok(seconds > 0 && seconds < 600 && last < first, `${seconds} ${first} ${last}`);
  assert.deepEqual(raw(store), tk.printed("012"));
});
