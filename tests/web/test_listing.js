// Drives the listing in Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";

import { capture, truth, withElf } from "../analysis/simulated.js";
import * as tk from "../support/program.js";
import { browse } from "./browser.js";
import { longCall, storeWith, storeWithHole, trueRun, trueStep } from "./run.js";

const run = trueRun("demo");
const store = storeWith({
  a: withElf("demo"),
  r5: [capture("r5")],
  cores: [capture("two_cores")],
  bare: [tk.DEMO_TRACE, "--trace", "2=etmv4"],
});
const serve = (t) => tk.serve(t, ["--store", store, "--source-folder", tk.source("tests")]);
const link = (daemon, name, place = "") => `${daemon.url}#/${name}?view=listing&${place}`;

const selected = (page) => page.locator(".listing .row.instruction[aria-current=true]");
const notice = (page, text) => page.locator(".listing .remark", { hasText: text }).waitFor();
const cells = (page, selector) => page.locator(`.listing .scroller ${selector}`).allTextContents();
const hasPosition = (page, position) => ({
  has: page.locator(".position").getByText(position, { exact: true }),
});

/** Waits until the instruction is selected, in sight and in the URL. Gives the rows above it. */
async function expectAt(page, { position, address }) {
  const row = selected(page).filter(hasPosition(page, position));
  assert.equal(Number(`0x${await row.locator(".address").textContent()}`), Number(address));
  await tk.until(() => page.place().at === position);
  // It comes to rest once the rows below it have come.
  let own, frame;
  await tk.until(async () => {
    [own, frame] = await page.evaluate(() =>
      [".row.instruction[aria-current=true]", ".scroller"].map((part) =>
        document.querySelector(`.listing ${part}`)?.getBoundingClientRect().toJSON(),
      ),
    );
    return own && own.top >= frame.top && own.bottom <= frame.bottom;
  });
  return (own.top - frame.top) / own.height;
}

test("a link opens on its instruction, with its source and the calls that led there", async (t) => {
  const at = run.findLastIndex(({ frame }) => frame.name === "noise");
  const frames = [];
  for (let { frame } = run[at]; frame; frame = frame.parent) frames.push(frame);
  await browse(link(await serve(t), "a", `at=${run[at].position}`), async (page) => {
    assert.ok((await expectAt(page, run[at])) >= 4);
    assert.equal(await selected(page).locator(".where").textContent(), run[at].place);
    await page
      .locator(".listing .text", { hasText: "return pump_read_flow() * 1000" })
      .last()
      .waitFor();
    const stack = page.getByRole("complementary", { name: "Call stack" });
    await stack.getByText("In task monitor").waitFor();
    assert.deepEqual(
      await stack.getByRole("button").allTextContents(),
      frames.map(({ name }) => name),
    );
    await page.shoot("listing");

    const size = page.viewportSize();
    await page.setViewportSize({ ...size, height: size.height - 300 });
    await expectAt(page, run[at]);
    await page.setViewportSize(size);

    await stack.getByRole("button", { name: frames[3].name }).click();
    await expectAt(page, run[frames[3].first]);
    await page
      .locator(".row.instruction", hasPosition(page, run[frames[3].first - 1].position))
      .click();
    await expectAt(page, run[frames[3].first - 1]);
    await page.goBack();
    await page.goBack();
    await expectAt(page, run[at]);
    await stack.getByRole("link", { name: run[at].place }).click();
    await page
      .locator(`.source .line[aria-current=true][data-line="${run[at].place.split(":")[1]}"]`)
      .waitFor();
    await page.getByRole("tab", { name: "Listing" }).click();
    await expectAt(page, run[at]);
  });
});

test("keys and buttons step as the true run went", async (t) => {
  let at = run.findIndex(({ frame }) => frame.name === "measure_current");
  const keys = { instruction: "ArrowDown", line: "n", over: "o", into: "i", out: "u" };
  const backKeys = { instruction: "ArrowUp", line: "N", over: "O", into: "I", out: "U" };
  await browse(link(await serve(t), "a", `at=${run[at].position}`), async (page) => {
    await expectAt(page, run[at]);
    for (const backwards of [false, true]) {
      for (const by of ["instruction", "line", "over", "into", "into", "line", "out", "over"]) {
        await page.keyboard.press((backwards ? backKeys : keys)[by]);
        await expectAt(page, run[(at = trueStep(run, at, by, backwards))]);
      }
    }
    await page.getByRole("button", { name: "Into the next call" }).click();
    await expectAt(page, run[(at = trueStep(run, at, "into", false))]);
    await page.getByRole("button", { name: "Back to the caller" }).click();
    await expectAt(page, run[trueStep(run, at, "out", true)]);

    await page.evaluate((hash) => (location.hash = hash), `#/a?view=listing&at=${run[0].position}`);
    await expectAt(page, run[0]);
    await page.keyboard.press("ArrowUp");
    await notice(page, "no such step that way");
  });
});

