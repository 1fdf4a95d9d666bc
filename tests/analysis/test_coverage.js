// Coverage is held to the simulator's list of what ran, and to what binutils say of the ELF file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import {
  captures,
  corpus,
  file,
  needsCorpus,
  refuse,
  run,
  scratch,
  serve,
  source,
  succeed,
  summary,
} from "../support/program.js";
import {
  addTo,
  binutil,
  capture,
  ELF,
  linesOf,
  parseCsv,
  renamed,
  truth,
  withElf,
} from "./simulated.js";

const M3_ELF = capture("m3.elf");
const coverage = (...args) => JSON.parse(succeed(["coverage", "--format", "json", ...args]));
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** By address: each instruction's text and end, how often it ran, and how often it fell through. */
function instructions(name, elf) {
  const code = new Map();
  const listing = binutil("objdump", ["-d", elf]);
  for (const [, at, bytes, text] of listing.matchAll(/^ *(\w+):\t(\w{4}(?: \w{4})?) +\t(\w.*)/gm)) {
    const address = parseInt(at, 16);
    code.set(address, { text, end: address + (bytes.length > 4 ? 4 : 2), times: 0, onward: 0 });
  }
  let last;
  for (const words of truth(name, "flow.txt")) {
    const address = parseInt(words.at(-1), 16);
    if (last?.end === address) last.onward++;
    last = words.length === 1 && words[0] !== "return" ? code.get(address) : undefined;
    if (last) last.times++;
  }
  return code;
}

const PLAIN = instructions("plain", ELF);

const isChoice = ({ text }) =>
  /^(cbn?z|(b|bl|bx|blx)(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)(\.\w)?)\t/.test(text) ||
  /^(pop|ldm\w\w|ldr)[a-z]{2}(\.w)?\t(pc,|.*pc\})/.test(text.replace("ldmia", "ldmIA"));

/** For "FILE:LINE", at every depth of inlining, whether any instruction of it ran. */
function linesReached(code) {
  const asked = [...code].filter(([, { text, times }]) => times || !text.startsWith("nop"));
  const input = asked.map(([address]) => address.toString(16)).join("\n");
  const reached = new Map();
  let times;
  for (const line of linesOf(binutil("addr2line", ["-ais", "-e", ELF], input))) {
    const place = line.split(" ")[0];
    if (line.startsWith("0x")) times = code.get(Number(line)).times;
    else if (/:[1-9]/.test(place)) reached.set(place, reached.get(place) || times > 0);
  }
  return reached;
}

function lineWith(name, text) {
  const lines = readFileSync(source(`tests/sim/firmware/${name}`), "utf8").split("\n");
  return `${name}:${lines.findIndex((line) => line.includes(text)) + 1}`;
}

/** Each record's kind, its file's base name and its fields. */
function parseLcov(text) {
  let name;
  return linesOf(text).map((line) => {
    const [kind, rest = ""] = line.split(/:(.*)/);
    if (kind === "SF") name = basename(rest);
    return { kind, name, fields: rest.split(",") };
  });
}

for (const [name, elf, code] of [
  ["plain", ELF, new Map(PLAIN)],
  ["m3", M3_ELF, instructions("m3", M3_ELF)],
]) {
  test(`${name}: every instruction and branch direction has its true count`, () => {
    const answer = coverage(...withElf(name, elf), "--by", "address");
    for (const block of answer.blocks) {
      let last;
      for (let address = Number(block.address); address < block.end; address = last.end) {
        last = code.get(address);
        assert.equal(block.times, last.times, last.text);
        assert.equal(last.end === Number(block.end) && "taken" in block, isChoice(last), last.text);
        code.delete(address);
      }
      if ("taken" in block)
        assert.deepEqual([block.not_taken, block.taken], [last.onward, last.times - last.onward]);
    }
    const left = [...code.values()].filter(({ text, times }) => times || !text.startsWith("nop"));
    assert.deepEqual(left, []);
    const [image] = answer.images;
    assert.equal(image.instructions, sum(answer.blocks.map((block) => block.instructions)));
    assert.ok(0 < image.branches_reached && image.branches_reached < image.branches);
    assert.equal(answer.certain, true);
  });
}

