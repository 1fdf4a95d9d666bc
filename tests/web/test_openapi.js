// The daemon and web/openapi.json agree: on the routes, and on every answer of these tests.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { Validator } from "@seriousme/openapi-schema-validator";

import { withElf, capture as simulated } from "../analysis/simulated.js";
import { changes, encode, vcd } from "../capture/swo_files.js";
import * as tk from "../support/program.js";
import { bearer, token } from "./client.js";
import * as api from "./openapi.js";
import { storeWith, storeWithHole } from "./run.js";

const FORMATS = ["raw", "bundle", "perfetto", "folded", "csv", "lcov", "console"];
const MAIN = "tests/sim/firmware/main.c";
const ELF = readFileSync(tk.DEMO_ELF);

/** By operation: the parameters that it accepted, and one answer of each shape. */
const accepted = new Map(api.OPERATIONS.map((each) => [each, new Set()]));
const specimens = new Map();

function* objectsIn(value, path = "") {
  if (!value || typeof value !== "object") return;
  if (!Array.isArray(value)) yield [path, value];
  for (const [key, child] of Object.entries(value))
    yield* objectsIn(child, Array.isArray(value) ? path : `${path}.${key}`);
}

async function firstEvent(answer) {
  let text = "";
  for await (const part of answer.body.pipeThrough(new TextDecoderStream()))
    if ((text += part).includes("\n\n")) break;
  return text;
}

function typeOf(body) {
  if (body instanceof FormData) return "multipart/form-data";
  return typeof body === "string" ? "application/json" : "application/octet-stream";
}

/** ask("GET captures") checks the exchange, and gives the answer. Its status is 200 unless told. */
function clientOf(t, daemon) {
  t.after(async () => assert.equal(await daemon.closed, 0, daemon.stderr));
  return async (line, { statuses = [200], body, headers = { "X-Tracekeep": "1" } } = {}) => {
    const [method, path] = line.split(" ");
    const url = new URL(path, `${daemon.url}api/v1/`);
    const operation = api.operationOf(method, url);
    const stated = body && !(body instanceof FormData) && { "Content-Type": typeOf(body) };
    const answer = await fetch(url, { method, body, headers: { ...headers, ...stated } });
    const type = answer.headers.get("Content-Type").split(";")[0];
    const text = await (type === "text/event-stream" ? firstEvent(answer) : answer.text());
    assert.ok(statuses.includes(answer.status), `${line}: ${answer.status} ${text.slice(0, 300)}`);
    const { schema, value } = api.checkAnswer(operation, answer.status, type, text, line);
    if (!answer.ok) return value;
    api.checkAccepted(operation, url, typeOf(body), body);
    for (const key of ["", ...url.searchParams.keys()]) accepted.get(operation).add(key);
    if (operation.operationId !== "getDescription")
      for (const [place, object] of objectsIn(value))
        specimens.set(operation.operationId + place, { schema, value, object });
    return value;
  };
}

const serve = async (t, ...args) => clientOf(t, await tk.serve(t, ...args));

function form(...parts) {
  const body = new FormData();
  for (const [field, bytes, name] of parts) body.append(field, new Blob([bytes]), name ?? field);
  return { body };
}

/** Asks all that can be asked of any capture. Some of it does not apply, and is refused. */
async function tour(ask, name) {
  const get = (path) => ask(`GET captures/${name}/${path}`);
  const attempt = (path) => ask(`GET captures/${name}/${path}`, { statuses: [200, 400, 404] });
  const { streams } = await ask(`GET captures/${name}`);
  for (const path of ["index", "doctor", "target", "notes", "watches", "names", "sources"])
    await get(path);
  for (const path of [
    ...["profile?callers=1", "compare", "flame", "before", "coverage", "coverage/page?match="],
    ...["file", "line", "address", "missed"].map((by) => `coverage?by=${by}`),
    ...["gap=1", "fault=1&stack=1", "longest=2&stack=1", "text=e", "exception=any"]
      .concat("address=0..0xffffffff", "data-address=0..0xffffffff")
      .map((query) => `search?${query}`),
    ...["durations?exception=SysTick", "watches/SysTick/past"],
    ...["check?interrupt=SysTick&lasts-at-most=1cycles", "check?never-reaches=0x10"],
  ])
    await attempt(path);
  for (const { id, buffer, begin, end } of streams) {
    const stream = new URLSearchParams({ id, buffer });
    for (const path of ["listing", "console", "stack"]) await attempt(`${path}?${stream}`);
    await attempt(`listing?${stream}&before=${end}`);
    await attempt(`step?${stream}&after=${begin}`);
    await attempt(`step?${stream}&before=${begin}`);
    await get(`timeline?${stream}&width=200`);
  }
}

