// What `archive` and a daemon send, in which order, and what retention makes of it.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import * as tk from "../support/program.js";
import {
  importItm,
  packsOf,
  refusal,
  sentPacks,
  sha256,
  storeOfPacks,
  storeOfRuns,
  test,
} from "./s3.js";

const standingOf = async (daemon) => (await daemon.get("captures")).captures[0]?.archive;

const pinInTheMiddle = (store) =>
  tk.succeed([
    "pin",
    "--store",
    store,
    "a",
    "--id",
    "1",
    "--offset",
    "1300000",
    "--before",
    "0",
    "--after",
    "0",
  ]);

function serveTap(t, archive, store, tap, ...rest) {
  return tk.serveSource(
    t,
    store,
    tap.spec,
    ...tk.RAW_ITM,
    "--commit-interval",
    "50ms",
    "--archive",
    archive.url,
    ...rest,
  );
}

/** Sends in parts that each fill three packs of a 1M capture, and waits for each as it says. */
async function feed(daemon, tap, bytes, isTaken = async () => true) {
  const sent = (await daemon.get("captures")).captures[0]?.streams[0]?.end ?? 0;
  for (let at = 0; at < bytes.length; at += 450000) {
    const part = bytes.subarray(at, at + 450000);
    await tap.send(part);
    await tk.until(async () => {
      const [capture] = (await daemon.get("captures")).captures;
      return capture?.streams[0]?.end === sent + at + part.length && isTaken(capture);
    });
  }
}

test(
  "packs go byte for byte, each once, and the manifest goes last",
  async (t, archive) => {
    const { store, bytes } = storeOfPacks(1e6);
    assert.match(
      (await archive.send(store, "--appliance", "rig 7")).stdout,
      /rig_7-\w{12}: up to date, with 4\.\d/,
    );
    const puts = archive.relay.log.filter(({ method }) => method === "PUT");
    assert.deepEqual(
      puts.map(({ url }) => url.endsWith("/manifest.json")),
      puts.map((_, at) => at === puts.length - 1),
    );
    const keys = await archive.keys(/\.pack$/);
    const stored = await Promise.all(keys.map(async (key) => sha256(await archive.get(key))));
    assert.deepEqual(stored, [...packsOf(store).values()]);
    assert.ok(keys.length > 1);
    for (const key of await archive.keys(/\.(pack|catalogue)$/))
      assert.ok(key.includes(sha256(await archive.get(key))), key);

    archive.relay.log.length = 0;
    await archive.send(store, "--appliance", "rig 7");
    assert.deepEqual(sentPacks(archive.relay), []);
    const [local] = tk.captures(store);
    const [listed] = (await archive.list()).captures;
    for (const key of [
      "name",
      "uuid",
      "bytes",
      "stored_bytes",
      "gaps",
      "streams",
      "last_time",
      "archive",
    ])
      assert.deepEqual(listed[key], local[key], key);
    assert.deepEqual(local.archive, {
      send: "all",
      archived_bytes: local.stored_bytes,
      waiting_bytes: 0,
      lost_bytes: 0,
    });
    rmSync(store, { recursive: true });
    assert.ok((await archive.raw(archive.url, "rig 7/a")).equals(bytes));
  },
  "a b/ü+=&?#%",
);

test("pinned packs go first, or alone, and the rest can follow", async (t, archive) => {
  const { store, bytes } = storeOfRuns(8);
  pinInTheMiddle(store);
  const all = [...packsOf(store).keys()];
  await archive.send(store, "--send", "none", "--send", "a = Pinned");
  const pinned = sentPacks(archive.relay);
  assert.ok(pinned.length && !pinned.includes(1) && pinned.length < all.length, String(pinned));
  const [{ begin, end }] = (await archive.list()).captures[0].streams;
  assert.ok(begin <= 1300000 && end > 1300000);
  assert.ok((await archive.raw(archive.url, "a")).equals(bytes.subarray(begin, end)));
  assert.equal((await archive.json("notes", ...archive.store, "a")).notes.length, 1);

  tk.succeed(["unpin", "--store", store, "a", "--note", "1"]);
  await archive.send(store);
  assert.ok((await archive.raw(archive.url, "a")).equals(bytes));
  assert.equal((await archive.json("notes", ...archive.store, "a")).notes[0]?.pin, undefined);

  pinInTheMiddle(store);
  archive.relay.log.length = 0;
  await archive.succeed(
    "archive",
    "--store",
    store,
    "--to",
    `${archive.url}/other`,
    "--upload-rate",
    "1G",
  );
  assert.deepEqual(sentPacks(archive.relay), [
    ...pinned.sort().reverse(),
    ...all.filter((number) => !pinned.includes(number)),
  ]);
  const kinds = archive.relay.log
    .filter(({ method }) => method === "PUT")
    .map(({ url }) => url.split(".").at(-1));
  assert.equal(
    kinds.slice(0, kinds.indexOf("json")).filter((kind) => kind === "pack").length,
    pinned.length,
  );
});

