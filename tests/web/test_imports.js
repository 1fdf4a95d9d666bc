// Uploads that become captures, corrections of their descriptions, and new names.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";

import * as w from "../recorder/perf_writer.js";
import * as tk from "../support/program.js";
import { clientOf } from "./client.js";

const GUARD = { "X-Tracekeep": "1" };
const TRACE = ["trace", "demo.tpiu", readFileSync(tk.DEMO_TRACE)];
const ELF = ["elf", "demo.elf", readFileSync(tk.DEMO_ELF)];

async function daemonOn(t, store = tk.scratch()) {
  const daemon = await tk.serve(t, ["--store", store]);
  t.after(async () => assert.equal(await daemon.closed, 0, daemon.stderr));
  const post = async (path, body) => {
    const answer = await fetch(`${daemon.url}api/v1/${path}`, {
      method: "POST",
      headers: GUARD,
      body,
    });
    return { status: answer.status, ...(await answer.json()) };
  };
  const upload = (path, ...parts) => {
    const form = new FormData();
    for (const [field, name, bytes] of parts) form.append(field, new Blob([bytes]), name);
    return post(path, form);
  };
  const leftovers = () => readdirSync(store).filter((name) => /upload|scratch/.test(name));
  const summary = (name) => tk.summary("--store", store, name);
  return Object.assign(daemon, { store, post, upload, leftovers, summary });
}

const folder = (path) =>
  readdirSync(path).map((name) => ["trace", `top/${name}`, readFileSync(`${path}/${name}`)]);

test("an upload decodes as the file does, and leaves nothing behind", async (t) => {
  const daemon = await daemonOn(t);
  const made = await daemon.upload("imports?name=a", TRACE, ELF);
  assert.deepEqual(
    [made.name, made.source, made.bytes],
    ["a", "upload:demo.tpiu", TRACE[2].length],
  );
  assert.ok(made.notices.includes("demo.tpiu: detected --framing tpiu"), made.notices);
  const { instructions } = tk.summary(tk.DEMO_TRACE, "--elf", tk.DEMO_ELF);
  assert.ok(instructions > 100000);
  assert.equal(daemon.summary("a").instructions, instructions);

  const bundle = tk.succeed(["export", "--store", daemon.store, "a", "--format", "bundle"], {
    encoding: "buffer",
  });
  await daemon.upload("imports?name=b", ["trace", "part.tracekeep", bundle]);
  assert.equal(daemon.summary("b").instructions, instructions);

  await daemon.upload("imports?name=c", TRACE);
  assert.equal(daemon.summary("c").instructions, 0);
  assert.equal((await daemon.upload("captures/c/firmware", ELF)).text, "demo.elf");
  assert.equal(daemon.summary("c").instructions, instructions);
  assert.deepEqual(daemon.leftovers(), []);
});

test("real snapshots, logic captures and perf.data are taken", tk.needsCorpus, async (t) => {
  const daemon = await daemonOn(t);
  for (const name of [
    "snapshots/TC2",
    "snapshots/juno_r1_1",
    "streams/stm32f105-swo.sr",
    "perf/perf_kernel.data",
  ]) {
    const path = tk.corpus(name);
    const parts = name.startsWith("snap") ? folder(path) : [["trace", "file", readFileSync(path)]];
    assert.equal((await daemon.upload(`imports?name=${name}`, ...parts)).status, 200, name);
    assert.deepEqual(tk.events("--store", daemon.store, name), tk.events(path), name);
  }
  const { port } = await daemon.get("captures/streams%2Fstm32f105-swo.sr/target");
  assert.match(port.wiring, /^--swo \S+ --baud [78]\d{6}$/);
  assert.equal(port.framing, "tpiu");

  // A corrected unit keeps its registers, and its processor's memory.
  const units = [{ buffer: "ETB_0", trace: "0x10=etmv3" }];
  await daemon.post("captures/snapshots%2FTC2/target", JSON.stringify({ units }));
  const alone = tk.summary(tk.corpus("snapshots/TC2"), "--id", "0x10").instructions;
  assert.equal(daemon.summary("snapshots/TC2").instructions, alone);
});

