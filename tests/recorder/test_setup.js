// What setup leaves in the registers of each kind of core.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { startOpenocd, TWO_A53, words } from "./board.js";

const symbols = execFileSync("arm-none-eabi-nm", ["-S", tk.DEMO_ELF], { encoding: "utf8" });
function symbol(name) {
  const [, address, size] = symbols.match(new RegExp(`^(\\w+) (\\w+) . ${name}$`, "m"));
  return { address: parseInt(address, 16), size: parseInt(size, 16) };
}

test("an STM32F4 gets four pins, and is told what its ETM lacks", async (t) => {
  const board = await startOpenocd(t, "stm32f4");
  const { stdout, stderr } = board.setup(
    "--chip STM32F4 --width 4 --cycle-accurate --timestamps --stall --branch-broadcast --sync-period 512",
  );
  assert.equal(
    stdout,
    "--core cortex-m4 --trace 1=itm,ITM_TCR=0x1000F --trace 2=etmv3,ETMCR=0x10000990," +
      "ETMIDR=0x4114F250,ETMCCER=0x18541800,ETMTRACEIDR=0x2\n",
  );
  assert.match(stderr, /^.*counts no cycles.*\n.*sync period is fixed.*\n$/);
  await board.expect({
    0xe0042004: 0xe0,
    0x40021000: 0x40002aa1,
    0xe0040004: 8,
    0xe0040304: 0x102,
    0xe0000e00: 0xffffffff,
    0xe0041000: 0x10000990,
    0xe0041008: 0x406f,
    0xe0041020: 0x6f,
    0xe004102c: 24,
  });
});

test("SWO gets the nearest rate, and the DWT watches variables by name", async (t) => {
  const board = await startOpenocd(t, "stm32f4");
  const { stdout, stderr } = board.setup(`--chip stm32f4 --cpu-hz 168M --baud 921600 --elf ELF
    --watch rpm --watch locked:read --watch motor:access --pc-sample 4096 --exceptions`);
  assert.equal(stdout, "--core cortex-m4 --framing none --trace 0=itm,ITM_TCR=0x1000D\n");
  assert.match(stderr, /true rate is 923077\n.*motor:access.* 128 bytes from 0x20000000\n$/);
  await board.expect({
    0xe0040010: 181,
    0xe00400f0: 2,
    0xe0040304: 0x100,
    0xe0001000: 0x40011607,
    0xe0001020: symbol("rpm").address,
    0xe0001024: 2,
    0xe0001028: 0xf,
    0xe0001030: symbol("locked").address,
    0xe0001034: 0,
    0xe0001038: 0xe,
    0xe0001044: 7,
    0xe0001048: 3,
    0xe0041000: 0x411,
  });
  board.setup("--chip stm32f4 --cpu-hz 168M --baud 2M --manchester --pc-sample 128 --units all");
  await board.expect({
    0xe0040010: 41,
    0xe00400f0: 1,
    0xe0040304: 0x102,
    0xe0001000: 0x40001403,
    0xe0001028: 0,
    0xe0041000: 0x810,
  });
});

test("an nRF52840 filters and triggers through its DWT", async (t) => {
  const board = await startOpenocd(t, "nrf52840");
  board.setup(`--chip nrf52840 --width 4 --elf ELF --range 0x1000..0x1400 --start-at main
    --stop-at 0x2001 --trigger fault_handler`);
  await board.expect({
    0x4000055c: 0x20000,
    0x50000a24: 0x301,
    0xe0001020: 0x1000,
    0xe0001024: 10,
    0xe0001030: symbol("main").address,
    0xe0001040: 0x2000,
    0xe0001050: symbol("fault_handler").address,
    0xe0001058: 8,
    0xe0041008: 0x23,
    0xe0041010: 0,
    0xe0041020: 0x15020,
    0xe0041024: 0x2000000,
    0xe00411f0: 0x40002,
  });
  board.setup("--chip nrf52840 --baud 4M");
  await board.expect({ 0x4000055c: 0x10000, 0xe0040010: 7 });
});

test("an STM32H7 is set up again while it traces, and its options decode", async (t) => {
  const board = await startOpenocd(t, "stm32h7");
  board.setup(`--chip stm32h7 --width 2 --cycle-accurate --stall --el handler --elf ELF
    --range 0x200000..0x200800 --start-at main --trigger fault_handler --first-id 16`);
  await board.expect({
    0x58021000: 0xfffffeaf,
    0x5c013000: 0x303,
    0x5c014020: 1,
    0x5c014028: 2,
    0x5c015004: 2,
    0xe0041010: 0x11,
    0xe0041020: 3,
    0xe0041024: 0x801,
    0xe004102c: 0x10c,
    0xe0041038: 4,
    0xe0041040: 17,
    0xe0041080: 0x10002,
    0xe004108c: 2,
    0xe0041208: 0x10001,
    0xe004120c: 0x10004,
  });
  const { stdout } = board.setup("--chip stm32h7 --width 4 --timestamps");
  await board.expect({ 0xe0041004: 1, 0xe0041010: 0x801, 0xe0041080: 0x201, 0xe0041020: 0 });
  assert.equal(
    tk.summary(tk.DEMO_TRACE, "--elf", tk.DEMO_ELF, ...words(stdout.trim())).instructions,
    tk.summary(tk.DEMO_TRACE, ...tk.DEMO_TARGET).instructions,
  );
  board.setup("--chip stm32h7 --baud 2M --trace-hz 400M");
  await board.expect({ 0x5c003010: 199, 0x5c0030f0: 2, 0x5c004000: 0x301 });
});