test("lcov has the true lines and calls, inlined ones too, and genhtml agrees", () => {
  const path = scratch("pump.info");
  succeed(["export", ...withElf("plain"), "--format", "lcov", "--output", path]);
  const records = parseLcov(readFileSync(path, "utf8"));
  const of = (kind) => records.filter((record) => record.kind === kind);
  assert.deepEqual(
    new Map(of("DA").map(({ name, fields }) => [`${name}:${fields[0]}`, fields[1] > 0])),
    linesReached(PLAIN),
  );

  const calls = new Map();
  for (const [, , kind, name] of truth("plain", "calls.txt"))
    if (kind === "call" || kind === "tail") addTo(calls, name);
  const counted = new Map();
  for (const { fields } of of("FNDA")) addTo(counted, fields[1], Number(fields[0]));
  for (const name of ["pwm_handler", "put_number", "report_status", "calibrate_current_sensor"])
    assert.equal(counted.get(name), calls.get(name), name);
  assert.equal(counted.get("mean_of_two_readings"), calls.get("measure_current"));

  const namesakes = of("FNDA").filter(({ fields }) => fields[1] === "report_status");
  assert.deepEqual(
    namesakes.map(({ name }) => name),
    ["link.c", "main.c"],
  );

  const html = scratch("html");
  const said = execFileSync("genhtml", ["--branch-coverage", "-o", html, path], {
    cwd: source(""),
    encoding: "utf8",
  });
  const [image] = coverage(...withElf("plain")).images;
  for (const measure of ["lines", "branches"])
    assert.ok(
      said.includes(`(${image[`${measure}_reached`]} of ${image[measure]} ${measure})`),
      said,
    );
  const total = (kind) => sum(of(kind).map(({ fields }) => Number(fields[0])));
  assert.ok(said.includes(`(${total("FNH")} of ${total("FNF")} functions)`), said);
});

test("one line is answered for, and gaps make only a never uncertain", () => {
  const never = lineWith("main.c", "flash is damaged");
  const ask = (name, line) => succeed(["coverage", ...withElf(name), "--line", line]);
  assert.match(ask("plain", never), /^main.c:\d+ was never reached\n[^]*0 {2}tests.*\n$/);
  assert.match(ask("overflow", never), /never seen to be[^]*uncertain: the trace has \d+ gaps/);
  const missed = succeed(["coverage", ...withElf("plain"), "--by", "missed"]);
  assert.match(missed, new RegExp(`/${never}: in \\w+: never reached`));
  assert.match(missed, /the branch at 0x\w+ was (never|always) taken/);

  assert.match(
    succeed(["coverage", ...withElf("plain"), "--by", "file"]),
    /^ +functions +lines.*\n[^]* 2\/2 100% +2\/2 100% +- +8\/8 100% +\S+jump.c$/m,
  );

  const slow = lineWith("motor.c", "calibrate_current_sensor();");
  assert.equal(coverage(...withElf("plain"), "--line", slow).places[0].times, 2);
  for (const spelling of [
    `/home/me/pump/tests/sim/firmware/${slow}`,
    `firmware\\${slow.toUpperCase()}`,
  ])
    assert.match(ask("plain", spelling), / was reached\n/);
  const often = coverage(...withElf("overflow"), "--line", lineWith("motor.c", "pump_drive("));
  assert.deepEqual([often.reached, often.certain], [true, true]);
  assert.match(run(["export", ...withElf("overflow"), "--format", "lcov"]).stderr, /may have run/);
});

test("ranges, files and captures add up, and different firmware stays apart", () => {
  const runs = (...args) =>
    sum(coverage(...args, "--by", "address").blocks.map((each) => each.times * each.instructions));
  const whole = runs(...withElf("plain"));
  const part = (...range) => runs(...withElf("plain"), "--id", "2", ...range);
  assert.equal(part("--to", "20000") + part("--from", "20000"), whole);
  assert.equal(runs(capture("demo"), ...withElf("plain")), 2 * whole);

  const store = scratch();
  succeed(["import", "--store", store, "--name", "a", ...withElf("plain")]);
  succeed(["import", "--store", store, "--name", "b", ...withElf("m3", M3_ELF)]);
  const alone = coverage(...withElf("plain"));
  assert.deepEqual(coverage("--store", store, "a", "b").images, [
    ...alone.images,
    ...coverage(...withElf("m3", M3_ELF)).images,
  ]);
});