test("a pin's pack is sealed and sent while the recording goes on", async (t, archive) => {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const trigger = [
    "--pin-on",
    "text=panic",
    "--before",
    "1s",
    "--after",
    "100ms",
    "--send",
    "pinned",
  ];
  const daemon = await serveTap(t, archive, store, tap, ...trigger);
  await tk.until(() => standingOf(daemon));
  await tap.send(tk.printed("panic: the pump is dry\n"));
  await tk.until(async () => (await standingOf(daemon)).archived_bytes);
  const { matches } = await archive.json("search", ...archive.store, "a", "--text", "pump is dry");
  assert.equal(matches.length, 1);
});

test("what retention deletes opens on the appliance as before, and without the link the rest does", async (t, archive) => {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const bytes = Buffer.concat([tk.printed("long ago\n"), tk.chatter(360000)]);
  const daemon = await serveTap(t, archive, store, tap, "--max-size", "1M");
  await feed(daemon, tap, bytes, ({ archive: standing }) => standing?.waiting_bytes === 0);
  const [{ streams, stored_bytes, archive: standing }] = (await daemon.get("captures")).captures;
  assert.ok(streams[0].begin > 500000 && stored_bytes <= 1e6);
  assert.equal(standing.lost_bytes, 0);
  assert.equal((await daemon.get("captures/a")).streams[0].begin, 0);
  assert.equal((await daemon.get("captures/a/search?text=long%20ago")).matches.length, 1);
  assert.ok((await archive.raw(store, "a")).equals(bytes));
  const more = Buffer.from(tk.chatter(60000, 360000));
  await feed(daemon, tap, more, ({ archive: now }) => now.waiting_bytes === 0);
  assert.ok((await archive.raw(store, "a")).equals(Buffer.concat([bytes, more])));
  assert.equal(await daemon.stop(), 0);

  archive.relay.meddle = (_, answer) => refusal(answer, 403, "AccessDenied");
  const { bytes: left, stderr } = await archive.succeed(
    "export",
    "--store",
    store,
    "a",
    "--format",
    "raw",
  );
  assert.match(stderr, /only in the archive is left out.*access is denied/);
  assert.ok(
    left.equals(Buffer.concat([bytes, more]).subarray(tk.captures(store)[0].streams[0].begin)),
  );
  archive.relay.meddle = () => true; // it never answers
  const offline = await tk.serve(t, ["--store", store]);
  assert.match((await offline.get("captures/a")).archive_problem, /timed out/);
  assert.equal((await offline.send("POST", "captures/a/rename?name=b")).status, 200);
});

test("what must be deleted unsent is a recorded gap, and archived packs go before it", async (t, archive) => {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const bytes = Buffer.from(tk.chatter(510000));
  const daemon = await serveTap(t, archive, store, tap, "--max-size", "1M");
  await feed(
    daemon,
    tap,
    bytes.subarray(0, 450000),
    ({ archive: now }) => now?.waiting_bytes === 0,
  );
  archive.relay.meddle = (_, answer) => refusal(answer, 503, "SlowDown");
  await feed(daemon, tap, bytes.subarray(450000));
  await tk.until(async () => (await daemon.metric('archive_lost_bytes{capture="a"}')) > 900000);
  await tk.until(async () => (await daemon.metric("archive_up")) === 0);
  assert.ok((await daemon.metric('archive_waiting_bytes{capture="a"}')) > 500000);
  assert.equal(await daemon.health(), 200);
  assert.equal(await daemon.stop(), 0);

  archive.relay.meddle = undefined;
  assert.match((await archive.send(store)).stderr, /retention deleted 1\.\d.MB of its trace/);
  const { captures, fleet } = await archive.list();
  const kept = await archive.raw(archive.url, "a");
  assert.equal(captures[0].gaps, 1);
  const miscount = captures[0].archive.lost_bytes - (bytes.length - kept.length);
  assert.ok(Math.abs(miscount) < 256 * 1024, String(miscount));
  assert.deepEqual(
    fleet.events.map(({ kind }) => kind),
    ["loss"],
  );
  const gaps = (await archive.events(archive.url, "a")).filter(
    ({ reason }) => reason === "not_archived",
  );
  assert.equal(gaps.length, 1);
  const [from, to] = [gaps[0].offset, gaps[0].offset + bytes.length - kept.length];
  assert.ok(kept.equals(Buffer.concat([bytes.subarray(0, from), bytes.subarray(to)])));
});

