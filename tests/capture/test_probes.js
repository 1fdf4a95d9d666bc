// Choosing among probes and endpoints, several probes at once, target power, and the listing.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { assertBytes, BYTES, DRIVERS, exportRaw, listen, recordRaw, withProbes } from "./probes.js";

const OTHER_BYTES = Buffer.from(BYTES).reverse();
const OTHER = `--trace ${tk.file("other", OTHER_BYTES)}`;

const list = (wrapper) =>
  JSON.parse(tk.succeed(["probes", "--format", "json"], { wrapper })).probes;

test("beside a debugger, only the trace interface is touched, and power is left alone", () => {
  assert.deepEqual(listen("once", "orbtrace", "").log, [
    "claim 2",
    "read 83",
    "request 41 01 0003 0002",
    "release 2",
  ]);
});

test("power is switched as asked: the voltage first, and after the port is listened to", () => {
  for (const [options, requests] of [
    ["vtref=1.8", ["02 0708 0001", "01 0001 0001"]],
    ["vtpwr=5V", ["02 1388 0101", "01 0001 0101"]],
    ["vtpwr=3v3,vtref=off", ["01 0000 0001", "02 0ce4 0101", "01 0001 0101"]],
  ])
    assert.deepEqual(listen("once", `orbtrace,${options}`, "").log, [
      "claim 2",
      "claim 1",
      "read 83",
      "request 41 01 0003 0002",
      ...requests.map((request) => `request 41 ${request}`),
      "release 1",
      "release 2",
    ]);
});

test("power that cannot be switched, or could reach the wrong board, is refused", () => {
  for (const [cause, ...probes] of [
    [/cannot power a target/, "--powerless"],
    [/power interface is busy/, "--busy-interface 1"],
    [/2 are plugged in; .*A1 or B2/, "--serial B2", "--serial A1"],
  ])
    tk.refuse(recordRaw(tk.scratch(), "orbtrace,vtpwr=5"), 1, cause, {
      wrapper: withProbes(...probes),
    });
});

test("an ORBTrace in its bootloader is told from a missing one, and hides no other", () => {
  const { events, log } = listen("once", "orbtrace", "--bootloader");
  assert.match(events, /^absent: .*in its bootloader/);
  assert.deepEqual(log, []);
  assert.match(list(withProbes("--bootloader"))[0].problem, /in its bootloader/);
  const beside = listen(
    "once",
    "orbtrace,swo=manchester",
    "--gateware 1.2",
    "--bootloader --bystander",
  );
  assertBytes(beside.bytes);
});

test("a bulk endpoint is found, or chosen from those that the message offers", () => {
  const only = listen("once", "usb:0x04B4:F1", "--model fx3");
  assertBytes(only.bytes);
  assert.deepEqual(only.log, ["claim 0", "read 81", "release 0"]);

  const { events } = listen("once", "usb:04b4:8613", "--model fx2");
  const offer = events.match(/several.*endpoint=0x82 or (.*)/)[1];
  const chosen = listen("once", `usb:04b4:8613,${offer}`, "--model fx2");
  assertBytes(chosen.bytes);
  assert.deepEqual(chosen.log, ["claim 0", "setting 1", "read 86", "release 0"]);

  assert.match(
    listen("once", "usb:04b4:f1,endpoint=3", "--model fx3").events,
    /no bulk IN .* fits/,
  );
});

test("a device that the kernel drives is not taken from it", () => {
  const { events, log } = listen("once", "usb:04b4:f1", "--model fx3 --kernel-driver");
  assert.match(events, /a kernel driver has interface 0/);
  assert.deepEqual(log, []);
});

for (const { source, probe } of DRIVERS)
  test(`${source}: two record into one store at once, by serial number and by port`, () => {
    const store = tk.scratch();
    const line = (choice, name) =>
      [tk.PROGRAM, ...recordRaw(store, `${source},${choice}`, name)].join(" ");
    const both =
      `trap 'stop=1' INT; ${line("serial=b2", "second")} & a=$!; ${line("port=1-1", "first")} & ` +
      `b=$!; until ((stop)) || ! kill -0 $a; do sleep 0.05; done; kill $a $b; wait $a && wait $b`;
    const probes = withProbes(`${probe} --stop-when-drained`, `${probe} --serial B2 ${OTHER}`);
    tk.succeed([], { wrapper: [...probes, "bash", "-c", both] });
    assertBytes(exportRaw(store, "first"));
    assertBytes(exportRaw(store, "second"), OTHER_BYTES);
  });

