// What a client is told past each limit on connections and requests.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { test } from "node:test";

import * as tk from "../support/program.js";
import { serve } from "./client.js";

const CAPTURES = "/api/v1/captures";

async function assertRefused(answer, status, cause) {
  const { status: given, text } = await answer;
  assert.equal(given, status, text);
  assert.match(JSON.parse(text).error, cause);
}

/** A request whose answer has begun, and is not read. */
async function hold(client, path) {
  const socket = connect(client.port, "127.0.0.1").on("error", () => {});
  socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  await once(socket, "readable");
  assert.match(String(socket.read(12)), / 200$/);
  return socket;
}

const recovers = (client, path) =>
  tk.until(async () => (await client.status("HEAD", path)) === 200);

test("a connection past the limit is told so, and served once another closes", async (t) => {
  const client = await serve(t, tk.scratch());
  const sockets = [];
  while (sockets.length < 128) sockets.push(await hold(client, "/healthz"));
  await assertRefused(client.send("GET", CAPTURES), 503, /128 are open.*; close/);
  sockets.pop().destroy();
  await recovers(client, CAPTURES);
  sockets.forEach((socket) => socket.destroy());
  tk.assertWithinCap(client.daemon);
});

test("pages that follow the daemon cannot take all of its connections", async (t) => {
  const client = await serve(t, tk.scratch());
  const feeds = [];
  while (feeds.length < 64) feeds.push(await hold(client, "/api/v1/live"));
  await assertRefused(client.send("GET", "/api/v1/live"), 503, /64 pages/);
  const { text } = await client.send("GET", "/api/v1/live", { accept: "text/event-stream" });
  assert.match(JSON.parse(text.match(/^event: captures\ndata: (.*)\n\n$/)[1]).error, /64 pages/);
  assert.equal(await client.status("GET", CAPTURES), 200);
  feeds.pop().destroy();
  await recovers(client, "/api/v1/live");
  feeds.forEach((feed) => feed.destroy());
  tk.assertWithinCap(client.daemon);
});

test("a long URL is refused with the limit", async (t) => {
  const client = await serve(t, tk.scratch());
  const padded = (size) => client.send("GET", `${CAPTURES}?a=${"x".repeat(size)}`);
  assert.equal((await padded(32000)).status, 200);
  for (const size of [33000, 60000]) await assertRefused(padded(size), 414, /32 KiB; shorten/);
  tk.assertWithinCap(client.daemon);
});

test("slow questions and exports take turns, and the recording loses nothing", async (t) => {
  const store = tk.scratch();
  const long = tk.file("long", Buffer.concat(Array(50).fill(readFileSync(tk.DEMO_TRACE))));
  tk.succeed(["import", "--store", store, "--name", "long", long, ...tk.DEMO_TARGET]);
  const client = await serve(t, store, "--demo");
  const download = `${CAPTURES}/long/export?id=2`;
  const exports = [await hold(client, download), await hold(client, download)];
  await assertRefused(client.send("GET", download), 503, /2 others/);
  exports.forEach((socket) => socket.destroy());
  await recovers(client, download);

  const slow = `${CAPTURES}/long/search?address=0x2&id=2`;
  const statuses = await Promise.all(Array.from({ length: 24 }, () => client.status("GET", slow)));
  assert.ok(
    statuses.includes(200) && statuses.every((each) => [200, 503].includes(each)),
    statuses,
  );
  const demo = JSON.parse((await client.send("GET", `${CAPTURES}/demo`)).text);
  assert.deepEqual([demo.state, demo.gaps], ["recording", 0]);
  tk.assertWithinCap(client.daemon);
});

test("a request that gets no turn is told so, and a source can still be stopped", async (t) => {
  const store = tk.scratch();
  tk.succeed(["import", "--store", store, "--name", "a", tk.DEMO_TRACE]);
  const client = await serve(t, store, "--demo");

  // While another program edits the notes, each bookmark holds its turn for three seconds.
  const editor = spawn("flock", [`${store}/packs/${tk.captures(store)[0].uuid}`, "cat"]);
  t.after(() => editor.stdin.end());
  editor.stdin.write("locked");
  await once(editor.stdout, "data");
  const post = (path) => client.send("POST", path, { "x-tracekeep": "1" });
  const answers = Array.from({ length: 40 }, () => post(`${CAPTURES}/a/bookmarks`));
  assert.equal((await post("/api/v1/sources/demo/stop")).status, 200);
  const refused = (await Promise.all(answers)).filter(({ status }) => status !== 409);
  assert.ok(refused.length > 0 && refused.length <= 32, String(refused.length));
  for (const answer of refused) await assertRefused(answer, 503, /busy with 8 others/);
  tk.assertWithinCap(client.daemon);
  assert.equal(await client.status("GET", CAPTURES), 200);
});
