// A new user's ways through the page, in Chromium.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { after, test } from "node:test";

import { ask } from "../analysis/run_truth.js";
import { RATES } from "../analysis/truth.js";
import * as tk from "../support/program.js";
import { browse } from "./browser.js";
import { drawn, hover, placed, search, selectedInstruction, tab, tracks, zoomOf } from "./steps.js";

const OFFLINE = /net::ERR_/;
const PUMP = [tk.DEMO_TRACE, "--elf", tk.DEMO_ELF, ...RATES];
const link = (page, name) => page.getByRole("link", { name }).first();

async function servePump(t) {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "pump", ...PUMP]);
  const daemon = await tk.serve(t, ["--store", store, "--source-folder", tk.source("tests/sim")]);
  return { store, daemon, url: `${daemon.url}#/pump` };
}

// It takes nine seconds to reach its fault, so it plays during the first tests.
const demo = await tk.serve({ after }, ["--store", tk.scratch(), "--demo"]);

test("the profile leads to the slowest interrupt's instructions", async (t) => {
  const { url } = await servePump(t);
  const [slowest] = ask("search", ...PUMP, "--longest", "1").matches;
  await browse(`${url}?view=profile`, async (page) => {
    const table = page.getByRole("table", { name: "Profile" });
    const first = table.locator("tbody tr").first();
    await first.getByText("crc32_byte").waitFor();
    await table.getByRole("button", { name: "Function" }).click();
    const names = await table.locator("tbody td:first-child").allTextContents();
    assert.deepEqual(names, [...names].sort(new Intl.Collator("en-US").compare));

    await page.locator(".flame").getByText("self_test_step").click();
    await page.getByRole("table", { name: "Callees" }).getByText("crc32_byte").click();
    await page
      .getByRole("table", { name: "Callers" })
      .getByRole("row", { name: /self_test_step 43,788/ })
      .waitFor();
    await table.getByRole("button", { name: "Own" }).click();
    await page.shoot("profile");

    await page.getByRole("button", { name: "Interrupts" }).click();
    await table.getByRole("button", { name: "Longest" }).click();
    await first.getByRole("link", { name: "IRQ8" }).click();
    await link(page, /Go to the slowest: 47.71 µs/).click();
    await placed(page, ({ at, zoom }) => at === slowest.position && zoom);
    const [since, until] = zoomOf(page);
    assert.ok(
      since < slowest.time &&
        until > slowest.time + slowest.duration &&
        until - since < 2 * slowest.duration,
    );
    await selectedInstruction(page).getByText("pwm_handler").waitFor();
    await hover(page, tracks(page), 0.5, /^calibrate_current_sensor/);
    await page.shoot("slowest");
  });
});

test("one box finds functions, addresses, exceptions, text and times", async (t) => {
  const { url } = await servePump(t);
  const found = (...args) => ask("search", ...PUMP, ...args).matches;
  await browse(url, async (page) => {
    const reaches = ({ position }) => placed(page, ({ at }) => at === position);
    await drawn(page);
    const calls = found("--function", "calibrate_current_sensor");
    await page.keyboard.press("/");
    await page.keyboard.type("Calibrate_cu");
    await page.getByRole("option", { name: "Slowest calibrate_current_sensor" }).waitFor();
    await page.shoot("search");
    await page.keyboard.press("Enter");
    await reaches(calls[0]);
    await page.getByRole("button", { name: "Next match" }).click();
    await reaches(calls[1]);
    await page.keyboard.press("m");
    await reaches(calls[2 % calls.length]);
    await page.keyboard.press("e");
    await reaches(calls[1]);

    await search(page, "systick", /^SysTick/);
    await reaches(found("--exception", "SysTick", "--after", calls[1].position)[0]);
    await search(page, "0X200532", /instruction address/);
    await selectedInstruction(page).getByText("00200532").waitFor();
    for (const [typed, shown] of [
      ["50 ms", /~0\.050 0/],
      [".02s", /~0\.020 0/],
      ["70,000 µs", /~0\.070 0/],
    ]) {
      await search(page, typed, /time/);
      await page.locator(".timeline").getByText(shown).waitFor();
    }
    await search(page, "slow", /Slowest interrupt/);
    await reaches(found("--longest", "1")[0]);
    await search(page, "OVERLOADED", /console text/);
    await page
      .locator(".console .line[aria-current=true]", { hasText: "motor: overloaded" })
      .waitFor();
    await drawn(page);
    await page.shoot("console");
    await page.getByLabel("Filter the console").fill("Motor:");
    const count = found("--text", "motor:").length;
    await tk.until(async () => (await page.locator(".console mark").count()) === count);
    assert.equal(await page.locator(".console .line").count(), count);

    await search(page, "never said", /console text/);
    await page.getByRole("alert").getByText("not found in this capture").waitFor();
    await page.keyboard.press("?");
    await page.getByRole("dialog", { name: "Keys" }).getByText("Follow live data").waitFor();
    await page.shoot("help");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Switch theme" }).click();
    await page.reload();
    await page.locator("html[data-theme=dark]").waitFor();
  });
});

