// The timeline in Chromium: by mouse, keys and fingers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { ask } from "../analysis/run_truth.js";
import { capture, ELF, RATES } from "../analysis/truth.js";
import * as tk from "../support/program.js";
import { browse } from "./browser.js";
import {
  drag,
  drawn,
  hover,
  placed,
  pointAt,
  ruler,
  search,
  selectedInstruction,
  tab,
  tracks,
  zoomOf,
} from "./steps.js";

const store = tk.scratch();
const bring = (name, ...input) =>
  tk.succeed(["import", "--store", store, "--name", name, ...input]);
const target = [
  "--elf",
  tk.DEMO_ELF,
  ...RATES,
  "--trace",
  "1=itm",
  "--trace",
  "2=etmv4,TRCCONFIGR=0x801",
];
bring("pump", tk.DEMO_TRACE, ...target);
bring(
  "long",
  tk.file("long", Buffer.concat(Array(8).fill(readFileSync(tk.DEMO_TRACE)))),
  ...target,
);
bring("overflow", capture("overflow"), "--elf", ELF);
bring("cores", capture("two_cores"));
tk.succeed(["index", "--store", store, "long"]);

const near = (value, expected, within) =>
  assert.ok(Math.abs(value - expected) <= within, `${value}, not ${expected}`);

/** Does something, and gives the zoom that the URL then holds. */
async function zoomAfter(page, action) {
  const { zoom } = page.place();
  await action();
  await placed(page, (place) => place.zoom && place.zoom !== zoom);
  return zoomOf(page);
}

