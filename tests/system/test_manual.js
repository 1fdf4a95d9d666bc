// Runs the commands that the manual shows, in each page's order, and follows its links.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { server } from "../archive/s3.js";
import * as tk from "../support/program.js";
import { workbench } from "./workbench.js";

const PAGES = ["docs", "docs/reference"]
  .flatMap((folder) => readdirSync(tk.source(folder)).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith(".md"))
  .concat("README.md");
const read = (page) => readFileSync(tk.source(page), "utf8");

/** Of these, only the options can be checked. */
const NEEDS_HARDWARE = /^sudo |--source (orbtrace|ftdi|serial|sigrok)|--openocd/;

const SHOWS_LIVE_FIGURES = /^tracekeep watch/;

/** What the text around a command says that its reader has done, or will see. */
const BEFORE = { "--cacert tracekeep.crt": "openssl x509 -in tracekeep/tls.pem >tracekeep.crt" };
const EXPECTED_FAILURES = {
  "tracekeep check run.tpiu": /1 failed/,
  "tracekeep attach pump --rebuilt": /no recorder follows its files/,
};
const lookUp = (table, command) =>
  Object.entries(table).find(([part]) => command.includes(part))?.[1];

/** A command after "$" is followed by what it prints. */
function commandsOf(page) {
  const text = read(page).replace(/ \\\n +| (?<=\| ?)\n +|(?<=\|)\n {8}(?=[a-z])/g, " ");
  const pattern =
    /^ {4,}(\$ )?((?:sudo (?:-u \w+ )?|build\/)?(?:tracekeep|curl|genhtml|trc_pkt_lister) .*)\n/gm;
  return [...text.matchAll(pattern)].map(({ 0: whole, 1: prompt, 2: line, index }) => ({
    command: line.replace(/ +# .*/, "").replace(/^build\//, ""),
    shown: prompt ? text.slice(index + whole.length).match(/^(?: {4}(?!\$).*\n|\n)*/)[0] : "",
  }));
}

function assertPrints(output, shown) {
  const squeeze = (text) => text.replace(/ +/g, " ").trim();
  let rest = squeeze(output);
  for (const part of shown.split(/\n|\.\.\./).map(squeeze)) {
    assert.ok(rest.includes(part), `"${part}" is not in\n${output}`);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}

class Reader {
  constructor(t, page) {
    const cwd = workbench(page);
    const PATH = [dirname(tk.PROGRAM), cwd, process.env.PATH].join(":");
    const places = {
      XDG_DATA_HOME: cwd,
      XDG_CACHE_HOME: join(cwd, "cache"),
      HOME: join(cwd, "home"),
    };
    const env = { ...process.env, ...places, PATH, AWS_ENDPOINT_URL: server?.endpoint };
    Object.assign(this, { t, options: { cwd, env, maxBuffer: 2 ** 28 } });
  }

  shell(line) {
    return new Promise((resolve) =>
      execFile("bash", ["-o", "pipefail", "-c", line], this.options, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      ),
    );
  }

  async serve(command) {
    const line = `exec ${command.replace(/ --listen \S+/, " --require-token")} --listen 127.0.0.1:0`;
    const child = spawn("bash", ["-c", line], { ...this.options, stdio: ["ignore", "pipe", 2] });
    const closed = once(child, "close");
    this.t.after(() => (child.kill(), closed));
    const [url] = await Promise.race([once(child.stdout, "data"), closed]);
    assert.match(String(url), /^https?:/, command);
    this.address = `localhost:${new URL(String(url)).port}`;
  }

  async follow({ command, shown }) {
    if (NEEDS_HARDWARE.test(command))
      return this.succeed(`${command.replace(/^sudo (-u \w+ )?| >.*/g, "")} --help`);
    if (command.includes("s3://") && !server) return;
    if (command.startsWith("tracekeep serve")) return this.serve(command);
    if (command.includes("localhost:8421") && !this.address) await this.serve("tracekeep serve");
    if (lookUp(BEFORE, command)) await this.succeed(lookUp(BEFORE, command));
    const line = command
      .replace("localhost:8421", this.address)
      .replace("curl ", "curl -sS --fail-with-body ")
      .replace(/(.* -N .*)/, "grep -m1 ^data: <($1)");
    const failure = lookUp(EXPECTED_FAILURES, command);
    const { status, stdout, stderr } = await this.shell(line);
    assert.equal(status !== 0, Boolean(failure), `${command}\n${stdout.slice(0, 500)}${stderr}`);
    if (failure) assert.match(stdout + stderr, failure);
    if (!SHOWS_LIVE_FIGURES.test(command)) assertPrints(stdout, shown);
  }

  async succeed(line) {
    const { status, stderr } = await this.shell(line);
    assert.equal(status, 0, `${line}\n${stderr}`);
  }
}

test("the commands are found", () => {
  assert.ok(PAGES.flatMap(commandsOf).length > 80);
});

for (const page of PAGES.filter((each) => commandsOf(each).length))
  test(`the commands of ${page} work`, async (t) => {
    const reader = new Reader(t, page);
    for (const step of commandsOf(page)) await reader.follow(step);
  });

test("every link leads to a file, and to a heading of it", () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of PAGES)
    for (const [link, path, heading] of read(page).matchAll(/\]\(([^):#]*)#?([^):]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(tk.source(target)), `${page}: ${link}`);
      const headings = heading
        ? read(target)
            .match(/(?<=^#+ ).*/gm)
            .map(anchor)
        : [heading];
      assert.ok(headings.includes(heading), `${page}: ${link}`);
    }
});

test("every source file that a page names is there", () => {
  const path =
    /`((?:base|capture|storage|decode|analysis|recorder|web|daemon|tests|scripts|system|target)\/[\w./-]*)`/g;
  for (const page of PAGES)
    for (const [, name] of read(page).matchAll(path))
      assert.ok(
        [tk.source(name), tk.source(`${name}.c`), tk.built(name)].some(existsSync),
        `${page}: ${name}`,
      );
});
