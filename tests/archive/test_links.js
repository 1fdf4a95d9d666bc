// Credentials, certificates, clocks, limits, and links and servers that fail.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";

import * as tk from "../support/program.js";
import {
  packsOf,
  refusal,
  sentPacks,
  server,
  sha256,
  storeOfPacks,
  storeOfRuns,
  test,
} from "./s3.js";
import { BUCKET, KEYS } from "./seaweed.js";

const SECRETS = new RegExp(Object.values(KEYS).join("|").replace("+", "\\+"));
const NO_KEYS = [
  "env",
  ...Object.keys(KEYS).flatMap((name) => ["-u", name]),
  `HOME=${tk.scratch()}`,
];
const sending = (store, url) => ["archive", "--store", store, "--to", url];
const sendSlowly = (t, store, { url }, rate) =>
  tk.serve(t, ["--store", store, "--archive", url, "--upload-rate", rate]);

function credentialsFile(text, mode = 0o600) {
  const path = tk.file("credentials", text);
  chmodSync(path, mode);
  return path;
}

/** TLS with a certificate of its own, in front of the relay. */
async function tlsFront(t, relay) {
  const [key, cert] = [tk.scratch("key"), tk.scratch("cert")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
    { stdio: "ignore" },
  );
  const front = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
    const onward = connect(new URL(relay.endpoint).port, "127.0.0.1");
    for (const each of [socket, onward]) each.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  }).listen(0, "127.0.0.1");
  t.after(() => front.close());
  await once(front, "listening");
  return { cert, endpoint: `AWS_ENDPOINT_URL=https://127.0.0.1:${front.address().port}` };
}

test("each refusal names its cause, and never a credential", async (t, archive) => {
  const { store } = storeOfPacks(10);
  const front = await tlsFront(t, archive.relay);
  for (const [wrapper, cause, url = archive.url] of [
    [["env", "AWS_ACCESS_KEY_ID=OTHER"], /does not know the access key/],
    [["env", "AWS_SECRET_ACCESS_KEY=other"], /refuses the secret key/],
    [NO_KEYS, /no credentials for it; set AWS_ACCESS_KEY_ID/],
    [[], /no such bucket/, "s3://nonesuch/x"],
    [["env", front.endpoint], /certificate is not trusted.*AWS_CA_BUNDLE/],
    [["env", "AWS_ENDPOINT_URL=http://127.0.0.1:1"], /cannot be reached/],
    [
      ["env", `AWS_ENDPOINT_URL=http://${Object.values(KEYS)[0]}:x@127.0.0.1:1`],
      /no user or password/,
    ],
    [
      ["env", "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0", "faketime", "-f", "-2h"],
      /clock is 1(19|20) minutes behind/,
    ],
  ])
    for (const { stderr } of await Promise.all(
      [sending(store, url), ["list", "--store", url]].map((args) =>
        archive.refuse(args, 1, cause, wrapper),
      ),
    ))
      assert.doesNotMatch(stderr, SECRETS);

  for (const [status, code, cause] of [
    [301, "PermanentRedirect", /another region; set AWS_REGION to eu-west-3/],
    [400, "ExpiredToken", /renew the credentials/],
    [404, "", /no answer of S3/],
  ]) {
    archive.relay.meddle = (_, answer) =>
      refusal(answer, status, code, {
        "x-amz-bucket-region": "eu-west-3",
        Location: `${archive.relay.endpoint}/moved`,
      });
    assert.doesNotMatch(
      (await archive.refuse(sending(store, archive.url), 1, cause)).stderr,
      SECRETS,
    );
  }
  assert.ok(!archive.relay.log.some(({ url }) => url === "/moved"));
  archive.relay.meddle = undefined;
  const trusting = await archive.run(sending(store, archive.url), [
    "env",
    front.endpoint,
    `AWS_CA_BUNDLE=${front.cert}`,
  ]);
  assert.equal(trusting.status, 0, trusting.stderr);
});