test("the timeline", async (t) => {
  const daemon = await tk.serve(t, ["--store", store]);
  const open = (place, steps, options) => browse(`${daemon.url}#/${place}`, steps, options);

  await t.test("goes from a sketch's slowest interrupt to its instructions", () =>
    open("long", async (page) => {
      const { until } = await daemon.get("captures/long/timeline?id=2");
      const range = ["--since", "300ms", "--until", "370ms"];
      const [slowest] = ask("search", "--store", store, "long", "--longest", "1", ...range).matches;
      await hover(page, tracks(page), 0.45, /^self_test_task\s+Sampled/);
      await page.shoot("timeline-sketch");
      await page.mouse.click(
        ...(await hover(
          page,
          tracks(page),
          slowest.time / until,
          /^IRQ8\s+~47.* the slowest here/,
        )),
      );
      await placed(page, ({ at }) => at === slowest.position);
      await selectedInstruction(page).getByText("pwm_handler").waitFor();

      await page.mouse.move(0, 0);
      for (let presses = 0; presses < 24; presses++) await page.keyboard.press("w");
      const [since, end] = await tk.until(
        () => zoomOf(page)?.[1] - zoomOf(page)?.[0] < 150000 && zoomOf(page),
      );
      const share = (slowest.time + slowest.duration / 2 - since) / (end - since);
      const point = await hover(
        page,
        tracks(page),
        share,
        /^calibrate_current_sensor\s+~42\.\d+ µs/,
      );
      await page.mouse.dblclick(...point);
      await placed(page, ({ zoom }) => zoom !== `${since}..${end}`);
      near(zoomOf(page)[1] - zoomOf(page)[0], 42200 * 1.16, 500);
      await selectedInstruction(page).getByText("calibrate_current_sensor").waitFor();
    }),
  );

  await t.test("zooms at the pointer, and pans by keys, drags and the minimap", () =>
    open("pump?view=timeline&zoom=40000000..60000000", async (page) => {
      await drawn(page);
      await page.mouse.move(...(await pointAt(tracks(page), 0.25)));
      const [since, until] = await zoomAfter(page, () => page.mouse.wheel(0, -220));
      near(since, 42.5e6, 2e4);
      near(until, 52.5e6, 2e4);
      near((await zoomAfter(page, () => page.keyboard.press("d")))[0], since + 1e6, 2);
      near((await zoomAfter(page, () => page.keyboard.press("a")))[0], since, 2);
      const wider = await zoomAfter(page, () => page.keyboard.press("s"));
      assert.ok(wider[0] < since && wider[1] > until);

      const minimap = page.getByRole("img", { name: /^The whole capture/ });
      const centred = await zoomAfter(page, async () =>
        page.mouse.click(...(await pointAt(minimap, 0.8, 10))),
      );
      near((centred[0] + centred[1]) / 2, 0.8 * 94.18e6, 2e5);
      await page.keyboard.down("Shift");
      await drag(page, await pointAt(tracks(page), 0.2), await pointAt(tracks(page), 0.7));
      await page.keyboard.up("Shift");
      await tk.until(() => Math.abs(zoomOf(page)[1] - (centred[0] + centred[1]) / 2) < 5e4);
    }),
  );

  await t.test("a drag measures, and selects the range for every view", () =>
    open("pump?zoom=0..50000000", async (page) => {
      await drawn(page);
      await drag(page, await pointAt(tracks(page), 0.2), await pointAt(tracks(page), 0.6));
      const { since, until } = await placed(page, (place) => place.until);
      near(since, 10e6, 5e4);
      near(until, 30e6, 5e4);
      await page.getByText(/^(20|19\.9\d|20\.0\d) ms selected/).waitFor();
      const { instructions } = ask(
        "profile",
        "--store",
        store,
        "pump",
        "--since",
        since,
        "--until",
        until,
      );
      await tab(page, "Profile");
      await page.getByText(`${instructions.toLocaleString("en-US")} instructions`).waitFor();
      await tab(page, "Console");
      const lines = page.locator(".console .line .text");
      await lines.first().waitFor();
      assert.ok((await lines.allTextContents()).every((line) => /^\[0(1\d|2\d|30) ms/.test(line)));
      await tab(page, "Events");
      await page.getByText("No such event in the selected range").waitFor();
      await page.keyboard.press("Escape");
      await page.getByRole("link", { name: "UsageFault" }).waitFor();
      await page.goBack();
      await page.getByText("ms selected").waitFor();
    }),
  );

  await t.test("shows values, lines, faults and gaps, and each leads somewhere", async () => {
    await open("pump?zoom=94100000..94177000", async (page) => {
      await hover(page, tracks(page), 0.95, /^0\s+Port 1/);
      await hover(page, tracks(page), 44640 / 77000, /motor: stalled/);
      await page.mouse.click(...(await hover(page, ruler(page), 55200 / 77000, /^UsageFault/)));
      await page
        .getByRole("table", { name: /^Stack/ })
        .getByText("flow_per_turn")
        .waitFor();
    });
    const [gap] = ask(
      "search",
      "--store",
      store,
      "overflow",
      "--id",
      "2",
      "--gap",
      "--count",
      "3",
    ).matches.slice(-1);
    await open(`overflow?zoom=${gap.time - 200}..${gap.time + 200}`, async (page) => {
      await page.mouse.click(...(await hover(page, ruler(page), 0.5, /^Gap: overflow/)));
      await placed(
        page,
        ({ at, view }) => parseInt(at) === parseInt(gap.position) && view === "events",
      );
      await page.getByRole("table", { name: /^Last calls/ }).waitFor();
      await page.shoot("timeline-gap");
    });
  });

  await t.test("puts the cursor in the core that is clicked", () =>
    open("cores?view=timeline", async (page) => {
      await drawn(page);
      await page.mouse.click(...(await pointAt(tracks(page), -0.05, 10)));
      await drawn(page);
      await page.mouse.click(...(await pointAt(tracks(page), 0.3, 52)));
      await placed(page, ({ stream, at }) => stream?.startsWith("3") && at);
      await page.getByText(/cursor at/).waitFor();
    }),
  );

  await t.test("works with fingers on a tablet", () =>
    open(
      "pump?zoom=40000000..60000000",
      async (page) => {
        await drawn(page);
        const device = await page.context().newCDPSession(page);
        async function touch(canvas, down, ...steps) {
          for (const [at, shares] of steps.entries()) {
            const points = await Promise.all(shares.map((share) => pointAt(canvas, share, down)));
            const touchPoints = points.map(([x, y], id) => ({ x, y, id }));
            await device.send("Input.dispatchTouchEvent", {
              type: at ? "touchMove" : "touchStart",
              touchPoints,
            });
          }
          await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
        }
        await touch(tracks(page), 200, [0.7], [0.45], [0.2]);
        await tk.until(() => Math.abs(zoomOf(page)[0] - 50e6) < 1e5);
        await touch(tracks(page), 200, [0.4, 0.6], [0.3, 0.7]);
        await tk.until(() => Math.abs(zoomOf(page)[1] - zoomOf(page)[0] - 10e6) < 2e5);
        await touch(ruler(page), 10, [0.1], [0.3], [0.5]);
        await page.getByText(/^(4|3\.9\d+|4\.0\d+) ms selected/).waitFor();
        for (const view of ["Listing", "Source", "Console", "Events", "Profile"]) {
          await tab(page, view);
          assert.ok(
            await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
            view,
          );
        }
        await search(page, "regul", /^regulate/);
        await page.getByRole("table", { name: "Callers" }).waitFor();
        await page.shoot("tablet");
      },
      { viewport: { width: 820, height: 1100 }, hasTouch: true },
    ),
  );
});

test("live data is followed until the user moves", async (t) => {
  const daemon = await tk.serve(t, ["--store", tk.scratch(), "--demo"]);
  await tk.until(async () => (await daemon.get("captures")).captures[0]?.bytes);
  await browse(`${daemon.url}#/demo?view=timeline`, async (page) => {
    const asked = [];
    page.on(
      "request",
      (request) =>
        request.url().includes("timeline?id=2") && asked.push(new URL(request.url()).searchParams),
    );
    const ends = () =>
      asked.filter((query) => query.has("until")).map((query) => query.get("until"));
    await page.getByRole("button", { name: "Live", pressed: true }).waitFor();
    await tk.until(() => new Set(ends()).size > 1);
    await page.getByRole("button", { name: "Zoom in" }).click();
    await page.getByRole("button", { name: "Live", pressed: false }).waitFor();
    const { zoom } = await placed(page, (place) => place.zoom);
    const count = ends().length;
    await tk.until(() => ends().length > count + 2);
    assert.deepEqual([new Set(ends().slice(count + 1)).size, page.place().zoom], [1, zoom]);
    await page.keyboard.press("l");
    await page.getByRole("button", { name: "Live", pressed: true }).waitFor();
    await tk.until(() => ends().at(-1) - ends()[count + 1] > 5e6);
  });
});