test("the file is valid OpenAPI, and the daemon serves it", async (t) => {
  assert.deepEqual(await new Validator().validate(structuredClone(api.DESCRIPTION)), {
    valid: true,
  });
  for (const name of Object.keys(api.DESCRIPTION.components.schemas))
    api.validatorOf({ $ref: `#/components/schemas/${name}` });
  const names = api.OPERATIONS.map((each) => each.operationId);
  assert.equal(new Set(names).size, names.length);
  const ask = await serve(t, ["--store", tk.scratch()]);
  assert.deepEqual(await ask("GET openapi.json"), api.DESCRIPTION);
});

test("it has the daemon's routes and methods, and no others", async (t) => {
  const code = readdirSync(tk.source("web"))
    .filter((name) => name.endsWith(".c"))
    .map((name) => readFileSync(tk.source(`web/${name}`), "utf8"))
    .join("")
    .replaceAll("SESSION_PATH", '"/api/v1/session"');
  const rowsOf = (tables) =>
    [...code.matchAll(tables)].flatMap(([, rows]) => rows.match(/{(?!0})[^}]*}/g));
  const inCode = [
    ...rowsOf(/const Endpoint \w+\[\] = {([^;]*)};/g).map((row) => `/api/v1/${row.split('"')[3]}`),
    ...rowsOf(/const Route \w+\[\] = {([^;]*)};/g).map((row) => row.split('"')[1]),
  ];
  const paths = Object.keys(api.DESCRIPTION.paths);
  assert.deepEqual(new Set(paths.map((path) => path.replace(/{\w+}/g, "*"))), new Set(inCode));

  const daemon = await tk.serve(t, ["--store", tk.scratch()]);
  for (const path of paths) {
    const options = { method: "PATCH", headers: { "X-Tracekeep": "1" } };
    const answer = await fetch(new URL(path.replace(/{\w+}/g, "a"), daemon.url), options);
    const methods = api.OPERATIONS.filter((each) => each.path === path).flatMap(({ method }) =>
      method === "GET" ? [method, "HEAD"] : method,
    );
    assert.deepEqual(answer.headers.get("Allow").split(", ").sort(), methods.sort(), path);
  }
});

test("a page may ask only for its own files and for described operations", () => {
  const home = "http://127.0.0.1:1/";
  const stray = (method, path) => api.strayRequest(method, new URL(path, home).href, home);
  for (const path of ["?view=profile", "lib/api.js", "api/v1/captures/a%2Fb/flame?width=9"])
    assert.equal(stray("GET", path), undefined);
  assert.match(stray("GET", "api/v1/captures/a/flame?height=9"), /height is not described/);
  assert.match(stray("POST", "api/v1/captures"), /not described/);
  assert.match(stray("GET", "metrics"), /outside/);
  assert.match(stray("GET", "http://127.0.0.1:2/app.js"), /another site/);
});

test("the demo, while it is recorded", async (t) => {
  const ask = await serve(t, ["--store", tk.scratch()]);
  await ask("GET probes");
  await ask("POST sources/demo/start");
  await tk.until(async () => (await ask("GET captures")).captures[0]?.streams.length > 1);
  await ask("POST captures/demo/watches/pwm_handler");
  await tk.until(async () => (await ask("GET captures/demo/watches")).watches[0].durations);
  for (const path of ["live", "indexes", "/healthz", "/metrics", "sources/demo/doctor?seconds=1"])
    await ask(`GET ${path}`);
  assert.equal((await ask(`GET captures/demo/source?file=${MAIN}&skip=1&rows=9`)).origin, "demo");
  await ask("DELETE captures/demo", { statuses: [409] });
  await ask("POST captures/demo/rename?name=b", { statuses: [409] });
  await ask("POST sources/demo/stop");
  await tour(ask, "demo");
  await ask("DELETE captures/demo/watches/pwm_handler");
  await ask("POST captures/demo/rename?name=b");
  await ask("DELETE captures/b");
});