test("scrolling loses and repeats no instruction, and holds few rows", async (t) => {
  await browse(link(await serve(t), "a", "at=150000"), async (page) => {
    await selected(page).waitFor();
    const numbers = new Map(
      run.slice(1.4e6, 1.6e6).map(({ position }, i) => [position, 1.4e6 + i]),
    );
    const held = async () =>
      (await cells(page, ".instruction .position")).map((each) => numbers.get(each));
    const [start] = await held();
    for (const way of [1, -1]) {
      await tk.until(async () => {
        await page
          .locator(".listing .scroller")
          .evaluate((node, by) => node.scrollBy(0, by), way * 5000);
        const rows = await held();
        assert.ok(rows.every((number, i) => number === rows[0] + i) && rows.length < 900);
        return way * (rows[0] - start) > 1000;
      });
    }
    await page.keyboard.press("End");
    await page
      .locator(".row", hasPosition(page, run.at(-1).position))
      .first()
      .waitFor();
    await page.getByRole("button", { name: "Start", exact: true }).click();
    await page.locator(".row", hasPosition(page, run[0].position)).first().waitFor();
  });
});

test("the demo is followed until the user moves", async (t) => {
  const daemon = await tk.serve(t, ["--store", tk.scratch(), "--demo"]);
  await browse(link(daemon, "demo", "stream=2"), async (page) => {
    const follow = page.locator(".listing").getByRole("button", { name: "Follow" });
    const last = async () => parseInt((await cells(page, ".position")).at(-1));
    const first = await tk.until(last);
    await tk.until(async () => (await last()) > first);
    await page.locator(".listing .text .token-keyword").first().waitFor();
    await page.locator(".listing .scroller").hover();
    await tk.until(async () => {
      await page.mouse.wheel(0, -300);
      return (await follow.getAttribute("aria-pressed")) === "false";
    });
    const left = await last();
    const end = async () => (await daemon.get("captures/demo")).streams.at(-1).end;
    await tk.until(async () => (await end()) > left + 50000);
    assert.ok((await last()) < left + 10000);
    await page.keyboard.press("ArrowDown");
    await tk.until(() => page.place().at);
    await follow.click();
    await tk.until(async () => (await last()) > left + 30000 && !page.place().at);
  });
});

test("data transfers stand under their instructions, beside the cycles", async (t) => {
  await browse(link(await serve(t), "r5"), async (page) => {
    await page.locator(".is-data").first().waitFor();
    const shown = await tk.until(async () => {
      const all = await cells(page, ":is(.instruction .address, .is-data .happening)");
      return all.length >= 70 && all;
    });
    // One whose instruction is on the page before names that.
    const plain = (text) => text.replace(/ by 0x\w+|0x0*(?=\w)|^0+/g, "");
    const wanted = truth("r5", "flow.txt").flatMap(([word, address, , value]) => {
      const access = { load: "read", store: "write" }[word];
      return access ? `${access} ${value} at ${address}` : address || word === "return" ? [] : word;
    });
    // The trace leaves out some values.
    const traced = wanted.map((each, i) =>
      /^\w+ at/.test(shown[i]) ? each.replace(/ \w+/, "") : each,
    );
    assert.deepEqual(shown.slice(0, 70).map(plain), traced.slice(0, 70));
    await page.locator(".instruction .cycles", { hasText: /\d/ }).first().waitFor();
  });
});

