// An archive as a store: the same answers, few bytes fetched, and no trust in what it holds.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import * as tk from "../support/program.js";
import { RATES, sha256, storeOfPacks, storeOfRuns, test } from "./s3.js";

const COPIES = 40;
const TARGET = [
  "--elf",
  tk.DEMO_ELF,
  "--framing",
  "tpiu",
  "--trace",
  "1=itm",
  "--trace",
  "2=etmv4,TRCCONFIGR=0x801",
  ...RATES,
];

/** The demo's run, over and over, indexed. */
function longStore() {
  const store = tk.scratch();
  const trace = tk.file("demo", Buffer.concat(Array(COPIES).fill(readFileSync(tk.DEMO_TRACE))));
  tk.succeed(["import", "--store", store, "--name", "a", trace, ...TARGET]);
  tk.succeed(["index", "--store", store, "a"]);
  return store;
}

const fetched = ({ log }, pattern) =>
  log.filter(({ method, url }) => method === "GET" && pattern.test(url));

function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
}

test("every question has the answer that it has on the appliance", async (t, archive) => {
  const store = longStore();
  tk.succeed([
    "bookmark",
    "--store",
    store,
    "a",
    "--id",
    "2",
    "--offset",
    "5000",
    "--text",
    "here",
  ]);
  await archive.send(store);
  for (const [command, ...options] of [
    ["decode", "--format", "summary"],
    ["decode", "--id", "2", "--from", "9000000", "--to", "9000500"],
    ["profile", "--format", "json", "--callers"],
    ["profile", "--since", "1s", "--until", "2.5s"],
    ["search", "--text", "motor: stalled", "--count", "100"],
    ["search", "--text", "never said"],
    ["search", "--longest", "3"],
    ["before"],
    ["stack", "--id", "2", "--at", "7654321"],
    ["coverage", "--format", "json"],
    ["notes"],
    ["export", "--format", "raw", "--id", "1"],
    ["export", "--format", "folded", "--until", "50ms"],
    ["export", "--format", "bundle"],
  ]) {
    const [here, there] = await Promise.all(
      [store, archive.url].map((where) =>
        archive.succeed(command, "--store", where, "a", ...options),
      ),
    );
    assert.ok(here.bytes.length && there.bytes.equals(here.bytes), `${command} ${options}`);
  }
  const verdict = (await archive.succeed("verify", ...archive.store)).stdout;
  assert.equal(verdict, tk.succeed(["verify", "--store", store]));
});

test("a listing reads only manifests, a profile only summaries, and a place only its chunks", async (t, archive) => {
  const { store } = storeOfPacks(1.2e6, "noise");
  await archive.send(store);
  await archive.send(longStore());
  const { relay } = archive;
  relay.log.length = 0;
  assert.equal((await archive.list()).captures.length, 2);
  assert.deepEqual(
    relay.log.map(({ url }) => url.match(/list-type|manifest/)?.[0]),
    ["list-type", "manifest", "manifest"],
  );
  relay.log.length = 0;
  await archive.list();
  assert.deepEqual(
    relay.log.map(({ status }) => status),
    [200, 304, 304],
  );

  const place = [
    "decode",
    ...archive.store,
    "noise",
    "--id",
    "1",
    "--from",
    "3500000",
    "--to",
    "3500100",
  ];
  await archive.succeed(...place);
  const ranges = fetched(relay, /\.pack$/);
  assert.ok(ranges.length && ranges.every(({ status }) => status === 206));
  assert.ok(new Set(ranges.map(({ url }) => url)).size <= 4);
  relay.log.length = 0;
  await archive.succeed(...place);
  assert.deepEqual(fetched(relay, /pack|catalogue/), []);

  await archive.succeed("profile", ...archive.store, "a");
  assert.ok(fetched(relay, /\.summaries$/).length);
  const { bytes, of } = (await (await tk.serve(t, archive.store)).get("captures/a/profile"))
    .covered;
  assert.equal(bytes, of);
});