test("a recording with triggers, a broken rule, pins and a gap", async (t) => {
  const tap = await tk.tap(t);
  const settings = `[store]\npath = ${tk.scratch()}\n[web]\nlisten = 127.0.0.1:0
[source a]\nsource = ${tap.spec}\nelf = ${tk.DEMO_ELF}\ntrace = 1=itm\ntrace = 2=etmv4
timestamp-hz = 31.25M\nwatch-function = SysTick\nmax-size = 1G\nfollow-elf = yes
[trigger faults]\non = fault\n[rule quick]\ninterrupt = IRQ8\nlasts-at-most = 20us\n`;
  const ask = await serve(t, ["--config", tk.file("a.ini", settings)]);
  await tap.send(readFileSync(tk.DEMO_TRACE));
  tap.sockets[0].end();
  await tk.until(() => tap.sockets.length > 1);
  await tap.send(readFileSync(tk.DEMO_TRACE));
  await tk.until(async () => {
    const { notes } = await ask("GET captures/a/notes");
    return notes.some((note) => note.violation) && notes.some((note) => note.cause === "fault");
  });
  assert.equal((await ask("GET captures")).captures[0].gaps, 1);
  await ask("POST captures/a/rebuilt");
  const { id } = await ask("POST captures/a/pins?time=now&before=1s&after=1s&text=stall");
  await ask(`DELETE captures/a/notes/${id}/pin`);
  await ask(`DELETE captures/a/notes/${id}`);
  await ask(`DELETE captures/a/notes/${id}`, { statuses: [404] });
  await tour(ask, "a");
});

test("every parameter of the questions", async (t) => {
  const timed = [
    tk.DEMO_TRACE,
    ...tk.DEMO_TARGET,
    "--timestamp-hz",
    "31.25M",
    "--cpu-hz",
    "31.25M",
  ];
  const ask = await serve(t, ["--store", storeWith({ a: timed })]);
  const get = (path) => ask(`GET captures/a/${path}`);
  await ask("POST captures/a/bookmarks?time=10ms");
  await ask("POST captures/a/bookmarks?id=2&buffer=&offset=900.1&text=here");
  const { id } = await ask("POST captures/a/pins?id=2&offset=900");
  for (const range of ["id=2&buffer=&from=0&to=90000", "since=1ms&until=20ms", `note=${id}`]) {
    for (const path of [
      ...["profile?", "flame?width=50&", "durations?function=regulate&", "stack?", "before?"],
      ...["search?function=regulate&", "coverage?", "coverage/page?", "watches/IRQ8/past?"],
      ...["check?never-reaches=0x10&", "export?format=folded&"],
      `compare?${range.replace(/\w+=/g, "compare-$&")}&`,
    ])
      await get(path + range);
    await ask(`POST captures/a/pins?${range}`);
    await ask(`POST captures/a/firmware?name=a.elf&${range}`, { body: ELF });
  }
  await get("sources?skip=1&rows=2");
  const [{ address }] = (await get("profile?function=flow_per_turn&task=monitor&top=1")).functions;
  const filter = "context-id=0x1&vmid=0&el=0&security=secure";
  for (const path of [
    ...FORMATS.map((format) => `export?format=${format}&port=0&id=${format === "console" ? 1 : 2}`),
    ...[`listing?id=2&from=900&rows=5&${filter}`, `step?id=2&after=900&by=over&${filter}`],
    ...["console?id=1&from=0&rows=5&port=0", "console?id=1&before=9000", "names?text=pump"],
    ...["timeline?id=2&since=1000000&until=1100000", "stack?at=900", "before?at=900"],
    ...["before?calls=3&lines=2", "compare?compare=a&function=regulate&task=monitor&callers=1"],
    ...["search?function=regulate&after=900&count=2", "search?function=regulate&before=9000"],
    ...[
      "search?data-value=1&backwards=1",
      "search?exception=IRQ8&latest=2",
      "coverage?line=main.c:55",
    ],
    ...[`coverage?address=${address}`, `coverage/page?file=${MAIN}&skip=1&rows=99`],
    ...["coverage/page?function=regulate", "check?interrupt=IRQ8&lasts-at-most=20us"],
    "check?interrupt=SysTick&recurs-within=1us&first-within=1ms&per=core",
    "check?function=regulate&followed-by=pump_drive&within=1ms",
    "check?function=regulate&never-during=IRQ8",
    "check?function=scheduler_lock&alternates-with=scheduler_unlock",
  ])
    await get(path);
  const compared = await get("compare?top=2");
  assert.deepEqual([compared.functions.length, compared.more], [2, true]);

  assert.match((await get(`source?file=${MAIN}`)).problem, /upload it/);
  await ask(`POST captures/a/source?file=${MAIN}`, { body: Buffer.from("int a;\n") });
  assert.equal((await get(`source?file=${MAIN}`)).origin, "upload");
  await ask(`DELETE captures/a/source?file=${MAIN}`);
});