test("the route answers as the command does, with the index and without", async (t) => {
  const store = scratch();
  succeed(["import", "--store", store, "--name", "a", ...withElf("plain")]);
  const questions = [
    {},
    ...["file", "line", "address", "missed"].map((by) => ({ by })),
    { by: "address", id: "2", from: "20000", to: "280000" },
    { line: lineWith("main.c", "flash is damaged") },
    { address: `${[...PLAIN.keys()][0]}` },
  ];
  const options = (question) => Object.entries(question).map(([key, value]) => `--${key}=${value}`);
  const expected = questions.map((question) => coverage(...withElf("plain"), ...options(question)));
  const stored = () => questions.map((each) => coverage("--store", store, "a", ...options(each)));
  assert.deepEqual(stored(), expected);
  succeed(["index", "--store", store, "a"]);
  assert.deepEqual(stored(), expected);

  const daemon = await serve(t, ["--store", store]);
  for (const [at, question] of questions.entries())
    assert.deepEqual(
      await daemon.get(`captures/a/coverage?${new URLSearchParams(question)}`),
      expected[at],
    );
  for (const [path, status] of [
    ["a/coverage?line=main.c", 400],
    ["a/coverage?by=colour", 400],
    ["a/coverage?id=1", 400],
    ["a/coverage?line=none.c:1", 404],
    ["b/coverage", 404],
  ])
    assert.equal((await daemon.send("GET", `captures/${path}`)).status, status, path);
});

test("trace that is missing from the start makes a never uncertain", () => {
  const [store, bundle] = [scratch(), scratch("late.tracekeep")];
  const never = ["--line", lineWith("main.c", "flash is damaged")];
  succeed(["import", "--store", store, "--name", "a", ...withElf("plain")]);
  const late = ["--store", store, "a", "--id", "2", "--from", "100000"];
  assert.equal(coverage(...late, ...never).certain, true);
  succeed(["export", ...late, "--format", "bundle", "--output", bundle]);
  succeed(["import", "--store", store, "--name", "b", bundle]);
  const { begin } = captures(store)
    .find(({ name }) => name === "b")
    .streams.find(({ id }) => id === 2);
  const answer = coverage("--store", store, "b", ...never);
  assert.deepEqual([answer.reached, answer.certain, answer.missing_bytes], [false, false, begin]);
  assert.equal(answer.doubt, `the trace has ${begin} bytes missing from its start`);
});

/** An ELF file with one function at 0x100, whose instructions are lines 1, 2 and so on of a.c. */
function assembled(mode, lines) {
  const body = lines.map((line, at) => `.loc 1 ${at + 1}\n${line}`).join("\n");
  const text = `.syntax unified\n.${mode}\n.file 1 "a.c"\n.type f,%function\nf:\n${body}\n.size f,.-f\n`;
  const elf = scratch("a.elf");
  binutil("gcc", [
    "-mcpu=cortex-r52",
    "-nostdlib",
    "-Wl,-Ttext=0x100,-e0x100",
    "-o",
    elf,
    file("a.s", text),
  ]);
  return elf;
}

/** An ETMv4 trace that starts at 0x100, with an atom for each E or N. */
function traceOf(mode, atoms) {
  const [sync, info, traceOn] = [[...Array(11).fill(0), 0x80], [0x01, 0x00], [0x04]];
  const addressAndContext = mode === "thumb" ? [0x83, 0, 1, 0, 0, 0] : [0x82, 0x40, 0, 0, 0, 0];
  const packets = [
    sync,
    info,
    traceOn,
    addressAndContext,
    [...atoms].map((atom) => (atom === "E" ? 0xf7 : 0xf6)),
  ];
  return [
    file("a.bin", Buffer.from(packets.flat())),
    "--framing",
    "none",
    "--trace",
    "2=etmv4",
    "--core",
    "cortex-a53",
  ];
}

test("a line that ran only under a condition is not certain to have been reached", () => {
  for (const mode of ["thumb", "arm"]) {
    const lines = ["cmp r0,#1", "it eq; moveq r1,#2", "bne f", "it eq; bleq f", "it ne; bxne lr"];
    const input = [...traceOf(mode, "NNE"), "--elf", assembled(mode, lines)];
    assert.deepEqual(
      lines
        .map((_, at) => coverage(...input, "--line", `a.c:${at + 1}`))
        .map(({ reached, certain, places }) => [reached, certain, !places[0].conditional]),
      [true, false, true, false, true].map((sure) => [true, sure, sure]),
    );
    assert.match(
      succeed(["coverage", ...input, "--line", "a.c:2"]),
      /; conditional\nThat is uncertain: only conditional/,
    );
  }
});