test("the demo leads to its fault's cause, and a copied link leads back", async () => {
  let copied;
  await browse(demo.url, async (page) => {
    await link(page, "demo").click();
    await tab(page, "Events");
    await page.getByRole("link", { name: "UsageFault" }).last().click();
    const stack = page.getByRole("table", { name: "Stack, in task monitor" });
    await stack.getByText("flow_per_turn").waitFor();
    await page
      .getByRole("table", { name: "Last console lines" })
      .getByText("motor: stalled")
      .waitFor();
    await placed(page, ({ zoom }) => zoom);
    await drawn(page);
    await page.shoot("events");
    await stack.getByRole("link", { name: "main.c:55" }).click();
    await page.locator('.source .line[aria-current=true][data-line="55"]').waitFor();
    await page.locator(".source").getByText("/ motor.rpm").waitFor();
    await page.goBack();
    await stack.waitFor();
    await tab(page, "Listing");
    await page.locator(".listing .row", { hasText: "UsageFault" }).first().waitFor();
    await selectedInstruction(page).waitFor();
    copied = {
      url: page.url(),
      text: await selectedInstruction(page).locator(".address").textContent(),
    };
    copied.status = await page.getByText(/in view · cursor at/).textContent();
  });
  await browse(copied.url, async (page) => {
    await selectedInstruction(page).getByText(copied.text).waitFor();
    await page.getByText(copied.status).waitFor();
  });
  await demo.stop();
});

test("a long console scrolls from end to end, and holds few lines", async (t) => {
  const lines = Array.from({ length: 1000 }, (_, number) => `line ${number}`);
  const store = tk.scratch();
  tk.succeed([
    "import",
    "--store",
    store,
    "--name",
    "a",
    tk.file("itm", tk.printed(lines.join("\n"))),
    ...tk.RAW_ITM,
  ]);
  await browse(`${(await tk.serve(t, ["--store", store])).url}#/a?view=console`, async (page) => {
    const shown = () => page.locator(".console .line .text").allTextContents();
    for (const [way, goal] of [
      [1, lines.at(-1)],
      [-1, lines[0]],
      [1, lines.at(-1)],
    ])
      await tk.until(async () => {
        await page.getByRole("log").evaluate((node, by) => node.scrollBy(0, by), way * 2500);
        const texts = await shown();
        const first = lines.indexOf(texts[0]);
        assert.deepEqual(texts, lines.slice(first, first + Math.min(texts.length, 600)));
        return texts.includes(goal);
      });
    await page.getByRole("button", { name: "Start" }).click();
    await tk.until(async () => (await shown())[0] === lines[0]);
  });
});

