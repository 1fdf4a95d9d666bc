// Rules, held to what the simulated firmware really did.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";
import * as truth from "./truth.js";

const { callsOf, durationsOf, NS_PER_CYCLE, RATES } = truth;
const input = (name, ...rest) => [truth.capture(name), "--elf", truth.ELF, ...rest];
const EXACT = input("exact", ...RATES);

const section = (rule, name) =>
  `[rule ${name}]\n` +
  Object.entries(rule)
    .map(([key, value]) => `${key} = ${value}\n`)
    .join("");
const rulesFile = (rules) => tk.file("rules.ini", rules.map(section).join(""));

/** The report of each rule. The exit status must agree with them. */
function check(target, ...rules) {
  const result = tk.run(["check", ...target, "--config", rulesFile(rules), "--format", "json"]);
  assert.ok(result.stdout, result.stderr);
  const reports = JSON.parse(result.stdout).rules;
  assert.equal(result.status, reports.every((each) => each.verdict === "pass") ? 0 : 1);
  return reports;
}

const lasts = (name, cycles) => ({ function: name, "lasts-at-most": `${cycles} cycles` });
const sorted = (numbers) => [...numbers].sort((a, b) => a - b);
const steps = (numbers) => numbers.slice(1).map((number, at) => number - numbers[at]);
const stackOf = (violation) =>
  violation.stack.frames
    .filter((frame) => frame.function && !frame.inlined)
    .map((frame) => frame.function.replace(/.*:/, ""));

/** Limits that no time breaks, that only the longest does, and that many do. */
const limitsFor = (times) => [0, 1].map((less) => Math.max(...times) - less).concat(median(times));
const median = (times) => sorted(times)[times.length >> 1];

function assertTimed(report, times, limit) {
  const late = times.filter((time) => time > limit);
  assert.equal(report.verdict, late.length ? "fail" : "pass", JSON.stringify(report.doubts));
  assert.equal(report.violation_count, late.length, report.rule);
  if (late.length === report.violations.length)
    assert.deepEqual(
      sorted(report.violations.map((each) => each.duration / NS_PER_CYCLE)),
      sorted(late),
    );
}

/** Each case has the times that count, and makes a rule from a limit. */
function checkTimed(target, ...cases) {
  const trials = cases.flatMap(([times, rule]) =>
    limitsFor(times).map((limit) => ({ times, limit, rule: rule(limit) })),
  );
  check(target, ...trials.map((trial) => trial.rule)).forEach((report, at) =>
    assertTimed(report, trials[at].times, trials[at].limit),
  );
}

// Called by an interrupt; interrupted; recursive; put aside for other tasks; left by longjmp.
const TIMED = ["measure_current", "regulate", "put_number", "self_test_step", "run_command"];
const WHOLE = TIMED.filter((name) => durationsOf(name).length === callsOf(name).length);

test("a call that lasts too long is found, to the cycle", () => {
  assert.ok(WHOLE.length >= 4);
  checkTimed(EXACT, ...WHOLE.map((name) => [durationsOf(name), (limit) => lasts(name, limit)]));
});

test("a violation has the position and the stack at which the time ran out", () => {
  const slow = callsOf("calibrate_current_sensor");
  const limit = median(durationsOf("measure_current")) * 3;
  const [{ violations }] = check(EXACT, lasts("measure_current", limit));
  assert.equal(violations.length, slow.length);
  violations.forEach((violation, at) => {
    assert.deepEqual(stackOf(violation).slice(-slow[at].stack.length), slow[at].stack);
    const entered = violation.stack.frames.find(
      (frame) => frame.function === "measure_current" && frame.entered,
    );
    assert.equal(violation.since, entered.entered);
    assert.ok(parseInt(violation.position) > parseInt(violation.since));
  });
});

test("a call that never returns is a violation once it is overdue, and until then none", () => {
  const [{ start, end }] = callsOf("monitor_task");
  assert.equal(end, undefined);
  const lasted = truth.LAST_CYCLE - start;
  const [report] = check(EXACT, lasts("monitor_task", lasted >> 1));
  assert.deepEqual([report.violation_count, report.violations[0].ended], [1, false]);
  assert.ok(Math.abs(report.violations[0].duration / NS_PER_CYCLE - lasted) < 50);
  assert.equal(check(EXACT, lasts("monitor_task", 2 * lasted))[0].verdict, "unknown");
});