test("the summaries of what a daemon has sent and deleted serve both it and a desk", async (t, archive) => {
  const [store, tap, run] = [tk.scratch(), await tk.tap(t), readFileSync(tk.DEMO_TRACE)];
  const options = ["--max-size", "1.1M", "--commit-interval", "100ms", "--archive", archive.url];
  const daemon = await tk.serveSource(t, store, tap.spec, ...TARGET, ...options);
  const isIdle = async (bytes) => {
    const [capture] = (await daemon.get("captures")).captures;
    return (
      (await daemon.metric('source_bytes_total{capture="a"}')) === bytes &&
      capture?.archive?.waiting_bytes === 0 &&
      (await daemon.get("captures/a/index")).settled
    );
  };
  for (let copies = 10; copies <= COPIES; copies += 10) {
    await tap.send(Buffer.concat(Array(10).fill(run)));
    await tk.until(() => isIdle(copies * run.length));
  }
  assert.equal(await daemon.stop(), 0);
  await archive.send(store);
  assert.ok(tk.captures(store)[0].streams[1].begin > 4e6);

  const reference = longStore();
  const counts = async (where) => {
    const { functions } = await archive.json("profile", "--store", where, "a");
    return functions.map(({ name, calls, instructions }) => [name, calls, instructions]).sort();
  };
  for (const where of [store, archive.url]) {
    archive.relay.log.length = 0;
    assert.deepEqual(await counts(where), await counts(reference));
    assert.ok(fetched(archive.relay, /\.summaries$/).length, where);
    const { matches } = await archive.json(
      "search",
      "--store",
      where,
      "a",
      "--fault",
      "--count",
      "99",
    );
    assert.equal(matches.length, COPIES);
  }
  assert.equal((await archive.list()).fleet.events.filter(({ position }) => position).length, 20);
});

test("summaries that are made afresh go on from those in the archive", async (t, archive) => {
  const store = longStore();
  await archive.send(store);
  const whole = await archive.json("profile", "--store", store, "a");
  tk.succeed(["index", "--store", store, "a", "--delete"]);
  tk.succeed(["import", "--store", store, "--name", "a", tk.DEMO_TRACE]);
  tk.succeed(["index", "--store", store, "a"]);
  await archive.send(store);
  const later = await archive.json("profile", ...archive.store, "a");
  assert.deepEqual(later, await archive.json("profile", "--store", store, "a"));
  assert.ok(later.instructions > whole.instructions);
});

test("the cache keeps to its size", async (t, archive) => {
  const { store, bytes } = storeOfPacks(1.2e6);
  await archive.send(store);
  assert.ok((await archive.raw(archive.url, "a", "--cache-size", "4MiB")).equals(bytes));
  const blocks = filesIn(process.env.XDG_CACHE_HOME).filter((path) =>
    dirname(path).endsWith("/cache"),
  );
  const size = blocks.reduce((sum, path) => sum + statSync(path).size, 0);
  assert.ok(size > 2 ** 21 && size <= 2 ** 22, String(size));
});

test("a damaged or missing object is a gap, which verify names", async (t, archive) => {
  const { store } = storeOfRuns(6);
  await archive.send(store, "--upload-rate", "1G"); // so that its catalogues are in order
  const reasons = async () =>
    (
      await archive.succeed("search", ...archive.store, "a", "--gap", "--count", "1000")
    ).stdout.match(/damaged|not.archived/g) ?? [];
  const gapsOfBundle = async () => {
    const [bundle, copy] = [tk.scratch("bundle"), tk.scratch()];
    await archive.succeed(
      "export",
      ...archive.store,
      "a",
      "--format",
      "bundle",
      "--output",
      bundle,
    );
    tk.succeed(["import", "--store", copy, bundle]);
    return tk.captures(copy)[0].gaps - tk.captures(store)[0].gaps;
  };
  const packs = await archive.keys(/\.pack$/);
  const sound = await archive.get(packs[1]);
  for (const [spoil, cause] of [
    [() => archive.put(packs[1], Buffer.from(sound).fill(7, 5000, 5010)), /object is damaged/],
    [() => archive.put(packs[1], sound.subarray(0, 300000)), /object is damaged/],
    [() => archive.remove(packs[1]), /object is missing/],
  ]) {
    await spoil();
    archive.forgetCache();
    assert.deepEqual(new Set(await reasons()), new Set(["damaged"]));
    const { stdout, stderr } = await archive.refuse(["verify", ...archive.store], 1, cause);
    assert.ok(stdout.includes("problems: 1") && stderr.includes(packs[1]));
    assert.ok(await gapsOfBundle());
    await archive.put(packs[1], sound);
    assert.equal(await gapsOfBundle(), 0);
    assert.deepEqual(await reasons(), []);
  }

  await archive.editManifest(async ({ captures: [{ uuid, catalogues }] }, folder) => {
    for (const at of [0, 2, 5])
      await archive.remove(`${folder}/packs/${uuid}/${catalogues.at(at).sha256}.catalogue`);
  });
  archive.forgetCache();
  assert.deepEqual(await reasons(), Array(3).fill("damaged"));
  await archive.refuse(
    ["export", ...archive.store, "a", "--format", "raw"],
    1,
    /bytes cannot be read/,
  );
  await archive.refuse(["verify", ...archive.store], 1, /\.catalogue: the object is missing/);
});