test("a bad upload is refused by its own name, and makes no capture", async (t) => {
  const daemon = await daemonOn(t);
  await daemon.upload("imports?name=taken", TRACE);
  const outside = tk.scratch("written");
  for (const [query, parts, status, cause] of [
    ["name=taken", [TRACE], 409, /exists/],
    ["name=", [TRACE], 400, /capture name/],
    ["name=a", [ELF], 400, /no trace was sent/],
    ["name=a&framing=odd", [TRACE], 400, /unknown/],
    ["name=a", [["trace", "empty.bin", ""]], 400, /^empty\.bin: /],
    ["name=a", [["trace", "bad.sr", "PK\x03\x04 and no more"]], 400, /^bad\.sr: /],
    ["name=a", [TRACE, ["elf", "notes.txt", "hello"]], 400, /^notes\.txt: /],
    ["name=a", [TRACE, ["trace", "other", "x"]], 400, /^the upload: .*no snapshot\.ini/],
    ["name=a", [TRACE, TRACE], 400, /twice/],
    ["name=a", [["photo", "a", "x"]], 400, /trace or elf/],
    ["name=a", [["trace", outside, "x"]], 400, /not a name within/],
    ["name=a", [["trace", `../../../../../..${outside}`, "x"]], 400, /not a name within/],
    ["name=a", Array.from({ length: 4097 }, (_, n) => ["trace", `${n}`, "x"]), 400, /4096 files/],
  ]) {
    const answer = await daemon.upload(`imports?${query}`, ...parts);
    assert.equal(answer.status, status, answer.error);
    assert.match(answer.error, cause);
    assert.ok(!answer.error.includes(daemon.store), answer.error);
  }
  const client = clientOf(daemon.url);
  const form = { ...GUARD, "content-type": "multipart/form-data; boundary=edge" };
  const cut = '--edge\r\nContent-Disposition: form-data; name="trace"; filename="a"\r\n\r\nbytes';
  assert.match((await client.send("POST", "/api/v1/imports?name=a", form, cut)).text, /no sound/);
  const huge = client.begin("POST", "/api/v1/imports", { ...form, "content-length": 2 ** 34 + 1 });
  assert.match((await huge.answer).text, /16 GiB/);
  huge.destroy();

  const broken = client.begin("POST", "/api/v1/imports?name=a", { ...form, "content-length": 999 });
  broken.write(cut);
  await tk.until(() => daemon.leftovers().length);
  await assert.rejects(broken.destroy().answer);
  await tk.until(() => !daemon.leftovers().length);
  assert.deepEqual(
    tk.captures(daemon.store).map(({ name }) => name),
    ["taken"],
  );
  assert.ok(!existsSync(outside));
  tk.assertWithinCap(daemon);
});

test("what a crash left of an upload is deleted at the next start", async (t) => {
  const store = tk.scratch();
  mkdirSync(`${store}/.tracekeep-upload-abc123/trace`, { recursive: true });
  assert.deepEqual((await daemonOn(t, store)).leftovers(), []);
});

test("an uploaded snapshot reads nothing outside itself", tk.needsCorpus, async (t) => {
  const daemon = await daemonOn(t);
  const outside = tk.scratch("TC2");
  cpSync(tk.corpus("snapshots/TC2"), outside, { recursive: true });
  let count = 0;
  for (const prefix of [
    outside,
    `${"../".repeat(12)}${outside}`,
    `${"..\\".repeat(12)}${outside}`,
  ]) {
    const pointing = (file) =>
      folder(outside).map(([field, name, bytes]) => [
        field,
        name,
        name.endsWith(".ini") ? String(bytes).replaceAll(`=${file}`, `=${prefix}/${file}`) : bytes,
      ]);
    for (const file of ["cstrace.bin", "trace.ini"])
      assert.match(
        (await daemon.upload("imports?name=a", ...pointing(file))).error,
        /No such file/,
      );
    const made = await daemon.upload(`imports?name=${++count}`, ...pointing("kernel_dump.bin"));
    assert.match(made.notices[0], /kernel_dump\.bin: the snapshot names it, but it is missing/);
    assert.deepEqual((await daemon.get(`captures/${count}/target`)).images, []);
  }
});

test("an uploaded perf.data maps only the files that came with it", async (t) => {
  const daemon = await daemonOn(t);
  const elf = w.elfFile([{ offset: 0x1000, bytes: w.u32(0xd65f03c0) }], Buffer.alloc(20, 1));
  const path = tk.file("program", elf);
  const unit = {
    magic: w.ETMV4,
    cpu: 0,
    registers: [0, 0x10, 0x28000ea1, 0x4100f403, 0x1088, 0, 0],
  };
  const trace = Buffer.from(
    `${"00".repeat(11)}80010004${"850000400000000000b064000000"}f704`,
    "hex",
  );
  let count = 0;
  for (const mapped of [path, `/${"../".repeat(12)}${dirname(path)}/program`]) {
    const records = [w.metadata(1, [unit]), w.mmap2(mapped, 0x400000, 0x1000, 0x1000)];
    const data = w.perfFile([...records, w.aux(0, trace.length, w.RAW), w.auxtrace(0, trace)]);
    const imagesWith = async (...parts) => {
      await daemon.upload(`imports?name=${++count}`, ["trace", "perf.data", data], ...parts);
      return (await daemon.get(`captures/${count}/target`)).images;
    };
    tk.succeed([
      "import",
      "--store",
      daemon.store,
      "--name",
      `own${count}`,
      tk.file("perf.data", data),
    ]);
    assert.deepEqual((await daemon.get(`captures/own${count}/target`)).images, ["program"]);
    assert.deepEqual(await imagesWith(), []);
    assert.deepEqual(await imagesWith(["elf", "program", elf]), ["program"]);
  }
});