const recurs = (subject, cycles) => ({
  ...subject,
  "recurs-within": `${cycles} cycles`,
  "first-within": "1s",
});

test("what must recur is missed between two calls, before the first and after the last", () => {
  const starts = (name) => callsOf(name).map((call) => call.start);
  const rare = starts("calibrate_current_sensor");
  const tail = truth.LAST_CYCLE - rare.at(-1);
  checkTimed(EXACT, [
    steps(starts("filter_rpm")),
    (limit) => recurs({ function: "filter_rpm" }, limit),
  ]);
  const subject = { function: "calibrate_current_sensor" };
  const [stopped, late, absent] = check(
    EXACT,
    recurs(subject, tail >> 1),
    { ...subject, "recurs-within": "1s", "first-within": `${rare[0] >> 1} cycles` },
    { interrupt: "NMI", "recurs-within": "1ms" },
  );
  assert.deepEqual(
    stopped.violations.map((each) => each.ended),
    [
      ...steps(rare)
        .filter((step) => step > tail >> 1)
        .map(() => true),
      false,
    ],
  );
  assert.deepEqual([late.violation_count, absent.violation_count], [1, 1]);
  assert.match(absent.violations[0].message, /NMI did not come/);
});

/** From each first call of one that has had no answer, to the next of the other. */
function waits(first, second, key = () => 0) {
  const waiting = new Map();
  return callsOf(first, second).flatMap((call) => {
    const since = waiting.get(key(call));
    if (call.name === first) waiting.set(key(call), since ?? call.start);
    else if (waiting.delete(key(call))) return [call.start - since];
    return [];
  });
}

test("a call is followed by another, in any task or in its own", () => {
  const rule = (first, second, more) => (limit) => ({
    function: first,
    "followed-by": second,
    within: `${limit} cycles`,
    ...more,
  });
  const pair = ["scheduler_lock", "scheduler_unlock"];
  checkTimed(
    EXACT,
    [waits("filter_rpm", "run_due_jobs"), rule("filter_rpm", "run_due_jobs")],
    [waits(...pair, (call) => call.task), rule(...pair, { per: "task" })],
  );
  const across = rule("crc32_byte", "run_due_jobs", { per: "task" })(truth.LAST_CYCLE >> 1);
  assert.equal(check(EXACT, across)[0].violation_count, 1);
});

test("a call during another is found, under an interrupt or in a task that waits", () => {
  const trials = [
    ["calibrate_current_sensor", "pwm_handler"],
    ["filter_rpm", "crc32_byte"],
    ["run_due_jobs", "crc32_byte"],
    ["put_number", "put_number"],
    ["console_log", "pwm_handler"],
  ].flatMap((pair) => [
    [...pair, {}, (call) => call.others],
    [...pair, { per: "task" }, (call) => call.stack.slice(1)],
  ]);
  const reports = check(
    EXACT,
    ...trials.map(([name, other, more]) => ({ function: name, "never-during": other, ...more })),
  );
  trials.forEach(([name, other, , open], at) => {
    const bad = callsOf(name).filter((call) => open(call).includes(other));
    assert.equal(reports[at].verdict, bad.length ? "fail" : "pass", reports[at].rule);
    assert.equal(reports[at].violation_count, bad.length, reports[at].rule);
    assert.deepEqual(
      reports[at].violations.map(stackOf),
      bad.slice(0, reports[at].violations.length).map((call) => call.stack),
    );
  });
  assert.notEqual(reports[4].verdict, reports[5].verdict);
});

/** The simulated run, less its frames before that fraction. */
function cutRun(fraction) {
  const frames = truth.FRAMES.subarray(16 * Math.round((truth.FRAMES.length / 16) * fraction));
  return [tk.file("cut.tpiu", frames), ...truth.FRAMES_TARGET];
}