test("a capture stays with its probe while another is there", () => {
  const { bytes, notices } = listen(
    "reconnect",
    "orbtrace,swo=manchester",
    "--gateware 1.2 --serial A1 --unplug-at 1000 --replug-after 500 --unplugs 2",
    `--gateware 1.2 --serial B2 ${OTHER} --bystander`,
  );
  assert.match(notices, /2 are plugged in, and the first is taken; .*A1 or B2/);
  assertBytes(bytes);
});

test("serve records every ORBTrace at once, and nothing else", async (t) => {
  const [store, drained, log] = [tk.scratch(), tk.scratch("drained"), tk.scratch("log")];
  const demo = `--trace ${tk.DEMO_TRACE}`;
  const wrapper = withProbes(
    `${demo} --serial A1 --drained-file ${drained}`,
    `${demo} --serial B2 --gateware 1.0 --plug-after 300`,
    `${demo} --serial C3,vtpwr=5 --log ${log}`,
    "--model ft2232h --bystander",
  );
  const daemon = await tk.serve(t, ["--store", store, ...tk.DEMO_TARGET], wrapper);
  await tk.until(() => existsSync(drained));
  assert.equal(await daemon.stop(), 0);
  const names = tk.captures(store).map((capture) => capture.name);
  assert.deepEqual(names.sort(), ["orbtrace-A1", "orbtrace-B2", "orbtrace-port-3-1"]);
  const { instructions } = tk.summary(tk.DEMO_TRACE, ...tk.DEMO_TARGET);
  for (const name of names)
    assert.equal(tk.summary("--store", store, name).instructions, instructions);
  assert.doesNotMatch(readFileSync(log, "utf8"), /claim 1/);
});

test("the listing has each probe with a source that tells it from the others", () => {
  const log = tk.scratch("log");
  const wrapper = withProbes(
    `--serial B2 --gateware 1.2 --busy --log ${log}`,
    "--serial A1 --no-permission",
    "--model ft2232h --serial TWIN",
    "--model ft232h --serial TWIN",
    "--model ft232h --serial=",
    "--model ft232h --serial FT77",
    "--model ft2232d",
    "--model fx3",
  );
  const probes = list(wrapper);
  assert.deepEqual(
    probes.map((probe) => [probe.source, probe.model, probe.version, probe.can_open]),
    [
      ["orbtrace:A1", "ORBTrace", undefined, false],
      ["orbtrace:B2", "ORBTrace", "v1.2.0", true],
      ["ftdi:port=5-1", "FT232H", undefined, true],
      ["ftdi:FT77", "FT232H", undefined, true],
      ["ftdi:port=3-1", "FT2232H", undefined, true],
      ["ftdi:port=4-1", "FT232H", undefined, true],
    ],
  );
  assert.match(probes[0].problem, /60-tracekeep\.rules/);
  assert.equal(readFileSync(log, "utf8"), "");
  assert.match(
    tk.succeed(["probes"], { wrapper }),
    /^ORBTrace +v1.2.0 +yes +--source orbtrace:B2$/m,
  );
});

test("the listing has USB serial ports, by their stable names, and may be empty", () => {
  const port = (name, link) =>
    `P: /devices/tty/${name}\nN: ${name}\n${link}E: SUBSYSTEM=tty\nE: DEVNAME=/dev/${name}\n\n`;
  const ports =
    port("ttyUSB0", "S: serial/by-id/usb-UART\n") + port("ttyACM1", "") + port("ttyS0", "");
  assert.deepEqual(
    list(["umockdev-run", "--device", tk.file("ports", ports), "--"]).map((probe) => probe.source),
    ["serial:/dev/serial/by-id/usb-UART", "serial:/dev/ttyACM1"],
  );
  const { status, stdout, stderr } = tk.run(["probes"], { wrapper: ["umockdev-run", "--"] });
  assert.deepEqual([status, stdout], [0, ""]);
  assert.match(stderr, /none found/);
});
