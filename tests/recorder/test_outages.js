// What a user is told of an outage afterwards.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import * as tk from "../support/program.js";

const SYNC = Buffer.from("000000000080", "hex");
const USAGE_FAULT = Buffer.from("0e0610", "hex");
const ask = (command, store, ...rest) =>
  JSON.parse(tk.succeed([command, "--store", store, "a", "--format", "json", ...rest]));

test("a gap has its times by the wall clock, and shows between console lines", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const recording = tk.recording(store, source.spec, ...tk.RAW_ITM, "--commit-interval", "50ms");
  const began = Date.now();
  const first = tk.start(t, recording);
  await source.send(tk.printed("one\n"));
  await tk.until(() => tk.captures(store)[0]?.bytes);
  await first.stop("SIGKILL");
  const killed = Date.now();
  await sleep(300);

  const second = tk.start(t, recording);
  await tk.until(() => source.sockets.length === 2);
  await source.send(Buffer.concat([SYNC, tk.printed("two\n"), USAGE_FAULT]));
  await tk.until(() => tk.captures(store)[0].bytes > 8);
  assert.equal(await second.stop(), 0);
  assert.match(second.stderr, /its last recorder did not end cleanly/);
  assert.doesNotMatch(first.stderr, /cleanly/);

  const [gap] = ask("search", store, "--gap").matches;
  const times = [began, Date.parse(gap.recorded_before), killed, Date.parse(gap.recorded)];
  assert.deepEqual([gap.gap, times], ["recorder_lost", [...times].sort()]);
  const { console: lines, recorded } = ask("before", store);
  assert.ok(Date.parse(recorded) > killed);
  assert.deepEqual(
    lines.map((line) => line.after_gap ?? line.text),
    ["one", "recorder_lost"],
  );
  assert.match(
    tk.succeed(["before", "--store", store, "a"]),
    /recorded at [^]*one\n +\(gap: recorder_lost\)\n.* two\n/,
  );
});

test("an import has no time of recording", () => {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", tk.DEMO_TRACE, ...tk.DEMO_TARGET]);
  assert.equal(ask("before", store).recorded, undefined);
});