test("a call in a task that waits through the whole range is still open", () => {
  const rule = { function: "run_due_jobs", "never-during": "crc32_byte" };
  const { position } = check(EXACT, rule)[0].violations[0];
  const range = ["--from", `${parseInt(position)}`, "--to", `${parseInt(position) + 1}`];
  assert.equal(check([...EXACT, ...range], rule)[0].verdict, "fail");
});

test("a trace that starts in mid-run cannot prove that no call of a function was open", () => {
  const sound = { function: "console_log", "never-during": "pwm_handler" };
  const [forFunction, forInterrupt] = check(cutRun(0.5), sound, {
    ...sound,
    "never-during": "IRQ8",
  });
  assert.equal(forFunction.verdict, "unknown");
  assert.match(forFunction.doubts[0].reason, /pwm_handler may have begun unseen/);
  assert.equal(forInterrupt.verdict, "pass");

  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", ...EXACT]);
  tk.succeed(["index", "--store", store, "a"]);
  assert.equal(check(["--store", store, "a", "--from", "600000"], sound)[0].verdict, "pass");
});

test("an interrupt that the trace starts in is not taken to be absent", () => {
  const [ENTER, EXIT, RESUME, SYSTICK, IRQ8] = [1, 2, 3, 15, 24];
  const run = (vector, resumed) => [
    [vector, ENTER],
    [vector, EXIT],
    [resumed, RESUME],
  ];
  const verdict = (...steps) => {
    const packets = steps.flatMap(([vector, action]) => [0x0e, vector, action << 4]);
    const trace = [tk.file("itm.bin", Buffer.from(packets)), ...tk.RAW_ITM];
    return check(trace, { interrupt: "SysTick", "never-during": "IRQ8" })[0].verdict;
  };
  const inside = run(SYSTICK).slice(0, 2);
  const leaving = run(IRQ8, 0).slice(1);
  assert.equal(verdict(...inside, ...leaving, ...run(IRQ8, 0)), "unknown");
  assert.equal(verdict(...leaving, ...inside, ...run(IRQ8, 0)), "pass");
});

test("an outer call that the trace never returns to is in doubt, unless that is main", () => {
  // With a return address in the trace, any of these may have called any other.
  const elf = tk.scratch("calls.elf");
  const names = ["main", "outer", "b", "a"];
  const source = names.map(
    (name) => `.type ${name}, %function\n${name}: nop\nblx r0\nblx r0\nbx lr\n.size ${name}, 16\n`,
  );
  const build = ["-nostdlib", "-march=armv7-a", "-Wl,-Ttext=0x10000,-e0", "-o", elf];
  execFileSync("arm-none-eabi-gcc", [...build, tk.file("calls.s", source.join(""))]);
  const TAKEN = 0xf7;
  const at = (name, word) => [0x9a, 4 * names.indexOf(name) + word, 0, 0x01, 0];
  const verdict = (outermost) => {
    const sync = [...Array(11).fill(0), 0x80, 0x01, 0x00, 0x04, 0x81, 0x00];
    const call = (name) => [TAKEN, ...at(name, 0), TAKEN, ...at(name, 3), TAKEN];
    const packets = [...sync, ...at(outermost, 1), ...call("a"), ...at(outermost, 2), ...call("b")];
    const trace = [tk.file("etm.bin", Buffer.from(packets)), "--elf", elf, "--core", "cortex-a53"];
    const rule = { function: "a", "never-during": "b" };
    return check([...trace, "--framing", "none", "--trace", "2=etmv4"], rule)[0].verdict;
  };
  assert.deepEqual(["outer", "main"].map(verdict), ["unknown", "pass"]);
});

test("calls alternate, or one comes twice", () => {
  const trials = [
    ["scheduler_lock", "scheduler_unlock"],
    ["filter_rpm", "estimate_wear"],
    ["console_log", "run_command"],
  ].flatMap((pair) => [
    [...pair, {}, () => 0],
    [...pair, { per: "task" }, (call) => call.task],
  ]);
  const reports = check(
    EXACT,
    ...trials.map(([name, other, more]) => ({ function: name, "alternates-with": other, ...more })),
  );
  trials.forEach(([name, other, , key], at) => {
    const last = new Map();
    const twice = callsOf(name, other).filter((call) => {
      const before = last.get(key(call));
      last.set(key(call), call.name);
      return before === call.name;
    });
    assert.equal(reports[at].verdict, twice.length ? "fail" : "pass", reports[at].rule);
    assert.equal(reports[at].violation_count, twice.length, reports[at].rule);
  });
});