test("retention takes an archived pack before an older one that waits", async (t, archive) => {
  const { store } = storeOfRuns(8);
  pinInTheMiddle(store);
  let hasManifest = false;
  archive.relay.meddle = ({ method, url }, answer) => {
    if (hasManifest) return refusal(answer, 403, "AccessDenied");
    hasManifest = method === "PUT" && url.endsWith("manifest.json");
  };
  await archive.refuse(["archive", "--store", store, "--to", archive.url], 1, /access is denied/);
  const [archived, before] = [sentPacks(archive.relay), [...packsOf(store).keys()]];
  tk.succeed(["unpin", "--store", store, "a", "--note", "1"]);
  tk.succeed(
    tk.recording(
      store,
      `file:${tk.file("itm", tk.printed("x"))}`,
      "--max-size",
      "3.6M",
      ...tk.RAW_ITM,
    ),
  );
  const deleted = before.filter((number) => !packsOf(store).has(number));
  assert.ok(
    deleted.includes(Math.min(...archived)) && !deleted.includes(1),
    `${deleted} of ${archived}`,
  );
});

test("two appliances of one name, or two copies of one store, keep apart", async (t, archive) => {
  const stores = ["first", "second"].map((text) => {
    const store = tk.scratch();
    importItm(store, tk.printed(text));
    return store;
  });
  for (const store of stores) await archive.send(store, "--appliance", "rig");
  stores.push(tk.scratch());
  cpSync(stores[0], stores[2], { recursive: true });
  for (const at of [0, 2]) {
    importItm(stores[at], tk.printed(`${at}`));
    const { stderr } = await archive.send(stores[at], "--appliance", "rig");
    assert.equal(/another copy of this store/.test(stderr), at === 2);
  }
  await archive.send(stores[0], "--appliance", "rig");
  const { captures, fleet } = await archive.list();
  assert.equal(new Set(fleet.appliances.map(({ name }) => name)).size, 3);
  const texts = [];
  for (const { name } of captures)
    texts.push(String(await archive.raw(archive.url, name)).replaceAll("\x01", ""));
  assert.deepEqual(texts.sort(), ["first0", "first2", "second"]);
  await archive.refuse(
    ["decode", ...archive.store, "a"],
    1,
    /several have that name; choose from rig-\w{6}\/a, /,
  );
  await archive.succeed("verify", ...archive.store);
});

test("a capture outlasts its deletion, and its name's next owner is another", async (t, archive) => {
  const store = tk.scratch();
  for (const text of ["old", "new"]) {
    tk.run(["delete", "--store", store, "a", "--all"]);
    importItm(store, tk.printed(text));
    await archive.send(store, "--appliance", "rig");
  }
  const names = (await archive.list()).captures.map(({ name }) => name);
  assert.match(String(names), /^rig\/a,rig\/a~\w{8}$/);
  assert.ok((await archive.raw(archive.url, names[0])).equals(tk.printed("new")));
  assert.ok((await archive.raw(archive.url, names[1])).equals(tk.printed("old")));
});

test("a lost manifest is written again, and an emptied archive is filled again", async (t, archive) => {
  const { store, bytes } = storeOfPacks(3e5);
  await archive.send(store);
  for (const [pattern, packs] of [
    [/manifest/, 0],
    [/./, packsOf(store).size],
  ]) {
    for (const key of await archive.keys(pattern)) await archive.remove(key);
    assert.deepEqual((await archive.list()).captures, []);
    archive.relay.log.length = 0;
    await archive.send(store);
    assert.equal(sentPacks(archive.relay).length, packs);
    assert.ok((await archive.raw(archive.url, "a")).equals(bytes));
  }
});