test("a range is pinned and exported, and a bookmark set and deleted", async (t) => {
  const { url, store } = await servePump(t);
  await browse(
    `${url}?view=events&stream=2&at=264983.5&since=80000000&until=90000000`,
    async (page) => {
      await page.getByRole("button", { name: "Bookmark…" }).click();
      await page.getByLabel("Note").fill("the slow one");
      await page.keyboard.press("Enter");
      await link(page, "the slow one").waitFor();
      assert.equal(tk.notes(store, "pump")[0].place.offset, 264983);
      await page.getByRole("button", { name: "Delete the slow one" }).click();
      await tk.until(() => !tk.notes(store, "pump").length);

      await page.getByRole("button", { name: "Pin range…" }).click();
      await page.getByLabel("Note").fill("keep this");
      await page.keyboard.press("Enter");
      await page.getByRole("button", { name: "Unpin keep this" }).waitFor();
      assert.ok(tk.notes(store, "pump")[0].pinned);

      await page.getByRole("button", { name: "Export…" }).click();
      await page.getByLabel("Format").selectOption("console");
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByRole("button", { name: "Download" }).click(),
      ]);
      const text = readFileSync(await download.path(), "utf8");
      assert.ok(
        text.includes("[085 ms]") && !text.includes("[075 ms]") && !text.includes("stalled"),
        text,
      );
    },
  );
});

test("watches, triggers and rule violations appear live", async (t) => {
  const source = await tk.tap(t);
  const config = tk.file(
    "tracekeep.ini",
    `[store]\npath = ${tk.scratch()}\n[web]\nlisten = 127.0.0.1:0\n[source pump]\nsource = ${source.spec}\n` +
      `elf = ${tk.DEMO_ELF}\ntrace = 1=itm\ntrace = 2=etmv4,TRCCONFIGR=0x801\nframing = tpiu\n` +
      "cpu-hz = 31250000\ntimestamp-hz = 31250000\n" +
      "[trigger stall]\non = text=stalled\n[rule quick]\ninterrupt = IRQ8\nlasts-at-most = 20us\n",
  );
  const daemon = await tk.serve(t, ["--config", config]);
  const trace = readFileSync(tk.DEMO_TRACE);
  await source.send(trace);
  await tk.until(async () => (await daemon.get("captures")).captures[0]?.bytes === trace.length);
  await browse(`${daemon.url}#/pump?view=profile`, async (page) => {
    const watches = page.getByRole("region", { name: "Watches" });
    await watches.getByLabel("Function to watch").fill("regulate");
    await page.keyboard.press("Enter");
    await watches.getByText("regulate").waitFor();
    await tk.until(
      async () => (
        await source.send(trace.subarray(0, 40000)),
        watches.getByText(/[1-9][\d,]* calls.*longest/).count()
      ),
    );
    await link(watches, /Go to the slowest/).waitFor();
    await watches.getByRole("button", { name: "Stop watching regulate" }).click();
    await tk.until(async () => !(await daemon.get("captures/pump/watches")).watches.length);

    await tab(page, "Events");
    await page.getByLabel("Kind of event").selectOption("violation");
    await link(page, /IRQ8 lasted/).click();
    await page.getByRole("table", { name: /^Last calls/ }).waitFor();
    await page.getByLabel("Kind of event").selectOption("trigger");
    await link(page, /stalled/).click();
    await page.getByRole("table", { name: /^Stack/ }).waitFor();
  });
});