test("an address is reached, by name or by number, or it is not", () => {
  const calls = callsOf("reject");
  const places = ["reject", `0x${calls[0].address}`, "0x10000000..0x20000000"];
  const [named, numbered, clear] = check(
    EXACT,
    ...places.map((each) => ({ "never-reaches": each })),
  );
  assert.deepEqual(
    named.violations.map(stackOf),
    calls.map((call) => call.stack),
  );
  assert.deepEqual(
    numbered.violations.map((each) => each.position),
    named.violations.map((each) => each.position),
  );
  assert.equal(clear.verdict, "pass");
  const before = [...EXACT, "--to", `${parseInt(named.violations[0].position)}`];
  assert.equal(check(before, { "never-reaches": "reject" })[0].verdict, "pass");
});

test("coarse times never pass what is too long, nor fail what is not", () => {
  const trials = WHOLE.flatMap((name) =>
    [...limitsFor(durationsOf(name)), 4 * Math.max(...durationsOf(name))].map((limit) => ({
      rule: lasts(name, limit),
      late: durationsOf(name).filter((time) => time > limit).length,
    })),
  );
  const verdicts = new Set();
  for (const name of ["timed", "demo"])
    check(input(name, ...RATES), ...trials.map((trial) => trial.rule)).forEach((report, at) => {
      assert.ok(report.violation_count <= trials[at].late, report.rule);
      assert.ok(report.verdict !== "pass" || !trials[at].late, report.rule);
      if (report.verdict === "unknown") assert.match(report.doubts[0].reason, /finer|no mark/);
      verdicts.add(report.verdict);
    });
  assert.equal(verdicts.size, 3);
});

test("times of another unit are unknown, and the remedy is named", () => {
  const rule = { function: "regulate", "lasts-at-most": "1s" };
  for (const [name, remedy] of [
    ["exact", /--cpu-hz/],
    ["demo", /--timestamp-hz/],
    ["plain", /no times/],
  ]) {
    const [report] = check(input(name), rule);
    assert.equal(report.verdict, "unknown");
    assert.match(report.doubts[0].reason, remedy);
  }
  const longest = Math.max(...durationsOf("regulate"));
  assert.deepEqual(
    check(input("exact"), lasts("regulate", longest), lasts("regulate", longest - 1)).map(
      (report) => report.verdict,
    ),
    ["pass", "fail"],
  );
});

test("gaps leave nothing to pass and invent no violation, but a certain one stays", () => {
  const sound = [
    { function: "scheduler_lock", "alternates-with": "scheduler_unlock" },
    { function: "console_log", "never-during": "pwm_handler" },
    { "never-reaches": "0x10000000" },
  ];
  const broken = { function: "regulate", "never-during": "pwm_handler" };
  const reports = check(input("overflow"), broken, ...sound);
  assert.equal(reports.shift().verdict, "fail");
  for (const report of reports) {
    assert.equal(report.verdict, "unknown");
    assert.match(report.doubts[0].reason, /gap \(overflow\)/);
  }

  // A wait must not be taken to run on through trace that is lost.
  const half = 16 * (truth.FRAMES.length >> 5);
  const store = tk.scratch();
  for (const part of [truth.FRAMES.subarray(0, half >> 1), truth.FRAMES.subarray(half)])
    tk.succeed(tk.recording(store, `file:${tk.file("part", part)}`, ...truth.FRAMES_TARGET));
  const period = Math.max(...steps(callsOf("filter_rpm").map((call) => call.start)));
  const timed = [recurs({ function: "filter_rpm" }, 2 * period), lasts("regulate", period)];
  for (const report of check(["--store", store, "a"], ...timed))
    assert.deepEqual([report.verdict, report.violation_count], ["unknown", 0]);
});

