// What the program says about itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";

import * as tk from "../support/program.js";

const commands = [...tk.succeed(["--help"]).matchAll(/^ {2}([a-z-]+) /gm)].map(([, name]) => name);

test("every command has help, with an example of its own options", () => {
  assert.ok(commands.length > 30);
  for (const command of commands) {
    const help = tk.succeed([command, "--help"]);
    const [options, example] = help.split("Example:\n");
    assert.ok(example.startsWith(`  tracekeep ${command} `), command);
    for (const [option] of example.matchAll(/--[a-z-]+/g))
      assert.match(options, new RegExp(`^  ${option}[= ]`, "m"), command);
  }
  assert.equal(tk.succeed(["help", "decode"]), tk.succeed(["decode", "--help"]));
});

test("a mistyped command or option gets the one that was meant", () => {
  for (const [typed, meant] of [
    ["decod", "decode"],
    ["sevre", "serve"],
    ["LIST", "list"],
    ["prof", "profile"],
    ["check_config", "check-config"],
    ["list --fromat json", "--format"],
    ["record --maxsize=1G", "--max-size"],
    ["decode -elf a", "--elf"],
  ])
    tk.refuse(typed.split(" "), 2, new RegExp(`; did you mean ${meant}\\?$`));
  for (const typed of ["x", "frobnicate", "list --zzz"])
    tk.refuse(typed.split(" "), 2, /; see tracekeep .*--help$/);
});

function complete(...words) {
  const script = `. /usr/share/bash-completion/bash_completion; . "$0"
    COMP_WORDS=(tracekeep "$@") COMP_CWORD=$# COMP_LINE="tracekeep $*"; COMP_POINT=\${#COMP_LINE}
    _tracekeep tracekeep 2>/dev/null; echo "\${COMPREPLY[@]}"`;
  return execFileSync("bash", ["-c", script, tk.source("system/tracekeep.bash"), ...words], {
    encoding: "utf8",
    env: { ...process.env, PATH: `${dirname(tk.PROGRAM)}:${process.env.PATH}` },
  }).trim();
}

test("bash completes commands, options, captures and files", () => {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "zebra", tk.DEMO_TRACE]);
  assert.equal(complete("prof"), "profile");
  assert.equal(complete("decode", "--thr"), "--threads");
  assert.equal(complete("before", "--store", store, "zeb"), "zebra");
  assert.equal(complete("decode", "--elf", tk.DEMO_ELF.slice(0, -2)), tk.DEMO_ELF);
});

test("every command has a manual page, with its options and example", () => {
  const read = (page) =>
    execFileSync("man", ["--warnings", "-l", tk.built(`system/man/${page}.1`)], {
      encoding: "utf8",
      env: { ...process.env, MANWIDTH: "200" },
    });
  const overview = read("tracekeep");
  for (const command of commands) assert.ok(overview.includes(`tracekeep-${command}(1)`), command);
  assert.match(read("tracekeep-decode"), /--threads=N\s+The most threads.*tracekeep decode trace/s);
});