test("long lists of a profile are cut, and say so", async (t) => {
  const count = 1200;
  const [RET, TAKEN] = [0xd65f03c0, 0xf7];
  const callAhead = 0x94000000 + count + 1;
  const code = Uint32Array.from({ length: 2 * count + 1 }, (_, i) => (i < count ? callAhead : RET));
  const address = (word) => [word & 0x7f, (word >> 7) & 0x7f, 0x01, 0, 0, 0, 0, 0];
  const trace = [...Array(11).fill(0), 0x80, 0x01, 0x00, 0x85, ...address(0), 0x31];
  for (let i = 1; i <= count; i++) trace.push(TAKEN, TAKEN, 0x9d, ...address(i));
  const input = [
    ...[tk.file("a.bin", Buffer.from(trace)), "--image", `${tk.file("code.bin", code)}@0x10000`],
    ...["--core", "cortex-a53", "--framing", "none", "--trace", "2=etmv4"],
  ];
  const ask = await serve(t, ["--store", storeWith({ a: input })]);
  const profile = await ask("GET captures/a/profile?callers=1");
  assert.deepEqual([profile.functions.length, profile.function_count], [1000, count + 1]);
  const [caller, callee] = profile.functions;
  assert.deepEqual([caller.callees.length, caller.more, callee.more], [20, true, undefined]);
  assert.equal((await ask("GET captures/a/profile?top=2000")).functions.length, count + 1);
  const cut = await ask("GET captures/a/compare");
  assert.deepEqual([cut.functions.length, cut.more], [1000, true]);
  assert.equal((await ask("GET captures/a/compare?top=2000")).more, undefined);
});

test("imports, corrections, and captures that do not decode", async (t) => {
  const ask = await serve(t, ["--store", tk.scratch()]);
  const trace = ["trace", readFileSync(tk.DEMO_TRACE)];
  await ask("POST imports?name=a", form(trace, ["elf", ELF]));
  await ask("POST imports?name=a", { ...form(trace), statuses: [409] });
  await ask("POST imports?name=bare&framing=tpiu", form(trace));
  await tour(ask, "bare");
  await ask("POST captures/bare/firmware", form(["elf", ELF]));
  const units = [{ trace: "2=etmv4,TRCCONFIGR=0x801", buffer: "" }];
  const body = JSON.stringify({ core: "m7", cpu_hz: "168M", timestamp_hz: "1M", units });
  await ask("POST captures/bare/target", { body });
  await ask("GET captures/bare/target");
  await ask("POST captures/bare/target", { body: "{}", statuses: [400] });

  await ask("POST imports?name=noise", form(["trace", tk.noise(20000)]));
  await ask("POST captures/noise/reframe?name=again&framing=none");
  await tour(ask, "noise");
});

test("imports and new framings of pins", async (t) => {
  const ask = await serve(t, ["--store", tk.scratch()]);
  const bytes = tk.noise(2000);
  const serial = vcd(changes(encode(bytes, true), (at) => 500 * at));
  const channels = ["CLK", "D0", "D1", "CTL"];
  const edges = [...bytes].map(
    (byte, i) => `#${8 * i} ${byte & 1}D0 ${(byte >> 1) & 1}D1 0CTL\n#${8 * i + 4} ${i & 1}CLK\n`,
  );
  const wires = channels.map((name) => `$var wire 1 ${name} ${name} $end`).join("\n");
  for (const [name, file, wiring] of [
    ["a.vcd", serial, "swo=SWO&baud=1M&manchester=1"],
    ["b.vcd", vcd(edges.join(""), "10 ns", wires), "pins=CLK,D0,D1&ctl=CTL"],
    ["c.bin", bytes, "port=4"],
  ]) {
    await ask(`POST imports?name=${name}&framing=none&${wiring}`, form(["trace", file, name]));
    await ask(`GET captures/${name}/target`);
    await ask(`POST captures/${name}/reframe?name=new-${name}&framing=none&${wiring}`);
  }
});