test("a description is shown and corrected, and a port is read again", async (t) => {
  const daemon = await daemonOn(t);
  await daemon.upload("imports?name=wrong&framing=none", TRACE, ELF);
  const { port } = await daemon.get("captures/wrong/target");
  assert.deepEqual(port, { framing: "none", kept_bytes: TRACE[2].length });
  assert.equal((await daemon.post("captures/wrong/reframe?name=a&framing=tpiu")).name, "a");
  const units = async () => (await daemon.get("captures/a/target")).units;
  const kinds = async () => (await units()).map((unit) => [unit.id, unit.protocol, unit.detected]);
  assert.deepEqual(await kinds(), [
    [1, "itm", true],
    [2, "etmv4", true],
  ]);

  const correct = (body) => daemon.post("captures/a/target", JSON.stringify(body));
  await correct({ core: "M33", cpu_hz: "72 MHz", units: [{ trace: "2=etmv4,trcconfigr=0x801" }] });
  const target = await daemon.get("captures/a/target");
  assert.deepEqual([target.core, target.cpu_hz, target.images], ["cortex-m33", 72e6, ["demo.elf"]]);
  assert.deepEqual(await kinds(), [
    [1, null, false],
    [2, "etmv4", false],
  ]);
  const given = (await units())[1].registers.filter((register) => register.given);
  assert.deepEqual(given, [{ name: "TRCCONFIGR", value: "0x801", given: true }]);
  for (const [body, cause] of [
    [{}, /empty/],
    [{ core: "z80" }, /not known/],
    [{ cpu_hz: "0" }, /out of range/],
    [{ elf: tk.DEMO_ELF }, /^body: /],
    [{ units: [{ trace: "1=itm" }, { trace: "1=stm" }] }, /twice/],
    [{ units: [{ trace: "2=etmv4,X=1" }] }, /no register/],
  ])
    assert.match((await correct(body)).error, cause);
  assert.match((await daemon.post("captures/a/target")).error, /^body: /);
});

test("the same ID in two buffers is corrected apart", async (t) => {
  const daemon = await daemonOn(t);
  const buffer = (name) => `[${name}]\nname=${name}\nfile=demo.tpiu\nformat=coresight\n`;
  await daemon.upload(
    "imports?name=a",
    TRACE,
    ["trace", "snapshot.ini", "[trace]\nmetadata=t.ini\n"],
    ["trace", "t.ini", `[trace_buffers]\nbuffers=x,y\n${buffer("x")}${buffer("y")}`],
  );
  const units = [
    { buffer: "x", trace: "1=itm" },
    { buffer: "y", trace: "1=stm" },
  ];
  await daemon.post("captures/a/target", JSON.stringify({ units }));
  const shown = (await daemon.get("captures/a/target")).units.filter(({ id }) => id === 1);
  assert.deepEqual(
    shown.map((unit) => `${unit.buffer} ${unit.protocol}`),
    ["x itm", "y stm"],
  );
});

test("a new name outlasts a rebuild of the index, and frees the old one", () => {
  const store = tk.scratch();
  const add = (name) => tk.succeed(["import", "--store", store, "--name", name, tk.DEMO_TRACE]);
  const rename = (from, to) => ["rename", "--store", store, from, "--name", to];
  add("a");
  const [{ uuid }] = tk.captures(store);
  tk.succeed(rename("a", "b"));
  add("b");
  tk.succeed(rename("b", "c"));
  add("a");
  tk.refuse(rename("c", "a"), 1, /exists/);
  tk.refuse(rename("c", ".."), 2, /not usable/);
  tk.refuse(rename("b", "d"), 1, /'b'/);
  const before = tk.captures(store);
  assert.deepEqual(
    before.map((each) => [each.name, each.uuid === uuid]),
    [
      ["a", false],
      ["c", true],
    ],
  );
  rmSync(`${store}/index.sqlite`);
  tk.succeed(["reindex", "--store", store]);
  assert.deepEqual(tk.captures(store), before);
  tk.succeed(["verify", "--store", store]);
});