test("exception trace alone decides rules on interrupts, with no ELF file, and no others", () => {
  const itm = [truth.capture("exact"), "--id", "1", ...RATES];
  const [entries, exits] = ["enter", "exit"].map((action) => truth.exceptionCycles(action, 15));
  checkTimed(
    itm,
    [steps(entries), (limit) => recurs({ interrupt: "SysTick" }, limit)],
    [
      exits.map((exit, at) => exit - entries[at]),
      (limit) => ({ interrupt: 15, "lasts-at-most": `${limit} cycles` }),
    ],
  );
  const blind = [lasts("regulate", 1e6), { "never-reaches": "0x10000000" }];
  for (const report of check([...itm, "--elf", truth.ELF], ...blind)) {
    assert.equal(report.verdict, "unknown");
    assert.match(report.doubts[0].reason, /record instruction trace/);
  }
});

test("with no code, instruction trace still shows the interrupts once the core is known", () => {
  const bare = [truth.capture("demo/trace.tpiu"), "--id", "2", ...RATES];
  const period = Math.max(...steps(truth.exceptionCycles("enter", 15)));
  const rules = [2 * period, period >> 1].map((limit) => recurs({ interrupt: "SysTick" }, limit));
  assert.deepEqual(
    check([...bare, "--core", "cortex-m7"], ...rules).map((report) => report.verdict),
    ["pass", "fail"],
  );
  assert.match(check(bare, rules[1])[0].doubts[0].reason, /give --core/);
});

test("a rule that needs several cores in one order is unknown, unless it is for each", () => {
  const cores = [truth.capture("two_cores"), "--timestamp-hz", "1G"];
  const flows = ["flow", "flow1"].map((name) =>
    readFileSync(truth.capture(`two_cores/${name}.txt`), "utf8").split("\n"),
  );
  const address = flows[1].findLast((line) => /^[0-9a-f]+$/.test(line) && flows[0].includes(line));
  const taken = tk.events(...cores).filter((event) => ["IRQ", "FIQ"].includes(event.name));
  const twice = [2, 3].flatMap((id) =>
    taken
      .filter((event) => event.id === id)
      .filter((event, at, all) => all[at - 1]?.name === event.name),
  );
  const alternates = { interrupt: "IRQ", "alternates-with": "FIQ" };
  const often = { interrupt: "IRQ", "recurs-within": "1ns" };
  const reports = check(
    cores,
    { "never-reaches": `0x${address}` },
    { ...alternates, per: "core" },
    { ...often, per: "core" },
    alternates,
    often,
    { interrupt: "IRQ", "recurs-within": "1h" },
  );
  assert.deepEqual(
    reports.map((report) => report.verdict),
    ["fail", "fail", "fail", "unknown", "unknown", "pass"],
  );
  assert.equal(reports[0].violation_count, flows.flat().filter((line) => line === address).length);
  assert.equal(reports[1].violation_count, twice.length);
  assert.match(reports[3].doubts.at(-1).reason, /per = core/);
});

test("what never ran, or has no such name, is unknown, and the other rules are still checked", () => {
  const reports = check(
    EXACT,
    { interrupt: "NMI", "lasts-at-most": "1s" },
    { function: "regulate", "never-during": "NMI" },
    lasts("regulat", 1e6),
    lasts("report_status", 1e6),
    lasts("link.c:report_status", 1e6),
  );
  assert.equal(reports.pop().verdict, "pass");
  [/NMI never ran/, /NMI never ran/, /nearest names are regulate/, /several/].forEach(
    (cause, at) => {
      assert.equal(reports[at].verdict, "unknown");
      assert.match(reports[at].doubts[0].reason, cause);
    },
  );
});

