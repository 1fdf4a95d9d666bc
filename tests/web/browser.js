// Opens the page in Chromium. Screenshots go to tests/web/ in the build tree.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { after } from "node:test";

import { chromium } from "playwright-core";

import * as tk from "../support/program.js";
import { strayRequest } from "./openapi.js";

// Each window would load two pages of Chromium's own for its address bar, and start a spare process.
// This list takes the place of Playwright's, so it repeats those that bear on the page.
const UNWANTED = [
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"],
  ...["PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"],
  ...[
    "HttpsUpgrades",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
    "RenderDocument",
    "Translate",
  ],
];
const browser = await chromium.launch({
  executablePath: String(execSync("command -v chromium")).trim(),
  env: { ...process.env, LC_ALL: "C.UTF-8" }, // or it cannot open a file whose name is not ASCII
  chromiumSandbox: process.getuid() !== 0,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-smooth-scrolling",
    `--disable-features=${UNWANTED}`,
  ],
});
after(() => browser.close());

/**
 * Runs the steps. Fails on any console error that page.expected does not match, and on any request
 * but for the page's files and what web/openapi.json describes.
 */
export async function browse(url, steps, options) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, ...options });
  const problems = [];
  page.expected = /$^/;
  const note = (text) => page.expected.test(text) || problems.push(text);
  page.on("console", (message) => message.type() === "error" && note(message.text()));
  page.on("pageerror", (error) => note(error.stack));
  page.on("request", (request) => {
    const problem = strayRequest(request.method(), request.url(), request.headers().referer);
    if (problem) problems.push(problem);
  });
  page.setDefaultTimeout(Number(process.env.TRACEKEEP_PATIENCE_MS ?? 120000));
  page.place = () => Object.fromEntries(new URLSearchParams(page.url().split("?")[1]));
  // The view must redraw in both themes. Pictures are costly, so they are taken only on request.
  page.shoot = async (name) => {
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      if (process.env.TRACEKEEP_SCREENSHOTS)
        await page.screenshot({ path: tk.built(`tests/web/${name}-${colorScheme}.png`) });
    }
  };
  try {
    await page.goto(url);
    await steps(page);
  } catch (error) {
    await page.screenshot({ path: tk.built("tests/web/failure.png") });
    error.message += `\n${problems.join("\n")}`;
    throw error;
  } finally {
    await page.close();
  }
  assert.deepEqual(problems, []);
}