test("the page says that the daemon, a capture or its trace has gone", async (t) => {
  const store = tk.scratch();
  const [early, late] = ["early\n", "late\n"].map(tk.printed);
  const trace = tk.file(
    "itm",
    Buffer.concat([early, tk.chatter(900000), Buffer.from([0, 0, 0, 0, 0, 0x80]), late]),
  );
  tk.succeed(tk.recording(store, `file:${trace}`, "--max-size", "1M", ...tk.RAW_ITM));
  assert.ok(tk.captures(store)[0].streams[0].begin > 0);
  const daemon = await tk.serve(t, ["--store", store]);
  for (const place of ["view=events&stream=1&at=2", "view=timeline&zoom=0..12"])
    await browse(`${daemon.url}#/a?${place}`, (page) =>
      page.locator(".timeline").getByText("Retention has removed").waitFor(),
    );
  await browse(`${daemon.url}#/b`, async (page) => {
    page.expected = new RegExp(`404|${OFFLINE.source}`);
    await page.getByText("no capture named “b”").waitFor();
    await page.goto(`${daemon.url}#/a?view=console`);
    await page.locator(".console").getByText("late").waitFor();
    assert.equal(await daemon.stop("SIGINT"), 0);
    const alert = page.getByRole("alert").getByText("does not answer");
    await alert.waitFor();
    await tk.serve(t, ["--store", store, "--listen", new URL(daemon.url).host]);
    await alert.waitFor({ state: "hidden" });
    await page.locator(".console").getByText("late").waitFor();
  });
});

test("names, notes and console text stay text, and no inline script runs", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const name = `${markup} a+b/c?d#e&f%`;
  const store = tk.scratch();
  tk.succeed([
    "import",
    "--store",
    store,
    "--name",
    name,
    tk.file("itm", tk.printed(markup)),
    ...tk.RAW_ITM,
  ]);
  const daemon = await tk.serve(t, ["--store", store]);
  await daemon.send(
    "POST",
    `captures/${encodeURIComponent(name)}/bookmarks?text=${encodeURIComponent(markup)}`,
  );
  await browse(daemon.url, async (page) => {
    await link(page, name).click();
    await hover(page, tracks(page), 0.002, /^<img src=x/);
    for (const view of ["Console", "Events"]) {
      await tab(page, view);
      await page.getByRole("tabpanel").getByText(markup).waitFor();
    }
    await search(page, markup, /console text/);
    await page.locator(".console .line[aria-current=true]").waitFor();
    assert.equal(await page.locator("h1").textContent(), name);
    assert.equal(await page.locator("img").count(), 1);
    page.expected = /Content Security Policy/;
    await page.evaluate(() =>
      document.body.append(
        Object.assign(document.createElement("script"), { text: "window.ran = true" }),
      ),
    );
    assert.equal(await page.evaluate(() => window.ran), undefined);
  });
});

test(
  "a real trace goes from the emulated ORBTrace to the store and the page",
  tk.needsCorpus,
  async (t) => {
    const snapshot = (name) => tk.corpus(`snapshots/bugfix-exact-match/${name}`);
    const dumps = {
      "cc1.text": "0x400200",
      "cc1.init": "0x4001D8",
      "cc1.fini": "0x5CF700",
      cc1__libc_freeres_fn: "0x5CE9C0",
      cc1__libc_thread_freeres_fn: "0x5CF610",
    };
    const images = Object.entries(dumps).flatMap(([name, at]) => [
      "--image",
      `${snapshot(`${name}_dump.bin`)}@${at}`,
    ]);
    const store = tk.scratch();
    const drained = tk.scratch("drained");
    const probe = tk.withOrbtrace(snapshot("cstrace.bin"), "--drained-file", drained);
    const daemon = await tk.serve(t, ["--store", store, "--core", "cortex-a53", ...images], probe);
    await tk.until(
      async () =>
        existsSync(drained) && (await daemon.get("captures")).captures[0]?.streams[0]?.end > 600000,
    );

    await browse(daemon.url, async (page) => {
      await page.getByRole("link", { name: "orbtrace-FAKE0001" }).first().click();
      await search(page, "0x50bbd0", /instruction address/);
      await selectedInstruction(page).getByText("0050bbd0").waitFor();
      await hover(page, tracks(page), 0.5, /^0x|^\(near/);
      await page.shoot("orbtrace");
    });

    assert.equal(await daemon.stop(), 0);
    assert.equal(tk.summary("--store", store, "orbtrace-FAKE0001").instructions, 7581461);
    assert.equal(tk.captures(store)[0].gaps, 0);
  },
);
