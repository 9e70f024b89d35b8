import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Client, sliceCodePoints } from "upheld";

import { forward, loseReply, reply, startFront } from "./front.js";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const POLICY = "🧾 Café 𝒜 policy\n\nRefunds take 5 business days.";
const GOOD = { answer: "Refunds take 5 business days.", sources: [POLICY] };
const QUEUED = { request_id: "req_1", status: "queued" };
const checksUsed = async () => (await new Client().get("/v1/usage")).checks;

test("a faithful answer is allowed, and its span is found by code points", async () => {
  const result = await new Client().verify(GOOD);
  const [span] = result.claims[0].provenance.spans;
  assert.equal(result.release_recommendation, "allow");
  assert.equal(sliceCodePoints(POLICY, span.start, span.end), span.quote);
  assert.notEqual(POLICY.slice(span.start, span.end), span.quote);
  assert.deepEqual(await new Client().wait(result.request_id), result);
});

test("slices agree with an array of code points", () => {
  const text = "a😀é\u0301𝒜\ud800z";
  for (let start = 0; start < 10; start++) {
    for (let end = 0; end < 10; end++) {
      assert.equal(sliceCodePoints(text, start, end), [...text].slice(start, end).join(""));
    }
  }
});

test("a grounded answer cites its source", async () => {
  const result = await new Client().answer({ question: "How long do refunds take?", sources: [GOOD.answer] });
  assert.equal(result.citations[0].quote, GOOD.answer);
});

test("a review whose reply is lost is recorded once, and another must name it", async (t) => {
  const { request_id } = await new Client().verify(GOOD);
  const first = await new Client(await startFront(t, loseReply)).review(request_id, { decision: "reject" });
  await assert.rejects(new Client().review(request_id, { decision: "release" }), { code: "review_conflict" });
  const second = await new Client().review(request_id, { decision: "release", replaces: first.review_id });
  assert.deepEqual([first.revision, second.revision], [1, 2]);
});

test("a lost reply is asked for again and charged once", async (t) => {
  const front = await startFront(t, loseReply);
  const before = await checksUsed();
  assert.equal((await new Client(front).verify(GOOD)).status, "completed");
  assert.equal(front.requests.length, 2);
  assert.equal(await checksUsed(), before + 1);
});

test("503, 429 and 202 are waited out under one key", async (t) => {
  const limited = reply(429, { code: "rate_limited" }, { "Retry-After": "1" });
  const front = await startFront(t, reply(503, "<h1>Down</h1>"), limited, forward({ prefer: "wait=0" }));
  assert.equal((await new Client({ ...front, retries: 1 }).verify(GOOD)).release_recommendation, "allow");
  assert.deepEqual(front.requests.map(({ method }) => method), ["POST", "POST", "POST", "GET"]);
  assert.equal(new Set(front.requests.slice(0, 3).map(({ headers }) => headers["idempotency-key"])).size, 1);
});

test("a 409 leads to the job that is running", async (t) => {
  const { request_id } = await new Client().verify(GOOD);
  const front = await startFront(t, reply(409, { code: "in_progress", request_id }, { "Retry-After": "1" }));
  assert.equal((await new Client(front).verify(GOOD)).request_id, request_id);
});

test("a caller's key gives the same job again, and no other", async () => {
  const client = new Client();
  const options = { idempotencyKey: crypto.randomUUID() };
  assert.equal((await client.verify(GOOD, options)).request_id, (await client.verify(GOOD, options)).request_id);
  await assert.rejects(client.verify({ ...GOOD, answer: "Other." }, options), { code: "idempotency_key_reused" });
});

test("refusals are not retried, and name the field", async (t) => {
  const front = await startFront(t);
  const error = await new Client(front).verify({ ...GOOD, sources: [] }).catch((error) => error);
  assert.deepEqual([error.name, error.code, error.problem.field], ["UpheldError", "no_sources", "sources"]);
  assert.equal(front.requests.length, 1);
  await assert.rejects(new Client({ key: "uk_wrong" }).verify(GOOD), { code: "unauthorized" });
  assert.throws(() => new Client({ key: "" }), { code: "unauthorized" });
  assert.throws(() => new Client({ url: "localhost:8000" }), { code: "invalid_request" });
});

test("what waiting cannot mend is thrown at once", async (t) => {
  const failed = { ...QUEUED, status: "failed", error: { code: "worker_lost", detail: "Lost." } };
  for (const [steps, expected] of [
    [[reply(429, { code: "quota_exceeded" }, { "Retry-After": "86400" })], { code: "quota_exceeded", retryAfter: 86400 }],
    [[reply(200, "<html>Sign in</html>")], { code: "bad_response" }],
    [[(_, response) => response.destroy()], { code: "unreachable" }],
    [[reply(202, QUEUED), reply(200, failed)], { code: "worker_lost", requestId: "req_1" }],
    [[reply(202, QUEUED), reply(200, { ...QUEUED, status: "cancelled" })], { code: "cancelled" }],
  ]) {
    await assert.rejects(new Client({ ...(await startFront(t, ...steps)), retries: 0 }).verify(GOOD), expected);
  }
});

test("a timeout names the job, and an abort stops the wait", async (t) => {
  const front = await startFront(t, reply(202, QUEUED), reply(200, QUEUED), () => controller.abort());
  const controller = new AbortController();
  const expected = { code: "still_running", requestId: "req_1" };
  await assert.rejects(new Client({ ...front, timeoutSeconds: 0 }).verify(GOOD), expected);
  await assert.rejects(new Client(front).verify(GOOD, controller), { name: "AbortError" });
});

test("the docs' example installs, type-checks and prints what it says", (t) => {
  const page = readFileSync(join(PACKAGE, "../../docs/clients.md"), "utf8");
  const [, install] = page.match(/```sh\n(.*?)```/s);
  const [, example] = page.match(/```ts\n(.*?)```/s);
  const folder = mkdtempSync(join(tmpdir(), "upheld-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const env = { ...process.env, CLONE: join(PACKAGE, "../..") };
  const run = (command, ...args) => execFileSync(command, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  writeFileSync(join(folder, "example.ts"), example);
  run("bash", "-ec", install);
  run(join(PACKAGE, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "example.ts");
  const promised = [...example.matchAll(/; \/\/ (.*)/g)].map(([, line]) => line);
  assert.deepEqual(run("node", "example.js").trim().split("\n"), promised);
});