test("JUnit XML is well-formed whatever the names hold, and an unknown is an error", () => {
  const name = "a <&\"'> \u0001\uffff é";
  const rules = tk.file(
    "rules.ini",
    Buffer.concat([
      Buffer.from(section(lasts("regulate", 1), name) + section(lasts("<]]>\u001b", 1), "b")),
      Buffer.from(section(lasts("regulate", 1e6), "\u00ff"), "latin1"),
    ]),
  );
  const xml = tk.scratch("report.xml");
  const { status, stdout } = tk.run(["check", ...EXACT, "--config", rules, "--junit", xml]);
  assert.equal(status, 1);
  assert.match(stdout, /^FAIL .*\n[^]*#0 [^]*^UNKNOWN b[^]*^1 passed, 1 failed, 1 unknown\n$/m);
  assert.ok(!stdout.includes("\u001b"));
  const script = `import json, sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.argv[1]).getroot()[0]
print(json.dumps([[suite.get(key) for key in ("tests", "failures", "errors")]]
                 + [[case.get("name"), case[0].tag] for case in suite]))`;
  assert.deepEqual(JSON.parse(execFileSync("python3", ["-c", script, xml])), [
    ["3", "1", "1"],
    ["a <&\"'> ?? é", "failure"],
    ["b", "error"],
    ["\ufffd", "system-out"],
  ]);
});

test("a file as people save it gives the same report", () => {
  const report = (text) => tk.run(["check", ...EXACT, "--config", tk.file("r.ini", text)]).stdout;
  const clean = report("[rule a]\ninterrupt=SysTick\nlasts-at-most=12500ns\n");
  assert.match(clean, /^FAIL/);
  assert.equal(
    report(
      '\ufeff; mine\r\n[ RULE "a" ]\r\n\r\n Interrupt: "SysTick"\r\nLASTS_AT_MOST = 12.5 µs # x',
    ),
    clean,
  );
});

test("a mistake in a rule is named with its line", () => {
  const F = "[rule a]\nfunction = f\n";
  for (const [text, cause] of [
    [F, /ini:2: function: its rule demands nothing/],
    [`${F}lasts-at-most = 5\n`, /ini:3: lasts-at-most: '5' is not a length of time/],
    [`${F}lasts-at-most = 0s\nbefore = 1s\n`, /ini:3: lasts-at-most: /],
    [`${F}lasts-at-most = 1s\nrecurs-within = 1s\n`, /ini:4: recurs-within: .*a rule of each/],
    [`${F}followed-by = g\n`, /ini:3: followed-by: .*within/],
    [`${F}never-during = g\nwithin = 1s\n`, /ini:4: within: /],
    [`${F}alternates-with = g\nper = thread\n`, /ini:4: per: .*core or task/],
    [`${F}alternates-with = f\n`, /ini:3: alternates-with: /],
    [`${F}interrupt = NMI\nlasts-at-most = 1s\n`, /one subject/],
    [`${F}lasts = 1s\n`, /ini:3: lasts: not known.*lasts-at-most/],
    ["[rule a]\ninterrupt = SysTock\nlasts-at-most = 1s\n", /ini:2: interrupt: .*SysTick/],
    ["[rule a]\nnever-reaches = 0x20..0x10\n", /ini:2: never-reaches: .*empty/],
  ]) {
    const path = tk.file("rules.ini", text);
    tk.refuse(["check-config", path], 1, cause);
    tk.refuse(["check", ...EXACT, "--config", path], 1, cause);
  }
  const typo = truth.configuration("orbtrace", section(lasts("regulat", 1), "a"));
  tk.refuse(["check-config", tk.file("a.ini", typo)], 1, /function: .*nearest names are regulate/);
  tk.refuse(["check", ...EXACT, "--config", tk.file("a.ini", "[web]\ntls=no")], 1, /0 rules/);
  tk.refuse(["check", ...EXACT, "--config", rulesFile(Array(65).fill(lasts("f", 1)))], 1, /to 64/);
  tk.refuse(["check", ...EXACT], 2, /--config is missing/);
});

test("live, a violation pins, runs the command and is a note, as a check would find it", async (t) => {
  const [source, output] = [await tk.tap(t), tk.scratch("output")];
  const limit = median(durationsOf("measure_current"));
  const slow = durationsOf("measure_current").filter((time) => time > limit);
  const run = `echo "$TRACEKEEP_TRIGGER $TRACEKEEP_CAUSE $TRACEKEEP_POSITION" >>${output}`;
  const rules = [
    { ...lasts("measure_current", limit), holdoff: "1h", run },
    { function: "scheduler_lock", "alternates-with": "scheduler_unlock" },
    lasts("monitor_task", truth.LAST_CYCLE >> 1),
    recurs({ function: "board_start" }, (3 * truth.LAST_CYCLE) >> 2),
  ];
  const path = tk.file("a.ini", truth.configuration(source.spec, rules.map(section).join("")));
  const store = join(dirname(path), "store");
  assert.match(tk.succeed(["check-config", path]), /triggers: 0, rules: 4/);
  const daemon = await tk.serve(t, ["--config", path]);
  await truth.feed(source, store, 0, 1, 8);
  const metric = (name) => daemon.metric(`${name}{capture="a"}`);
  await tk.until(async () => (await metric("rule_violations_total")) >= slow.length + 2);
  await tk.until(async () => (await metric("decode_lag_bytes")) === 0);
  await tk.until(() => existsSync(output) && readFileSync(output, "utf8"));

  const checked = check(["--store", store, "a"], ...rules);
  const notes = tk.notes(store, "a");
  assert.deepEqual(
    notes.map((note) => [note.trigger, note.cause, note.pinned, note.count]).sort(),
    [
      ["0", "rule", true, slow.length],
      ["2", "rule", true, 1],
      ["3", "rule", true, 1],
    ],
  );
  for (const { trigger, violation } of notes) {
    const [first] = checked[trigger].violations;
    assert.equal(violation.since, first.since);
    if (trigger === "0") assert.deepEqual(violation, first);
  }
  assert.equal(readFileSync(output, "utf8"), `0 rule ${notes[0].violation.position}\n`);
  assert.match(tk.succeed(["notes", "--store", store, "a"]), /#\d+ +pwm_handler/);
  assert.equal(await metric("rule_unknowns_total"), 0);

  const query = new URLSearchParams(lasts("measure_current", limit));
  assert.deepEqual((await daemon.get(`captures/a/check?${query}`)).rules, [
    { ...checked[0], name: "request" },
  ]);
  const refusal = await daemon.send("GET", "captures/a/check?function=f&lasts-at-most=soon");
  assert.equal(refusal.status, 400);
  assert.match(refusal.json.error, /^lasts-at-most: /);

  // The target starts again, under a rule that is new. The watch shows when that is in force.
  const changed = `watch-function = NMI\n${section({ "never-reaches": "reject", holdoff: "1h" }, 0)}`;
  writeFileSync(path, truth.configuration(source.spec, changed));
  daemon.child.kill("SIGHUP");
  await tk.until(async () => (await daemon.get("captures/a/watches")).watches.length);
  await source.send(truth.FRAMES);
  await tk.until(() => tk.notes(store, "a").length > notes.length);
  assert.ok(stackOf(tk.notes(store, "a")[notes.length].violation).includes("reject"));
  assert.equal(source.sockets.length, 1);
});

test("a recorder goes on where it stopped, and says once that a rule is unknown", async (t) => {
  const calls = callsOf("reject");
  const rules = [{ "never-reaches": "reject", holdoff: "0" }, lasts("regulate", 1e6)];
  const source = await tk.tap(t);
  const path = tk.file("a.ini", truth.configuration(source.spec, rules.map(section).join("")));
  const store = join(dirname(path), "store");
  const first = await tk.serve(t, ["--config", path]);
  await truth.feed(source, store, 0, 1, 1);
  await tk.until(() => tk.notes(store, "a").length === calls.length);
  assert.equal(await first.stop(), 0);
  assert.doesNotMatch(first.stderr, /unknown/);

  const second = await tk.serve(t, ["--config", path]);
  await tk.until(() => source.sockets.length === 2);
  await source.send(truth.FRAMES);
  await tk.until(() => tk.notes(store, "a").length >= 2 * calls.length);
  assert.equal(await second.stop(), 0);
  assert.equal(tk.notes(store, "a").length, 2 * calls.length);
  assert.equal(second.stderr.match(/rule '1' is unknown: a gap/g).length, 1);
});