test("the filters are kept in the URL, and say when nothing passes", async (t) => {
  const id = Number(truth("two_cores", "calls1.txt").filter((words) => words[2] === "task")[1][3]);
  const context = `EL1 NS 0x${id.toString(16)}`;
  const onlyThat = (page) =>
    tk.until(
      async () => String([...new Set(await cells(page, ".instruction .context"))]) === context,
    );
  await browse(link(await serve(t), "cores"), async (page) => {
    await page.getByLabel("Core or stream").selectOption("3@port");
    await page.getByLabel("Exception level").selectOption("EL1");
    await page.getByLabel("Security state").selectOption("non-secure");
    await page.getByLabel("Context ID").fill(String(id));
    await page.keyboard.press("Enter");
    await onlyThat(page);
    await page.reload();
    await onlyThat(page);
    assert.equal(await page.getByLabel("Context ID").inputValue(), String(id));
    await page.getByLabel("Security state").selectOption("realm");
    await notice(page, "Nothing passes the filter");
    await page.getByRole("button", { name: "Clear the filter" }).click();
    await page.locator(".instruction .context", { hasText: "EL0" }).first().waitFor();
  });
});

test("another core opens at the same time", async (t) => {
  const daemon = await serve(t);
  const timeAt = async (id, at) =>
    (await daemon.get(`captures/cores/stack?id=${id}&at=${at}`)).time;
  await browse(link(daemon, "cores", "stream=2@port&at=70000"), async (page) => {
    await page.locator(".listing .stack li").first().waitFor();
    await page.getByLabel("Core or stream").selectOption("3@port");
    await tk.until(() => page.place().stream === "3@port");
    await selected(page).waitFor();
    const [before, after] = [await timeAt(2, 70000), await timeAt(3, page.place().at)];
    assert.ok(Math.abs(after / before - 1) < 0.01, `${before} ${after}`);
  });
});

test("a filter that nothing passes stops looking until it is asked to go on", async (t) => {
  const daemon = await tk.serve(t, ["--store", storeWith({ a: longCall(150) })]);
  await browse(link(daemon, "a", "el=3"), async (page) => {
    await notice(page, /Nothing to show in the 1\d\d\.\d MB/);
    await page.getByRole("button", { name: "Look further" }).click();
    await notice(page, "Nothing passes the filter");
  });
});

test("real captures show their contexts and cycles on a tablet", tk.needsCorpus, async (t) => {
  const inputs = { juno: [tk.corpus("snapshots/juno_r1_1")], tc2: [tk.corpus("snapshots/TC2")] };
  const daemon = await tk.serve(t, ["--store", storeWith(inputs)]);
  const range = tk
    .events(...inputs.tc2, "--id", "18")
    .find((each) => each.count === 1 && each.cycles > 9);
  const tablet = { viewport: { width: 820, height: 1100 }, hasTouch: true };
  const steps = async (page) => {
    await expectAt(page, { position: String(range.offset), address: range.start });
    assert.equal(
      await selected(page).locator(".cycles").textContent(),
      range.cycles.toLocaleString("en-US"),
    );
    await page.goto(link(daemon, "juno", "stream=16@ETB_0&at=5000"));
    await selected(page).getByText("EL1 NS 0x0").waitFor();
    await page
      .getByText(/no image holds the code at 0x\w+, nor at the next/)
      .first()
      .waitFor();
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await page.shoot("listing-tablet");
  };
  await browse(link(daemon, "tc2", `stream=18@ETB_0&at=${range.offset}`), steps, tablet);
});

test("it says why there is nothing to list, and that a position is gone", async (t) => {
  const daemon = await serve(t);
  const { store: holed, inHole } = storeWithHole();
  const retaining = await tk.serve(t, ["--store", holed]);
  await browse(link(daemon, "bare", "stream=2"), async (page) => {
    await notice(page, "in the firmware's ELF file");
    const choosing = page.waitForEvent("filechooser");
    await page.locator(".listing").getByRole("button", { name: "Attach ELF" }).click();
    await (await choosing).setFiles(tk.DEMO_ELF);
    await page.locator(".instruction .function", { hasText: "reset_handler" }).first().waitFor();
    await page.getByLabel("Core or stream").selectOption("1");
    await notice(page, "not decoded");
    await page.getByRole("button", { name: "Describe the target" }).click();
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Escape");
    await page.goto(link(daemon, "a", "at=99999999"));
    await notice(page, "past the end");
    await page.goto(link(daemon, "a", "at=soon"));
    await page.getByText("at=soon: not a position").waitFor();
    for (const at of [5, inHole]) {
      await page.goto(link(retaining, "a", `at=${at}`));
      await notice(page, `Position ${at} is gone: retention deleted this part`);
      await page.locator(".is-stimulus").first().waitFor();
    }
  });
});
