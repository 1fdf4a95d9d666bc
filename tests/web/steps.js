// What a user does on a capture's page.
import assert from "node:assert/strict";

import * as tk from "../support/program.js";

const [GUTTER, MARGIN] = [124, 8];

export const drawn = (page) => page.locator(".timeline[aria-busy=false]").waitFor();
export const tab = (page, name) => page.getByRole("tab", { name }).click();
export const zoomOf = (page) => page.place().zoom?.split("..").map(Number);
export const tracks = (page) => page.getByRole("img", { name: /^Tracks/ });
export const ruler = (page) => page.getByRole("img", { name: "Times and events" });
export const selectedInstruction = (page) => page.locator(".row.instruction[aria-current=true]");

/** Waits until the URL's place passes the test, and returns it. */
export const placed = (page, passes) => tk.until(() => passes(page.place()) && page.place());

export async function search(page, text, option) {
  await page.getByRole("combobox", { name: "Search" }).fill(text);
  await page.getByRole("option", { name: option }).first().click();
}

/** The point at that share of a canvas' time axis. */
export async function pointAt(canvas, share, down = 30) {
  const { x, y, width } = await canvas.boundingBox();
  return [x + GUTTER + share * (width - GUTTER - MARGIN), y + down];
}

/** Finds the height at which the tooltip says that, moves the mouse there, and returns the point. */
export async function hover(page, canvas, share, pattern) {
  await drawn(page);
  const [x, top] = await pointAt(canvas, share, 0);

  // The mouse would wait for a frame at each height.
  const tips = await canvas.evaluate((node, clientX) => {
    const { y, height } = node.getBoundingClientRect();
    return Array.from({ length: Math.ceil((height - 2) / 8) }, (_, step) => {
      const down = 2 + 8 * step;
      node.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY: y + down }));
      return { down, text: document.querySelector(".tooltip:not([hidden])")?.innerText ?? "" };
    });
  }, x);
  const tip = tips.find(({ text }) => pattern.test(text));
  assert.ok(tip, `no tooltip like ${pattern} among ${JSON.stringify(tips)}`);
  await page.mouse.move(x, top + tip.down);
  assert.match(await page.locator(".tooltip:not([hidden])").innerText(), pattern);
  return [x, top + tip.down];
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 4 });
  await page.mouse.up();
}