test("the pack that a crash left open is sent, and one that cannot be read holds up no other", async (t, archive) => {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const recorder = tk.start(
    t,
    tk.recording(store, tap.spec, ...tk.RAW_ITM, "--commit-interval", "10ms"),
  );
  await tap.send(tk.printed("last words\n"));
  await tk.until(
    () => tk.run(["list", "--store", store]).status === 0 && tk.captures(store)[0]?.bytes,
  );
  await recorder.stop("SIGKILL");
  await archive.send(store);
  assert.ok((await archive.raw(archive.url, "a")).equals(tk.printed("last words\n")));

  const damaged = storeOfPacks(6e5, "b").store;
  const folder = join(damaged, "packs", tk.captures(damaged)[0].uuid);
  truncateSync(join(folder, "00000001.pack"), 100);
  archive.relay.log.length = 0;
  await archive.refuse(
    ["archive", "--store", damaged, "--to", archive.url],
    1,
    /00000001\.pack: the file is truncated/,
  );
  assert.deepEqual(sentPacks(archive.relay).sort(), [...packsOf(damaged).keys()].slice(1));
});

test("many rounds leave a short manifest, which a reader follows", async (t, archive) => {
  const store = tk.scratch();
  const texts = Array.from({ length: 20 }, (_, round) => tk.printed(`round ${round}\n`));
  for (const [round, text] of texts.entries()) {
    importItm(store, text);
    if (round % 6 && round < 19) continue;
    await archive.send(store);
    assert.ok(
      (await archive.raw(archive.url, "a")).equals(Buffer.concat(texts.slice(0, round + 1))),
    );
  }
  const [key] = await archive.keys(/manifest/);
  assert.ok(JSON.parse(await archive.get(key)).captures[0].catalogues.length <= 8);
  assert.deepEqual(await archive.events(archive.url, "a"), await archive.events(store, "a"));
});

test("with no archive, nothing of it is loaded, written or contacted", async (t, archive) => {
  const store = tk.scratch();
  const daemon = await tk.serve(t, ["--store", store, "--demo"]);
  await tk.until(async () => (await daemon.get("captures/demo")).bytes);
  assert.doesNotMatch(readFileSync(`/proc/${daemon.child.pid}/maps`, "utf8"), /libcurl/);
  assert.deepEqual(
    readdirSync(store).filter((name) => /archive|cache/.test(name)),
    [],
  );
  assert.deepEqual(archive.relay.log, []);
});

test("wrong usage is refused before anything is sent", async (t, archive) => {
  const { store } = storeOfPacks(10);
  const sending = ["archive", "--store", store, "--to", archive.url];
  for (const [args, status, cause] of [
    [sending.slice(0, 3), 2, /--to is missing/],
    ...["traces", "s3://", "s3://traces/../x", "s3://me:secret@traces"].map((url) => [
      [...sending.slice(0, 4), url],
      2,
      /no bucket's address/,
    ]),
    [[...sending, "--send", "some"], 2, /all, pinned or none/],
    [[...sending, "--send", "b=all"], 1, /capture 'b': not in the store/],
    [[...sending, "--upload-rate", "3"], 2, /at least 1/],
    [[...sending, "--appliance", "a/b"], 2, /no slash/],
    [["serve", "--store", store, "--send", "all"], 2, /add --archive/],
    [
      ["check-config", tk.file("a.ini", "[archive]\nto = b1/c\nsend = all\n")],
      1,
      /a\.ini:2: to: that is no bucket's/,
    ],
    [
      ["check-config", tk.file("a.ini", "[archive]\nto = s3://b1/c\nsend = most\n")],
      1,
      /a\.ini:3: send: /,
    ],
  ])
    assert.doesNotMatch((await archive.refuse(args, status, cause)).stderr, /secret/);
  assert.deepEqual(archive.relay.log, []);
  const daemon = await tk.serve(t, ["--store", store, "--archive", archive.url]);
  await tk.until(() => standingOf(daemon));
  await archive.refuse(sending, 1, /another tracekeep is archiving it/);
  assert.equal(await daemon.stop(), 0);
});

test("a damaged ledger keeps no daemon from recording, and deleting it mends that", async (t, archive) => {
  const [{ store }, tap] = [storeOfPacks(10, "old"), await tk.tap(t)];
  await archive.send(store);
  const ledger = join(
    store,
    readdirSync(store).find((name) => /^archive-\w+\.sqlite$/.test(name)),
  );
  writeFileSync(ledger, tk.noise(9000));
  const daemon = await serveTap(t, archive, store, tap);
  await tap.send(tk.printed("on\n"));
  await tk.until(async () => (await daemon.get("captures/a")).bytes === 6);
  await tk.until(async () =>
    /\.sqlite: .*delete that file/.test((await daemon.get("captures")).archive.problem),
  );
  rmSync(ledger);
  await tk.until(async () => (await archive.list()).fleet.appliances.length === 2);
});
