// Limits by age and free space, and a disk that fills.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import * as tk from "../support/program.js";

// A chroot allows no user namespace, and a bare one no mount namespace.
const UNSHARE = ["unshare", process.getuid() ? "-rm" : "-m"];
const mounts = {
  skip:
    !process.env.CI &&
    spawnSync(UNSHARE[0], [UNSHARE[1], "true"]).status !== 0 &&
    "no mount namespace can be made here",
};

const MIB = 2 ** 20;
const SLICE = 20000; // packets
const all = tk.chatter(200 * SLICE);

/** A daemon whose store is on a real file system of 6 MiB, which the test reaches through /proc. */
async function onSmallDisk(t, ...options) {
  const [mount, source] = [tk.scratch("disk"), await tk.tap(t)];
  mkdirSync(mount);
  const wrapper = [
    ...UNSHARE,
    "sh",
    "-c",
    'mount -t tmpfs -o size=6m none "$0" && exec "$@"',
    mount,
  ];
  const daemon = await tk.serve(
    t,
    [
      "--store",
      `${mount}/store`,
      "--name",
      "a",
      "--source",
      source.spec,
      "--commit-interval",
      "50ms",
      ...tk.RAW_ITM,
      ...options,
    ],
    wrapper,
  );
  let sent = 0;
  const send = async () => {
    await source.send(all.subarray(sent, (sent += 5 * SLICE)));
    await sleep(20);
    return sent;
  };
  const disk = `/proc/${daemon.child.pid}/root${mount}`;
  const capture = async () => (await daemon.get("captures")).captures?.[0];
  const settle = () => tk.until(async () => (await capture())?.streams[0]?.end === sent);
  return { daemon, disk, send, capture, settle };
}

const freeSpace = (disk) => statfsSync(disk).bavail * statfsSync(disk).bsize;

test(
  "with no limits, a full disk pauses with an alarm and a gap, and recording resumes",
  mounts,
  async (t) => {
    const { daemon, disk, send, capture, settle } = await onSmallDisk(t);
    writeFileSync(`${disk}/other`, Buffer.alloc(4 * MIB));
    await send();
    await settle();
    assert.equal(await daemon.health(), 200);
    await tk.until(async () => (await send()) && (await daemon.health()) === 503);
    assert.equal((await capture()).state, "paused");
    assert.equal(await daemon.metric('source_up{capture="a"}'), 0);
    for (let more = 0; more < 4; more++) await send();
    const offered = await send();
    await tk.until(
      async () => (await daemon.metric('source_bytes_total{capture="a"}')) === offered,
    );

    rmSync(`${disk}/other`);
    await tk.until(async () => (await daemon.health()) === 200);
    const sent = await send();
    await tk.until(async () => {
      const { streams, gaps } = await capture();
      const { rows } = await daemon.get(`captures/a/console?id=1&from=0&rows=5000`);
      const lost = Number(rows.find((row) => /disk was full/.test(row.text))?.text.match(/\d+/));
      return gaps === 1 && streams[0].end + lost === sent;
    });
    assert.equal(await daemon.metric('capture_gaps_by_cause{capture="a",cause="disk_full"}'), 1);
    assert.match(daemon.stderr, /recording pauses until this is mended.*\n.*recording goes on/);
    assert.equal(await daemon.stop(), 0);
  },
);

test("with a limit that the disk cannot meet, the oldest trace makes room", mounts, async (t) => {
  const { daemon, send, capture, settle } = await onSmallDisk(t, "--max-size", "10G");
  for (let count = 0; count < 150; count++) await send();
  await settle();
  const { gaps, streams } = await capture();
  assert.ok(gaps === 0 && streams[0].end - streams[0].begin > 2 * MIB, JSON.stringify(streams));
  assert.equal(await daemon.stop(), 0);
});

test("a store on a disk that is already full opens, and makes room", mounts, () => {
  const mount = tk.scratch("disk");
  mkdirSync(mount);
  const trace = tk.file("itm", all.subarray(0, 4000000));
  const script = `mount -t tmpfs -o size=6m none "$0" && "$@" && ! cat /dev/zero >"$0/other" &&
    "$@" && "$1" list --store "$0/store" --format json`;
  const options = [...tk.RAW_ITM, "--max-size", "10G"];
  const listing = tk.succeed(tk.recording(`${mount}/store`, `file:${trace}`, ...options), {
    wrapper: [...UNSHARE, "sh", "-c", script, mount],
  });
  const [{ begin, end }] = JSON.parse(listing).captures[0].streams;
  assert.ok(begin > 0 && end === 8000000, `${begin} ${end}`);
});

test("--min-free leaves room for others", mounts, async (t) => {
  const { daemon, disk, send, settle } = await onSmallDisk(t, "--min-free", "2MiB");
  for (let count = 0; count < 100; count++) await send();
  await settle();
  await tk.until(() => freeSpace(disk) >= 2 * MIB);
  assert.ok(freeSpace(disk) < 4 * MIB, `${freeSpace(disk)}`);
  assert.ok((await daemon.metric('deleted_bytes_total{capture="a"}')) > 4 * MIB);
});

test("--max-age deletes old trace, even when no more comes", async (t) => {
  const [store, source] = [tk.scratch(), await tk.tap(t)];
  const daemon = await tk.serveSource(t, store, source.spec, "--max-age", "3 s", ...tk.RAW_ITM);
  const stream = () => tk.captures(store)[0]?.streams[0];
  const lines = [];
  for (const end of [8, 16]) {
    await sleep(1500 * lines.length);
    lines.push({ end, sent: performance.now() });
    await source.send(tk.printed("log\n"));
    await tk.until(() => stream()?.end === end);
  }
  // A slow machine can only make a line seem older.
  for (const { end, sent } of lines) {
    await tk.until(() => stream().begin >= end);
    assert.ok(performance.now() - sent >= 3000, `the line that ends at ${end} went too soon`);
  }
  assert.equal(await daemon.stop(), 0);
  tk.succeed(["verify", "--store", store]);
});