test("a private file gives the keys and the server, however it was saved", async (t, archive) => {
  const { store } = storeOfPacks(10);
  const lines = [
    ...Object.entries(KEYS).map(([key, value]) => `${key.toLowerCase()} = ${value}`),
    `endpoint_url=${archive.relay.endpoint}/`,
  ];
  const bare = [...NO_KEYS, "AWS_ENDPOINT_URL=http://127.0.0.1:1"];
  for (const [text, more = []] of [
    [`[default]\n${lines.join("\n")}\n`],
    [`\ufeff; lab\r\n\r\n[Default]\r\n${lines.join(" \r\n")}`],
    [lines.join("\n")],
    [`[default]\naws_access_key_id = no\n[lab]\n${lines.join("\n")}`, ["AWS_PROFILE=lab"]],
  ]) {
    const result = await archive.run(
      [...sending(store, archive.url), "--credentials", credentialsFile(text)],
      [...bare, ...more],
    );
    assert.equal(result.status, 0, result.stderr);
  }
  const listing = ["list", ...archive.store];
  const named = (path) => [...NO_KEYS, `AWS_SHARED_CREDENTIALS_FILE=${path}`];
  assert.equal((await archive.run(listing, named(credentialsFile(lines.join("\n"))))).status, 0);
  await archive.refuse(
    listing,
    1,
    /every user can read.*chmod 600/,
    named(credentialsFile(lines.join("\n"), 0o644)),
  );
  await archive.refuse(
    listing,
    1,
    /lacks aws_access_key_id or aws_secret/,
    named(credentialsFile(lines[0])),
  );

  archive.relay.meddle = (_, answer, { headers }) =>
    refusal(
      answer,
      400,
      headers["x-amz-security-token"] === "abc" && /security-token/.test(headers.authorization)
        ? "ExpiredToken"
        : "",
    );
  await archive.refuse(listing, 1, /ExpiredToken/, ["env", "AWS_SESSION_TOKEN=abc\n"]);
});

test("a daemon records through wrong credentials, says so, and takes up mended ones", async (t, archive) => {
  const [store, tap] = [tk.scratch(), await tk.tap(t)];
  const keys = `aws_access_key_id = ${KEYS.AWS_ACCESS_KEY_ID}\naws_secret_access_key = `;
  const credentials = credentialsFile(`${keys}wrong`);
  const config = tk.file(
    "tracekeep.ini",
    `[store]\npath = ${store}\n[web]\nlisten = 127.0.0.1:0\n[archive]\nto = ${archive.url}\ncredentials = ${credentials}\n` +
      `[source a]\nsource = ${tap.spec}\nframing = none\ntrace = 1=itm\nmax-size = 2M\n`,
  );
  const daemon = await tk.serve(t, ["--config", config]);
  await tap.send(tk.chatter(120000));
  const overview = await tk.until(async () => {
    const now = await daemon.get("captures");
    return (
      now.archive.problem &&
      now.captures[0]?.bytes === 600000 &&
      now.captures[0].archive?.waiting_bytes &&
      now
    );
  });
  assert.match(overview.archive.problem, /refuses the secret key/);
  execFileSync("tee", [credentials], { input: keys + KEYS.AWS_SECRET_ACCESS_KEY });
  await tk.until(async () => (await daemon.metric('archive_stored_bytes{capture="a"}')) > 0);
  await tk.until(() => daemon.metric("archive_up"));
  const seen = [
    JSON.stringify([overview, await daemon.get("captures")]),
    await (await fetch(`${daemon.url}metrics`)).text(),
    readFileSync(`/proc/${daemon.child.pid}/cmdline`, "latin1"),
    daemon.stderr,
    ...readdirSync(store, { recursive: true })
      .map((name) => join(store, name))
      .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : [])),
  ];
  assert.doesNotMatch(seen.join(), SECRETS);
  assert.equal(daemon.stderr.match(/refuses the secret key/g).length, 1);
  assert.equal(await daemon.stop(), 0);
});

test("passing failures are tried again, and bytes that change on the way are refused", async (t, archive) => {
  const { store, bytes } = storeOfPacks(3e5);
  const mishaps = [
    (answer) => refusal(answer, 503, "SlowDown"),
    (answer) => refusal(answer, 500, "InternalError"),
    (answer) => refusal(answer, 400, "RequestTimeout"),
    (answer) => answer.destroy(),
  ];
  const tried = new Set();
  archive.relay.meddle = ({ method, url, range }, answer) =>
    tried.size < tried.add(method + url + range).size &&
    mishaps[tried.size % mishaps.length](answer);
  await archive.send(store);
  assert.ok((await archive.raw(archive.url, "a")).equals(bytes));

  archive.relay.meddle = ({ url }, _, incoming) => {
    if (url.endsWith(".pack")) incoming.once("data", (part) => (part[0] ^= 1));
  };
  await archive.refuse(sending(store, `${archive.url}/spoilt`), 1, /bytes change on their way/);
  assert.deepEqual(await archive.keys(/^spoilt/), []);
});

