// The routes behind the source view: where text comes from, and coverage by the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { test } from "node:test";

import { addTo, withElf } from "../analysis/simulated.js";
import * as tk from "../support/program.js";
import { storeWith, trueRun } from "./run.js";

const MAIN = "tests/sim/firmware/main.c";
const query = (values) => String(new URLSearchParams(values)).replaceAll("+", "%20");
const textOf = (daemon, file, more) => daemon.get(`captures/a/source?${query({ file, ...more })}`);

const spelt = (path) => normalize(path.replaceAll("\\", "/"));

function folderWith(files) {
  const folder = tk.scratch("source");
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A store with an ELF file whose debug information names those paths. */
function storeNaming(paths) {
  const lines = paths.map(
    (path, i) => `.file ${i + 1} ${JSON.stringify(path)}\n.loc ${i + 1} 1\nnop\n`,
  );
  const elf = tk.scratch("named.elf");
  const assembly = tk.file("named.s", `.thumb\n.global _start\n_start:\n${lines.join("")}`);
  execFileSync("arm-none-eabi-gcc", [
    "-mcpu=cortex-m7",
    "-nostdlib",
    `-Wa,-gdwarf-4,--debug-prefix-map=${process.cwd()}=.`,
    assembly,
    "-o",
    elf,
  ]);
  return storeWith({ a: withElf("plain", elf) });
}

const serve = (t, store, ...folders) =>
  tk.serve(t, ["--store", store, ...folders.flatMap((folder) => ["--source-folder", folder])]);

test("a path of another machine finds the file with its longest tail", async (t) => {
  const paths = ["/home/ci/fw/app/main.c", "C:\\Work\\FW\\Drivers\\Uart.c", "../lib/util.c"];
  const first = folderWith({ "main.c": "shorter", "drivers/uart.c": "uart" });
  const second = folderWith({
    "app/main.c": "longer",
    "lib/util.c": "util",
    "secret.c": "unnamed",
  });
  const daemon = await serve(t, storeNaming(paths), first, second);
  const answers = await Promise.all(paths.map((path) => textOf(daemon, spelt(path))));
  assert.deepEqual(
    answers.map(({ origin, found, lines }) => [origin, found, ...lines]),
    [
      ["folder", "app/main.c", "longer"],
      ["folder", "drivers/uart.c", "uart"],
      ["folder", "lib/util.c", "util"],
    ],
  );
  const { files } = await daemon.get("captures/a/sources");
  assert.ok(answers.every(({ file }) => files.includes(file)));
  assert.deepEqual(await daemon.get("captures/a/sources?skip=1&rows=1"), {
    files: [files[1]],
    more: true,
  });
  for (const file of ["secret.c", join(second, "secret.c"), "app/../secret.c", "main.c"])
    assert.match((await textOf(daemon, file)).error, /names no such file/, file);
  assert.match((await daemon.get("captures/a/source")).error, /file: it is missing/);
});

test("nothing outside the folders is read, whatever the debug information names", async (t) => {
  const around = folderWith({
    "outside.c": "outside",
    "in2/beside.c": "outside",
    "in/real.c": "inside",
  });
  const folder = join(around, "in");
  symlinkSync("../outside.c", join(folder, "link.c"));
  symlinkSync("../in2/beside.c", join(folder, "sibling.c"));
  symlinkSync(around, join(folder, "up"));
  symlinkSync("loop.c", join(folder, "loop.c"));
  symlinkSync("real.c", join(folder, "alias.c"));
  execFileSync("mkfifo", [join(folder, "fifo.c")]);
  mkdirSync(join(folder, "folder.c"));
  const paths = [
    ...[join(around, "outside.c"), "../outside.c", "..\\outside.c", `${folder}/../outside.c`],
    ...["link.c", "sibling.c", "up/outside.c", "loop.c", "fifo.c", "folder.c"],
  ];
  const daemon = await serve(t, storeNaming([...paths, "alias.c"]), folder);
  for (const path of paths) {
    const { lines, problem } = await textOf(daemon, spelt(path));
    assert.deepEqual(lines, [], path);
    assert.match(problem, /in none of the source folders; upload it/);
  }
  assert.deepEqual((await textOf(daemon, "alias.c")).lines, ["inside"]);
});

test("a file gives the same lines however it was saved, or says what is wrong", async (t) => {
  const lines = ["\tint café; // é", "", "}"];
  const text = lines.join("\n");
  const same = {
    "plain.c": `${text}\n`,
    "unended.c": text,
    "crlf.c": `${lines.join("\r\n")}\r\n`,
    "cr.c": lines.join("\r"),
    "bom.c": `\ufeff${text}`,
    "latin.c": Buffer.from(text, "latin1"),
    "wide.c": Buffer.from(`\ufeff${text}`, "utf16le"),
    "wide-big.c": Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  };
  const odd = {
    "empty.c": "",
    "long.c": `x${"é".repeat(1e6)}\nend`,
    "binary.c": tk.noise(4096),
    "huge.c": "",
  };
  const folder = folderWith({ ...same, ...odd });
  truncateSync(join(folder, "huge.c"), 17 << 20);
  const daemon = await serve(t, storeNaming(Object.keys({ ...same, ...odd })), folder);
  for (const name of Object.keys(same))
    assert.deepEqual((await textOf(daemon, name)).lines, lines, name);
  const page = await textOf(daemon, "crlf.c", { skip: 2, rows: 5 });
  assert.deepEqual([page.lines, page.line_count], [["}"], 3]);
  assert.deepEqual((await textOf(daemon, "long.c")).lines, [`x${"é".repeat(499)}…`, "end"]);
  assert.equal((await textOf(daemon, "empty.c")).problem, undefined);
  assert.match((await textOf(daemon, "binary.c")).problem, /binary file; give/);
  assert.match((await textOf(daemon, "huge.c")).problem, /over 16 MiB; check/);
  tk.assertWithinCap(daemon);
});

test("an upload comes before the folders, outlasts the daemon, and goes with its capture", async (t) => {
  const store = storeWith({ a: withElf("plain") });
  const path = `captures/a/source?file=${MAIN}`;
  const first = await serve(t, store);
  assert.match((await first.get(path)).problem, /upload it, or name its folder/);
  assert.equal((await first.send("POST", path, "uploaded\r\n")).status, 200);
  assert.equal((await first.send("POST", path, tk.noise(999))).status, 400);
  assert.equal((await first.send("POST", path, "x".repeat(17 << 20))).status, 400);
  assert.equal((await first.send("POST", "captures/a/source?file=../x.c", "x")).status, 404);
  await first.stop();
  tk.succeed(["verify", "--store", store]);
  tk.succeed(["reindex", "--store", store]);
  const daemon = await serve(t, store, folderWith({ "main.c": "in the folder" }));
  assert.deepEqual((await daemon.get(path)).lines, ["uploaded"]);
  await daemon.send("DELETE", path);
  assert.deepEqual((await daemon.get(path)).lines, ["in the folder"]);
  await daemon.send("POST", path, "again");
  assert.equal((await daemon.send("DELETE", "captures/a")).status, 200);
  assert.equal(String(execFileSync("find", [store, "-name", "source-*"])), "");
});

test("the configuration names folders from its own directory, and a wrong one is refused", async (t) => {
  const store = storeWith({ a: withElf("plain") });
  const settings = (folder) =>
    `[store]\npath = ${store}\n[web]\nlisten = 127.0.0.1:0\nsource-folder = lib\nSource_Folder = ${folder}\n`;
  const folder = folderWith({
    "good.ini": settings("fw"),
    "bad.ini": settings("absent"),
    "lib/a.c": "",
    "fw/main.c": "found",
  });
  const daemon = await tk.serve(t, ["--config", join(folder, "good.ini")]);
  assert.deepEqual((await textOf(daemon, MAIN)).lines, ["found"]);
  tk.refuse(["check-config", join(folder, "bad.ini")], 1, /bad.ini:6: .*absent: not a folder/);
  tk.refuse(
    [
      "serve",
      "--store",
      store,
      "--listen",
      "127.0.0.1:0",
      "--source-folder",
      join(folder, "bad.ini"),
    ],
    2,
    /not a folder/,
  );
});

test("the demo has the text of each file that has code, and it is that of its build", async (t) => {
  const daemon = await tk.serve(t, ["--store", tk.scratch(), "--demo"]);
  const { files } = await tk.until(async () => {
    const page = await daemon.get("captures/demo/coverage/page");
    return page.files?.length && page;
  });
  assert.ok(files.length > 5);
  for (const { file } of files) {
    const { lines } = await daemon.get(`captures/demo/source?file=${file}`);
    assert.equal(`${lines.join("\n")}\n`, readFileSync(tk.source(file), "utf8"));
    for (const each of (await daemon.get(`captures/demo/coverage/page?file=${file}`)).functions)
      assert.ok(lines[each.line - 1].includes(each.function), `${file}:${each.line}`);
  }
});

test("pages of coverage join, and a line's addresses ran as often as the line", async (t) => {
  const daemon = await serve(t, storeWith({ a: withElf("demo") }));
  const page = (values) => daemon.get(`captures/a/coverage/page?${query(values)}`);
  const whole = await page({ file: MAIN });
  const parts = await Promise.all([0, 25, 50].map((skip) => page({ file: MAIN, skip, rows: 25 })));
  assert.deepEqual(
    parts.flatMap((part) => part.lines),
    whole.lines,
  );
  assert.deepEqual(
    parts.map((part) => part.more),
    [true, true, false],
  );
  assert.deepEqual((await page({})).files, (await daemon.get("captures/a/coverage")).files);

  const runs = new Map();
  for (const { address } of trueRun("demo")) addTo(runs, address);
  for (const { line, times, addresses, choices } of whole.lines) {
    assert.equal(
      addresses.reduce((sum, address) => sum + runs.get(address), 0),
      times,
      `line ${line}`,
    );
    for (const { address, taken, not_taken } of choices)
      assert.equal(taken + not_taken, runs.get(address) ?? 0);
  }

  assert.deepEqual((await page({ id: 2, from: 5000, to: 5000 })).images, []);
  const places = async (values) =>
    (await page(values)).functions.map((each) => each.file.split("/").at(-1));
  assert.deepEqual(await places({ match: "REPORT_stat" }), ["link.c", "main.c"]);
  assert.deepEqual(await places({ function: "main.c:report_status" }), ["main.c"]);
  assert.deepEqual(await places({ function: "report" }), []);
});