test("a pack that was damaged before it was sent does not verify", async (t, archive) => {
  const { store } = storeOfPacks(3e5);
  const pack = join(store, "packs", tk.captures(store)[0].uuid, "00000001.pack");
  writeFileSync(pack, readFileSync(pack).fill(7, 5000, 5010));
  await archive.send(store);
  await archive.refuse(
    ["verify", ...archive.store],
    1,
    /00000001-\w+\.pack: the chunk at byte \d+ is damaged/,
  );
});

test("a link that fails is an error, and no gap", async (t, archive) => {
  await archive.send(storeOfPacks(3e5).store);
  const daemon = await tk.serve(t, archive.store);
  archive.relay.meddle = ({ url }, answer) => url.endsWith(".pack") && answer.destroy();
  const { stdout } = await archive.refuse(
    ["decode", ...archive.store, "a"],
    1,
    /cannot be reached/,
  );
  assert.doesNotMatch(stdout, /gap/);
  assert.equal((await daemon.send("GET", "captures/a/listing?id=1&from=0")).status, 502);
  archive.relay.meddle = (passage, _, incoming) => void delete incoming.headers.range;
  await archive.refuse(
    ["decode", ...archive.store, "a"],
    1,
    /other bytes than were asked for|HTTP 403/,
  );
});

test("an archive cannot be changed", async (t, archive) => {
  await archive.send(storeOfPacks(10).store);
  archive.relay.log.length = 0;
  for (const [command, ...rest] of [
    ["import", "--name", "b", tk.DEMO_TRACE],
    ["record", "--name", "b", "--source", `file:${tk.DEMO_TRACE}`],
    ["serve", "--demo", "--listen", "127.0.0.1:0"],
    ["archive", "--to", archive.url],
    ["delete", "a", "--all"],
    ["pin", "a"],
    ["index", "a"],
    ["reindex"],
  ])
    await archive.refuse([command, ...archive.store, ...rest], 2, /can only be read/);
  const config = tk.file(
    "desk.ini",
    `[store]\npath = ${archive.url}\n[web]\nlisten = 127.0.0.1:0\n`,
  );
  const daemon = await tk.serve(t, ["--config", config]);
  assert.equal((await daemon.get("session")).role, "read");
  for (const line of ["DELETE captures/a", "POST captures/a/bookmarks", "POST sources/demo/start"])
    assert.equal((await daemon.send(...line.split(" "))).status, 403);
  assert.equal(await daemon.metric("archive_up"), 1);
  assert.deepEqual(
    archive.relay.log.filter(({ method }) => method !== "GET"),
    [],
  );
  assert.ok(!existsSync("s3:"));
});

test("a damaged or newer manifest costs that appliance alone", async (t, archive) => {
  await archive.send(storeOfPacks(10, "a").store, "--appliance", "first");
  await archive.send(storeOfPacks(10, "b").store, "--appliance", "second");
  const [key] = await archive.keys(/manifest/);
  const sound = String(await archive.get(key));
  for (const [text, cause] of [
    [sound.slice(0, 100), /manifest\.json: it is damaged/],
    [sound.replace('"bytes":50', '"bytes":51'), /manifest\.json: it is damaged/],
    ['{"format":2}', /format 2.*install a newer/],
  ]) {
    await archive.put(key, text);
    archive.forgetCache();
    const { stdout, stderr } = await archive.succeed("list", ...archive.store);
    assert.match(stdout, /^NAME.*\nsecond\/b .*\n$/);
    assert.match(stderr, cause);
    await archive.refuse(["verify", ...archive.store], 1, cause);
  }
});