test("a listing goes through all its pages", async (t, archive) => {
  for (const appliance of ["aa", "zz"])
    await archive.send(storeOfPacks(10, appliance).store, "--appliance", appliance);
  const folders = `${server.endpoint}/${archive.url.slice("s3://".length)}/m%20%2B[1-1100]/x`;
  execFileSync("curl", [
    "-sSf",
    "--parallel",
    "-X",
    "PUT",
    "-H",
    `x-amz-content-sha256: ${sha256("")}`,
    "-H",
    "Content-Length: 0",
    ...server.signing,
    folders,
  ]);
  archive.relay.log.length = 0;
  assert.deepEqual(
    (await archive.list()).captures.map(({ name }) => name),
    ["aa", "zz"],
  );
  assert.deepEqual(
    archive.relay.log.map(({ url }) => url.match(/continuation|list-type|manifest/)[0]),
    ["list-type", "continuation", "manifest", "manifest"],
  );
  assert.ok(archive.relay.log.every(({ url }) => url.startsWith(`/${BUCKET}/`)));
});

test("the upload keeps below its rate, and a signal ends it at once", async (t, archive) => {
  const { store } = storeOfPacks(3e5);
  const began = performance.now();
  const daemon = await sendSlowly(t, store, archive, "2 kB/s");
  const sent = () => archive.relay.log.reduce((sum, passage) => sum + passage.sent, 0);
  await tk.until(() => sent() > 3000);
  assert.ok(sent() <= 2 * (performance.now() - began));
  assert.equal(await daemon.stop(), 0);
  assert.deepEqual(await archive.keys(/\.pack$/), []);
});

test("while one slow pack is sent, a new capture's losses count, and the manifest tells", async (t, archive) => {
  const { store } = storeOfPacks(3e5);
  const daemon = await sendSlowly(t, store, archive, "4k");
  await tk.until(() => archive.relay.log.some(({ url }) => url.endsWith(".pack")));
  await tk.until(async () => (await archive.list()).captures[0]?.archive.waiting_bytes);
  const source = `file:${tk.file("itm", tk.chatter(1e6))}`;
  await archive.succeed(
    "record",
    "--store",
    store,
    "--name",
    "b",
    "--source",
    source,
    ...tk.RAW_ITM,
    "--max-size",
    "1M",
  );
  const bytes = 5e6 - tk.captures(store)[1].bytes;
  assert.ok(bytes > 3e6);
  await tk.until(async () => (await daemon.metric('archive_lost_bytes{capture="b"}')) === bytes);
  assert.deepEqual(sentPacks(archive.relay), []);
  assert.equal(await daemon.stop(), 0);
  for (const policy of ["pinned", "all"]) {
    await archive.send(store, "--send", policy);
    assert.equal((await archive.list()).captures[1].archive.lost_bytes, bytes);
  }
});

test("with server and daemon killed again and again, the archive ends up whole", async (t, archive) => {
  const { store, bytes } = storeOfRuns(10);
  const serve = () =>
    tk.serve(t, ["--store", store, "--archive", archive.url, "--upload-rate", "2M"]);
  const strikes = [/\.pack$/, /\.catalogue$/, /manifest/, /\.catalogue$/, /\.pack$/];
  for (const [round, pattern] of strikes.entries()) {
    const hitsServer = round === 0;
    let strike;
    archive.relay.log.length = 0;
    archive.relay.meddle = ({ method, url }, _, incoming) => {
      if (method === "PUT" && pattern.test(url) && (!hitsServer || sentPacks(archive.relay).length))
        incoming.once(
          "data",
          () =>
            (strike ??= hitsServer
              ? server.kill()
              : starting.then((daemon) => daemon.stop("SIGKILL"))),
        );
    };
    const starting = serve();
    await tk.until(() => Boolean(strike));
    await strike;
    archive.relay.meddle = undefined;
    await (await starting).stop("SIGKILL");
    if (hitsServer) await server.start();
    await archive.succeed("verify", ...archive.store);
  }
  const daemon = await serve();
  await tk.until(async () => (await daemon.metric('archive_waiting_bytes{capture="a"}')) === 0);
  assert.equal(await daemon.stop(), 0);
  archive.forgetCache();
  assert.equal(
    (await archive.succeed("verify", ...archive.store)).stdout,
    tk.succeed(["verify", "--store", store]),
  );
  assert.ok((await archive.raw(archive.url, "a")).equals(bytes));
  const stored = await Promise.all(
    (await archive.keys(/\.pack$/)).map(async (key) => sha256(await archive.get(key))),
  );
  assert.deepEqual(stored, [...packsOf(store).values()]);
});
