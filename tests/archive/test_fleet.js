// A fleet's archive in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";

import * as tk from "../support/program.js";
import { browse } from "../web/browser.js";
import { checkAnswer, operationOf } from "../web/openapi.js";
import { drawn, selectedInstruction, tab } from "../web/steps.js";
import { RATES, refusal, storeOfPacks, test } from "./s3.js";

async function checkedOverview(daemon) {
  const url = new URL(`${daemon.url}api/v1/captures`);
  const text = await (await fetch(url)).text();
  return checkAnswer(operationOf("GET", url), 200, "application/json", text, "overview").value;
}

/** A desk looks for news every 15 seconds, so its clock is hurried where a preload is safe. */
function hurried() {
  if (process.env.TRACEKEEP_SANITIZED || process.env.TRACEKEEP_PROGRAM) return [];
  const library = execFileSync("faketime", ["-m", "-f", "+0", "printenv", "LD_PRELOAD"]);
  return ["env", `LD_PRELOAD=${String(library).trim()}`, "FAKETIME=+0 x5"];
}

async function startAppliance(t, archive, name, send, more) {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const config = `
    [store]
    path = ${store}
    [web]
    listen = 127.0.0.1:0
    [archive]
    to = ${archive.url}
    appliance = ${name}
    send = ${send}
    [source pump]
    source = ${tap.spec}
    elf = ${tk.DEMO_ELF}
    framing = tpiu
    trace = 1=itm
    trace = 2=etmv4,TRCCONFIGR=0x801
    cpu-hz = ${RATES[1]}
    timestamp-hz = ${RATES[3]}
    [trigger faults]
    on = fault
    after = 500ms
    ${more}`;
  const daemon = await tk.serve(t, ["--config", tk.file("tracekeep.ini", config)]);
  await tap.send(readFileSync(tk.DEMO_TRACE));
  return { store, daemon };
}

test("two daemons archive and vanish, and a third shows both faults", async (t, archive) => {
  const rule = "[rule pwm-is-quick]\ninterrupt = IRQ8\nlasts-at-most = 20us";
  const appliances = [
    await startAppliance(t, archive, "rig-north", "all", rule),
    await startAppliance(t, archive, "rig-south", "pinned", ""),
  ];
  await tk.until(async () => {
    const { events } = (await archive.list()).fleet;
    const count = (kind) => events.filter((event) => event.kind === kind && event.position).length;
    return count("fault") === 2 && count("violation");
  });
  await checkedOverview(appliances[0].daemon);
  for (const { store, daemon } of appliances) {
    assert.equal(await daemon.stop(), 0);
    rmSync(store, { recursive: true });
  }

  archive.forgetCache();
  const desk = await tk.serve(t, archive.store);
  await checkedOverview(desk);
  await browse(desk.url, async (page) => {
    const events = page.getByRole("table", { name: "Faults and violations" });
    await events
      .getByRole("row", { name: /pwm-is-quick.*Violation rig-north pump/ })
      .first()
      .waitFor();
    await page.shoot("fleet");
    for (const name of ["rig-north", "rig-south"]) {
      const section = page.getByRole("region", { name });
      await section.getByText(/Last heard from (just now|\d+ min ago)/).waitFor();
      await section.getByRole("link", { name: "pump" }).waitFor();
      await events.getByRole("row", { name }).getByRole("link", { name: "UsageFault" }).click();
      await page.getByRole("heading", { name: `${name}/pump` }).waitFor();
      await page
        .getByRole("table", { name: "Stack, in task monitor" })
        .getByText("flow_per_turn")
        .waitFor();
      await page
        .getByRole("table", { name: "Last console lines" })
        .getByText("motor: stalled")
        .waitFor();
      await drawn(page);
      await page.shoot("fleet-fault");
      await tab(page, "Listing");
      await selectedInstruction(page).waitFor();
      assert.equal(await page.getByRole("button", { name: "ELF…" }).count(), 0);
      await page.getByRole("link", { name: "tracekeep" }).click();
    }
  });
  assert.equal(await desk.stop(), 0);
});

test("the desk sees an appliance come, and says when the archive fails", async (t, archive) => {
  const desk = await tk.serve(t, archive.store, hurried());
  const markup = "<img src=x onerror=alert(1)>";
  await browse(desk.url, async (page) => {
    await page.getByText("No appliance has sent anything").waitFor();
    await archive.send(storeOfPacks(10, markup).store, "--appliance", markup);
    await page.getByRole("region", { name: markup }).getByRole("link", { name: markup }).waitFor();
    assert.equal(await page.locator("img").count(), 1);
    archive.relay.meddle = (_, answer) => refusal(answer, 403, "AccessDenied");
    await page.getByText(/may be out of date.*access is denied/).waitFor();
  });
});

test("an appliance's page shows its backlog, and why it grows", async (t, archive) => {
  archive.relay.meddle = (_, answer) => refusal(answer, 404, "NoSuchBucket");
  const daemon = await tk.serve(t, ["--store", storeOfPacks(3e5).store, "--archive", archive.url]);
  await browse(daemon.url, async (page) => {
    const card = page.getByRole("article", { name: "Archive" });
    await card.getByText("there is no such bucket").waitFor();
    await page
      .locator('[data-label="Backlog"]')
      .getByText(/^1\.\d MB$/)
      .waitFor();
    await page.shoot("backlog");
    archive.relay.meddle = undefined;
    await card.getByText("up to date").waitFor();
  });
});