test("a manifest or catalogue cannot make the reader write outside its cache", async (t, archive) => {
  const { store } = storeOfPacks(1000);
  await archive.send(store);
  const outside = dirname(process.env.XDG_CACHE_HOME);
  const up = "../../../../escaped";
  await archive.editManifest(async (manifest, folder) => {
    const [sound] = manifest.captures;
    const record = { type: "chunk", at: [0, 0, 0], buffer: up, id: 1, offset: 0, size: 9 };
    const pack = { number: 1, size: 99, sha256: sha256(""), records: [[0, 99, record]] };
    const entries = [
      {
        pack,
        notes: {
          [up]: { id: up },
          1: 7,
          3: { type: "trigger", violation: { stack: { frames: [{}] } } },
          2: { target: `{"images":[{"hash":"${up}"}]}` },
        },
      },
      { pack: { ...pack, sha256: up } },
      { pack: { ...pack, number: -1 } },
      { pack: { ...pack, records: [[0, 99, { ...record, size: 2 ** 40 }]] } },
      { images: { [up]: 5 } },
      { summaries: { sha256: up, size: 1, names: [7, "!"], nodes: [null] } },
      {
        summaries: {
          sha256: sha256(""),
          size: 1,
          names: [7, "!"],
          nodes: [null, { fields: [[-1, 9]] }],
        },
      },
    ];
    manifest.appliance = up;
    manifest.captures = [
      { ...sound, uuid: up },
      { ...sound, folder: up },
      {
        ...sound,
        name: up,
        catalogues: [{ sha256: up }, null],
        streams: [null, { id: 1, buffer: up, begin: 0, end: 2 ** 52 }],
        events: [1],
        losses: [{ bytes: -1 }],
        first: [-(2 ** 62)],
        last: [0, 2 ** 62, 2 ** 62],
      },
      null,
    ];
    for (const [at, entry] of entries.entries()) {
      const uuid = sound.uuid.replace(/^\w{8}/, `0000000${at}`);
      const catalogue = execFileSync("zstd", ["-c", tk.file("entry", JSON.stringify(entry))]);
      await archive.put(`${folder}/packs/${uuid}/${sha256(catalogue)}.catalogue`, catalogue);
      manifest.captures.push({
        ...sound,
        uuid,
        name: `c${at}`,
        catalogues: [{ sha256: sha256(catalogue) }],
      });
    }
  });
  const { captures } = await archive.list();
  assert.equal(captures.length, 8);
  for (const { name } of captures)
    for (const command of ["decode", "profile", "notes"]) {
      const { status, stderr } = await archive.run([command, ...archive.store, name]);
      assert.ok(
        status <= 1 && status !== null && !/Sanitizer|runtime error|CRITICAL/.test(stderr),
        stderr,
      );
    }
  await archive.refuse(["verify", ...archive.store], 1, /not sound/);
  const [mirror] = readdirSync(join(outside, "cache/tracekeep"));
  for (const path of filesIn(outside))
    assert.ok(path.includes(`/tracekeep/${mirror}/`) && !path.includes("escaped"), path);
  assert.ok(![outside, dirname(outside)].some((folder) => existsSync(join(folder, "escaped"))));
});

test("a catalogue, manifest or listing past its limit is refused, under a cap", async (t, archive) => {
  const { wrapper } = tk.capped();
  await archive.send(storeOfPacks(10).store);
  const entry = execFileSync("zstd", ["-c", tk.file("entry", "{}".padEnd(2 ** 20))]);
  const catalogue = Buffer.concat(Array(257).fill(entry));
  await archive.editManifest(async ({ captures: [capture] }, folder) => {
    await archive.put(`${folder}/packs/${capture.uuid}/${sha256(catalogue)}.catalogue`, catalogue);
    capture.catalogues.push({ sha256: sha256(catalogue) });
  });
  await archive.refuse(["verify", ...archive.store], 1, /unpacks to over 256 MiB/, wrapper);

  archive.relay.meddle = ({ url }, answer) =>
    url.endsWith("manifest.json") && answer.end(Buffer.alloc(2 ** 25 + 1));
  await archive.refuse(
    ["verify", ...archive.store],
    1,
    /manifest\.json: the object is too long/,
    wrapper,
  );

  const page =
    "<IsTruncated>true</IsTruncated><NextContinuationToken>a</NextContinuationToken>" +
    "<CommonPrefixes><Prefix>run-a/</Prefix></CommonPrefixes>";
  archive.relay.meddle = (_, answer) => answer.end(`<ListBucketResult>${page}</ListBucketResult>`);
  await archive.refuse(["list", ...archive.store], 1, /over 100000 folders or objects/, wrapper);
});

// An archive of each released format must open in every later version. Never remake one.
test("format 1: two short recordings with an image, a note and summaries", async (t, archive) => {
  const folder = dirname(tk.scratch());
  execFileSync("tar", ["-xf", tk.source("tests/archive/format-1.tar.zst"), "-C", folder]);
  for (const path of filesIn(folder))
    await archive.put(path.slice(folder.length + 1), readFileSync(path));
  assert.match(
    (await archive.succeed("verify", ...archive.store)).stdout,
    /packs: 2, chunks: 2, images: 1, problems: 0/,
  );
  assert.ok(
    (await archive.raw(archive.url, "rig/board")).equals(tk.printed("first line\nsecond line\n")),
  );
  const [{ name, bytes, gaps }] = (await archive.list()).captures;
  assert.deepEqual([name, bytes, gaps], ["board", 46, 1]);
  assert.equal((await archive.json("notes", ...archive.store, "board")).notes[0].text, "here");
});