test("SWO alone, data trace, two cores and overflows", async (t) => {
  const inputs = {
    swo: [tk.DEMO_TRACE, "--elf", tk.DEMO_ELF, "--trace", "1=itm"],
    data: [simulated("r5")],
    cores: [simulated("two_cores")],
    overflow: withElf("overflow"),
    timed: [...withElf("timed"), "--cpu-hz", "31.25M"],
  };
  const ask = await serve(t, ["--store", storeWith(inputs)]);
  for (const name of Object.keys(inputs)) await tour(ask, name);
});

test("a capture that retention has cut", async (t) => {
  const { store, inHole } = storeWithHole();
  const ask = await serve(t, ["--store", store]);
  assert.equal((await ask(`GET captures/a/listing?id=1&from=${inHole}`)).missing, "deleted");
  await tour(ask, "a");
});

test("real snapshots with several buffers, and a logic capture", tk.needsCorpus, async (t) => {
  const names = ["TC2", "juno_r1_1", "stm_only", "tme_simple"];
  const inputs = Object.fromEntries(names.map((name) => [name, [tk.corpus(`snapshots/${name}`)]]));
  inputs.logic = [tk.corpus("streams/stm32f105-swo.sr")];
  const ask = await serve(t, ["--store", storeWith(inputs)]);
  for (const name of Object.keys(inputs)) await tour(ask, name);
});

test("a probe that is plugged in", async (t) => {
  const probe = tk.withOrbtrace(tk.DEMO_TRACE, "--model", "ft232h", "--baud", "3000000");
  const ask = await serve(t, ["--store", tk.scratch()], probe);
  const [{ name }] = (await ask("GET probes")).probes;
  await ask(`POST sources/${name}/start?baud=3M`);
});

test("refusals: of a missing token, a missing name and a number past its limit", async (t) => {
  const store = storeWith({ a: [tk.DEMO_TRACE, ...tk.DEMO_TARGET] });
  const ask = await serve(t, ["--store", store, "--require-token"]);
  const [full, read] = ["full", "read"].map((role) => bearer(token(store, "--role", role)));
  for (const method of ["GET", "POST", "DELETE"]) await ask(`${method} session`, { headers: read });
  for (const { method, path, query, security } of api.OPERATIONS) {
    const line = (name) => `${method} ${path.replace(/{\w+}/g, name)}`;
    await ask(line("a"), { statuses: [security ? 200 : 401] });
    if (method !== "GET" && !path.endsWith("session"))
      await ask(line("a"), { headers: read, statuses: [403] });
    if (path.includes("{")) await ask(line("absent"), { headers: full, statuses: [404] });
    for (const { name, schema } of query.filter((each) => each.schema.maximum)) {
      const others = {
        id: 2,
        file: MAIN,
        format: "console",
        ...(path.endsWith("step") && { after: 0 }),
      };
      const search = new URLSearchParams(
        query
          .filter((each) => each.required || (each.name in others && each.name !== "id"))
          .map((each) => [each.name, others[each.name]]),
      );
      search.set(name, schema.maximum + 1);
      const { error } = await ask(`${line("a")}?${search}`, { headers: full, statuses: [400] });
      assert.ok(error.includes(String(schema.maximum + 1)), error);
    }
  }
});

test("the tests above used every operation and parameter", () => {
  const unused = [...accepted].flatMap(([{ operationId, query }, used]) =>
    ["", ...query.map(({ name }) => name)]
      .filter((name) => !used.has(name))
      .map((name) => `${operationId} ${name}`),
  );
  assert.deepEqual(unused, []);
});

test("no object of any answer could take a field that is not described", () => {
  assert.ok(specimens.size > api.OPERATIONS.length);
  for (const [place, { schema, value, object }] of specimens) {
    object.undescribed = 1;
    assert.equal(api.validatorOf(schema)(value), false, place);
    delete object.undescribed;
  }
});