test("an Armv8-M DWT takes a range as a pair, and sizes its watches", async (t) => {
  const board = await startOpenocd(t, "m33");
  const { address, size } = symbol("pump_drive");
  board.setup("--core m33 --width 4 --elf ELF --range pump_drive");
  await board.expect({
    0xe0001020: address,
    0xe0001028: 0x402,
    0xe0001030: address + size - 2,
    0xe0001038: 0x403,
    0xe0041208: 0x10001,
  });
  board.setup("--core m33 --width 4 --elf ELF --watch rpm --watch locked:access");
  await board.expect({ 0xe0001028: 0x83d, 0xe0001038: 0x3c });
  tk.refuse(board.command("--core m33 --width 4 --watch 4 --watch 8 --watch 12"), 1, /too few/);
});

test("two Cortex-A53 cores get distinct IDs, filters and a shared trigger", async (t) => {
  const board = await startOpenocd(t, "two_a53");
  const { stdout, stderr } = board.setup(`${TWO_A53} --context-ids --el 1 --sync-period 64KiB
    --range 0xFFFF000000001000..0xFFFF000000002000 --stop-at 0x500 --trigger 0x400 --stall`);
  assert.match(stdout, /^--core cortex-a53 --trace 1=etmv4,TRCCONFIGR=0x41,.* --trace 2=etmv4,/);
  assert.equal(stderr.match(/cannot stall/g).length, 2);
  await board.expect({ 0x80004000: 0x303, 0x80003004: 0x8000 }, 1);
  for (const [index, etm] of [0x80040000, 0x80140000].entries()) {
    const cti = etm - 0x20000;
    const expected = {
      [etm + 0x004]: 1,
      [etm + 0x020]: 0x302,
      [etm + 0x024]: 0x803,
      [etm + 0x034]: 16,
      [etm + 0x040]: index + 1,
      [etm + 0x080]: 0x590201,
      [etm + 0x084]: 1,
      [etm + 0x088]: 0x40000,
      [etm + 0x208]: 0x40008,
      [etm + 0x20c]: 1,
      [etm + 0x400]: 0x1000,
      [etm + 0x408]: 0x1fff,
      [etm + 0x40c]: 0xffff0000,
      [etm + 0x418]: 0x400,
      [cti]: 1,
      [cti + 0x030]: 8,
      [cti + 0x0b0]: 8,
      [cti + 0x140]: 0xb,
    };
    await board.expect(expected, 1);
  }
});

test("a user's recipe puts each Cortex-M behind its own target", async (t) => {
  const board = await startOpenocd(t, "two_m7");
  const recipe = tk.scratch("two cores.ini");
  const core = (n) => `[Core ${n}]\r\nType = M7\r\ntarget = ${n}\r\ncti = 0xE0042000\r\n`;
  writeFileSync(recipe, `[chip]\r\ntpiu =\u00a00xE0040000\u00a0; shared\r\n${core(0)}${core(1)}`);
  const { stdout } = board.setup(["--chip", recipe, "--width", "4", "--trigger", "0x100"]);
  assert.deepEqual(stdout.match(/\d=[a-z]\w+/g), ["1=itm", "2=etmv4", "3=itm", "4=etmv4"]);
  await board.expect({ 0xe0041040: 2, 0xe0042030: 8, 0xe00420ac: 8 }, 0);
  await board.expect({ 0xe0041040: 4, 0xe0042030: 8, 0xe00420ac: 8 }, 1);
  tk.refuse(["setup", "--script", "gdb", "--chip", recipe, "--width", "4"], 2, /one target/);
});

test("an ETMv3.5 traces data, in user mode only", async (t) => {
  const board = await startOpenocd(t, "a7");
  const a7 = "--core cortex-a7 --etm 0x80040000";
  const { stdout, stderr } = board.setup(
    `${a7} --data-trace --cycle-accurate --context-ids --el 0 --trigger 0x8000 --sync-period 256`,
  );
  assert.match(stdout, /1=etmv3,ETMCR=0xD84C,/);
  assert.equal(stderr, "");
  await board.expect({
    0x80040008: 0,
    0x80040024: 2,
    0x80040030: 0x6f,
    0x8004003c: 0x10000,
    0x80040040: 0x8000,
    0x8004004c: 0xffffffff,
    0x80040080: 0x19,
    0x80040088: 0x3c19,
    0x800401e0: 256,
  });
  board.setup(`${a7} --range 0x100..0x200 --start-at 0x180`);
  await board.expect({ 0x80040018: 4, 0x80040024: 0x2000001, 0x80040044: 0x200 });
  tk.refuse(board.command(`${a7} --range 2..4 --range 6..8 --trigger 2`), 1, /too few address/);
});

test("an ETE is set up where it is memory-mapped, and explained where it is not", async (t) => {
  const board = await startOpenocd(t, "a510");
  const { stdout } = board.setup("--core cortex-a510 --etm 0x80040000 --cycle-accurate");
  assert.match(stdout, /1=ete,TRCCONFIGR=0x11,TRCTRACEIDR=0x1,TRCDEVARCH=0x47715A13,/);
  await board.expect({ 0x80040004: 1, 0x80040028: 0x1000, 0x80040038: 0x100 });
  tk.refuse(board.command("--core cortex-a510 --etm 0x80050000"), 1, /system registers.*perf/);
});
