// The page in Chromium, on an indexed capture of 10^10 instructions while another is recorded.
/* global document, location, MutationObserver, requestAnimationFrame, WheelEvent */
import { execSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

import { chromium } from "playwright-core";

import { importKind, KINDS } from "./analysis.js";
import { images, send, startDaemon, STORE, TARGET } from "./daemon.js";
import { readFrames } from "./frames.js";
import { MIB } from "./measure.js";
import { report } from "./table.js";

/** @typedef {import("playwright-core").Page} Page */

const INSTRUCTIONS = 1e10;
const RECORDED_RATE = 10e6;
const MOVES = 60;
const PAN_FRAMES = 300;
const DRAWN = ".timeline[aria-busy=false]";

/** The same on every run, and spread evenly. @param {number} number @param {number} base */
const spread = (number, base) => ((number + 1) * Math.sqrt(base)) % 1;

/**
 * Follows a link, and gives the milliseconds until the timeline is drawn from new data.
 * @param {Page} page
 * @param {string} hash
 * @returns {Promise<number>}
 */
function timeLink(page, hash) {
  return page.evaluate(async (target) => {
    const timeline = /** @type {Element} */ (document.querySelector(".timeline"));
    const began = performance.now();
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (timeline.getAttribute("aria-busy") === "false") resolve(observer.disconnect());
      });
      observer.observe(timeline, { attributeFilter: ["aria-busy"] });
      location.hash = target;
    });
    return performance.now() - began;
  }, hash);
}

/**
 * Turns the wheel sideways once a frame, and gives the frames a second.
 * @param {Page} page
 */
function pan(page) {
  return page.evaluate(async (frames) => {
    const canvas = /** @type {Element} */ (document.querySelector(".tracks canvas"));
    const began = await new Promise(requestAnimationFrame);
    let now = began;
    for (let frame = 0; frame < frames; frame++) {
      canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: 8, clientX: 700, cancelable: true }));
      now = await new Promise(requestAnimationFrame);
    }
    return (1000 * frames) / (now - began);
  }, PAN_FRAMES);
}

/** @param {Page} page */
async function heapMiB(page) {
  const browser = await page.context().newCDPSession(page);
  await browser.send("HeapProfiler.collectGarbage");
  return (await browser.send("Runtime.getHeapUsage")).usedSize / MIB;
}

/**
 * @param {string} work
 * @param {number[]} times
 */
function reportMoves(work, times) {
  const sorted = [...times].sort((a, b) => a - b);
  const [median, slowest] = [sorted[times.length >> 1], sorted[times.length - 1]];
  report({
    work,
    result: `median ${median.toFixed(0)} ms, slowest ${slowest.toFixed(0)} ms`,
    goal: "< 200 ms",
    met: slowest < 200,
  });
}

/**
 * @param {Page} page
 * @param {Awaited<ReturnType<typeof startDaemon>>} daemon
 * @param {string} name
 * @param {number} id
 */
async function browse(page, daemon, name, id) {
  const { until, places } = await daemon.get(`captures/${name}/timeline?id=${id}`);
  const size = places.at(-1)[1];
  const began = performance.now();
  await page.goto(`${daemon.url}#/${name}`);
  await page.waitForSelector(DRAWN);
  const first = performance.now() - began;
  report({
    work: `${name}: first picture`,
    result: `${first.toFixed(0)} ms`,
    goal: "< 1 s",
    met: first < 1000,
  });

  /** @param {number} move @param {number} bytes About so many are in view. */
  const zoom = (move, bytes) => {
    const since = Math.round(spread(move, 2) * until * (1 - bytes / size));
    return `#/${name}?zoom=${since}..${since + Math.round((until * bytes) / size)}`;
  };
  /** @param {(move: number) => string} link */
  const timeAll = async (link, from = 0) => {
    const times = [];
    for (let move = from; move < from + MOVES; move++) {
      times.push(await timeLink(page, link(move)));
      await sleep(500); // the listing below fills its margins
    }
    return times;
  };
  const anyZoom = (/** @type {number} */ move) => zoom(move, 100 * (size / 100) ** spread(move, 3));
  reportMoves(`${name}: zooms, from 100 bytes to all`, await timeAll(anyZoom));
  reportMoves(
    `${name}: zooms to the most that is decoded`,
    await timeAll((move) => zoom(move, 700e3)),
  );
  const jump = (/** @type {number} */ move) =>
    `#/${name}?stream=${id}&at=${Math.round(spread(move, 5) * size)}&span=before`;
  reportMoves(`${name}: jumps to an instruction`, await timeAll(jump));
  const rates = [];
  for (const bytes of [5e3, 700e3, size / 20]) {
    await timeLink(page, zoom(0, bytes));
    rates.push(await pan(page));
  }
  report({
    work: `${name}: panning close, dense and far`,
    result: `${rates.map((rate) => rate.toFixed(0)).join(", ")} frames/s`,
    peer: "the screen: 60 frames/s",
    ratio: Math.min(...rates) / 60,
    goal: "57 frames/s",
    met: Math.min(...rates) >= 57,
  });
  const before = await heapMiB(page);
  await timeAll((move) => (move % 2 ? anyZoom(move) : jump(move)), MOVES);
  const after = await heapMiB(page);
  report({
    work: `${name}: the page's heap after ${MOVES} moves`,
    result: `${after.toFixed(1)} MiB`,
    peer: `before them: ${before.toFixed(1)} MiB`,
    ratio: before / after,
    goal: "flat",
    met: after < before + 1,
  });
}

/** @param {string} folder @returns {number} */
function compressedSize(folder) {
  return readdirSync(folder, { withFileTypes: true }).reduce((sum, entry) => {
    const path = join(folder, entry.name);
    return sum + (entry.isDirectory() ? compressedSize(path) : gzipSync(readFileSync(path)).length);
  }, 0);
}

export async function page() {
  const size = compressedSize(new URL("../web/ui", import.meta.url).pathname);
  report({
    work: "the page's files, each through gzip",
    result: `${(size / 1000).toFixed(0)} kB`,
    goal: "< 300 kB",
    met: size < 300e3,
  });
  const daemon = await startDaemon([...TARGET, ...images()]);
  for (const [name, kind] of Object.entries(KINDS)) {
    importKind(kind, STORE, name, INSTRUCTIONS);
    while (!(await daemon.get(`captures/${name}/index`)).settled) await sleep(1000);
  }
  const frames = readFrames();
  let [sent, isDone] = [0, false];
  const sending = (async () => {
    while (!isDone)
      sent += (await send(daemon.socket, frames, RECORDED_RATE, 1)).copies * frames.length;
  })();
  const browser = await chromium.launch({
    executablePath: String(execSync("command -v chromium")).trim(),
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu"],
  });
  for (const [name, { id }] of Object.entries(KINDS)) {
    const tab = await browser.newPage({ viewport: { width: 1400, height: 860 } });
    await browse(tab, daemon, name, id);
    await tab.close();
  }
  await browser.close();
  isDone = true;
  await sending;
  const { bytes, gaps } = await daemon.stop();
  report({
    work: `recorded meanwhile, at ${RECORDED_RATE / 1e6} MB/s`,
    result: `${(bytes / 1e6).toFixed(0)} MB, ${gaps} gaps`,
    goal: "no loss",
    met: bytes === sent && !gaps,
  });
}