test("a trace with no instruction, and a table past the limit, are refused", () => {
  const elf = assembled("arm", Array(100001).fill("bne f"));
  refuse(["coverage", ...traceOf("arm", ""), "--elf", elf], 1, /no instruction of the range/);
  const input = ["coverage", ...traceOf("arm", "NE"), "--elf", elf, "--by", "line"];
  refuse(input, 2, /over 100000 rows.*--format csv/);
  assert.equal(linesOf(succeed([...input, "--format", "csv"])).length, 1 + 100001);
});

test("real captures count every instruction that is decoded", needsCorpus, () => {
  for (const name of ["TC2", "bugfix-exact-match"]) {
    const input = corpus(`snapshots/${name}`);
    const { blocks, gaps } = coverage(input);
    const decoded = summary(input);
    assert.deepEqual(
      [sum(blocks.map((each) => each.times * each.instructions)), gaps],
      [decoded.instructions, decoded.gaps],
    );
  }
});

test("with no ELF file it goes by address", () => {
  const code = [...PLAIN];
  const ran = code.filter(([, { times }]) => times);
  const answer = coverage(capture("plain"));
  assert.equal(sum(answer.blocks.map((block) => block.instructions)), ran.length);
  assert.match(succeed(["coverage", capture("plain")]), /has no symbols[^]*0x\w+-0x\w+; taken/);
  const reached = ([address]) => coverage(capture("plain"), "--address", `${address}`).reached;
  assert.equal(reached(ran.at(-1)), true);
  assert.equal(reached(code.find(([, { times }]) => !times)), false);
  refuse(["export", capture("plain"), "--format", "lcov"], 1, /no image has source lines/);
  for (const by of ["file", "function", "line"])
    refuse(["coverage", capture("plain"), "--by", by], 1, /no image has .*use --by address/);
  assert.match(
    succeed(["coverage", capture("plain"), "--by", "missed"]),
    /^0x\w+: the branch was never taken$/m,
  );
});

test("a function's name stays text", () => {
  const input = withElf("plain", renamed("pump_drive", '=A1,"\x1b[2J'));
  const rows = parseCsv(succeed(["coverage", ...input, "--format", "csv"]));
  assert.ok(rows.find((row) => row.function === `'=A1," [2J`).calls > 0);
  assert.equal(rows.filter((row) => row.function === "report_status").length, 2);
  assert.ok(succeed(["coverage", ...input]).includes('=A1,"?[2J'));
});

test("a wrong question says what is right", () => {
  const ask = (args, status, cause) =>
    refuse(["coverage", ...withElf("plain"), ...args], status, cause);
  ask(["--line", "main.c"], 2, /like motor.c:42/);
  ask(["--line", "main.c:1"], 1, /has no code; try line \d+$/);
  ask(["--line", "moter.c:1"], 1, /try \S+\/motor.c$/);
  ask(["--address", "0x90000000"], 1, /no image holds it/);
  ask(["--by", "colour"], 2, /use file, function/);
  ask(["--by", "line", "--line", "main.c:1"], 2, /one at a time/);
  ask(["--id", "1"], 2, /no instruction trace/);
  const bare = file("trace.tpiu", readFileSync(`${capture("plain")}/trace.tpiu`));
  refuse(["coverage", bare, "--trace", "2=etmv4"], 2, /give it with --elf/);
});

test("--at-least gates on the exact share, and writes the report either way", () => {
  const input = withElf("plain");
  const [image] = coverage(...input).images;
  const exact = (100 * image.lines_reached) / image.lines;
  const gated = (floor, given = input) => ["coverage", ...given, "--at-least", floor];
  succeed(gated(`Lines = ${Math.floor(100 * exact) / 100}%, branches=1`));
  const report = scratch("report.info");
  refuse(
    [
      ...gated(`lines=${(exact + 0.01).toFixed(3)},branches=100`),
      "--format=lcov",
      `--output=${report}`,
    ],
    1,
    RegExp(`${image.lines_reached} of ${image.lines} lines, .* of ${image.branches} branches`),
  );
  assert.match(readFileSync(report, "utf8"), /^SF:/m);
  for (const floor of ["", "90", "line=90", "lines=101", "lines=9,5", "lines=1,lines=2"])
    refuse(gated(floor), 2, /as in lines=90/);
  refuse(gated("lines=0", [capture("plain"), "--elf", M3_ELF]), 1, /proves no coverage/);
  const stripped = scratch("stripped.elf");
  binutil("objcopy", ["--strip-debug", ELF, stripped]);
  refuse(gated("lines=0", [capture("plain"), "--elf", stripped]), 1, /a build with -g/);
});
