/** The HTTP API. Paths are relative, so the page also works under a proxy's prefix. */
import { currentKey } from "./session.js";

export const JOB_PATHS = { verify: "v1/verify", answer: "v1/answers" };
export const SILENCE_SECONDS = 20;
export const UNREACHABLE = "The service cannot be reached.";
export const SILENT = `The service has not answered for ${SILENCE_SECONDS} seconds. It may be hung or overloaded.`;

/** A refusal by the service; `problem` is its problem document. */
export class ApiError extends Error {
  constructor(status, problem, retryAfter) {
    super(problem.detail ?? `The service answered with status ${status}.`);
    this.status = status;
    this.problem = problem;
    this.retryAfter = Number(retryAfter) || 1;
  }
}

/** The error for a refusal. The page also learns if it was its own key that was refused. */
export function refusal(key, ...details) {
  const error = new ApiError(...details);
  if (error.status === 401 && key === currentKey()) window.dispatchEvent(new Event("keyrefused"));
  return error;
}

/** A response's bytes, as they arrive. Silence ends the call; even a quiet stream sends a line every few seconds. */
async function* chunks(path, { headers, key = currentKey(), signal, ...options } = {}) {
  const stop = new AbortController();
  async function promptly(step) {
    const timer = setTimeout(() => stop.abort(), SILENCE_SECONDS * 1000);
    try {
      return await step;
    } catch {
      throw new Error(stop.signal.aborted ? SILENT : UNREACHABLE);
    } finally {
      clearTimeout(timer);
    }
  }
  const response = await promptly(
    fetch(path, {
      ...options,
      headers: { Authorization: `Bearer ${key}`, ...headers },
      signal: AbortSignal.any([stop.signal, signal].filter(Boolean)),
    }),
  );
  if (!response.ok) {
    const problem = await promptly(response.json()).catch(() => ({}));
    throw refusal(key, response.status, problem, response.headers.get("Retry-After"));
  }
  const reader = response.body.getReader();
  for (let chunk; !(chunk = await promptly(reader.read())).done;) yield chunk.value;
}

async function blob(path, options) {
  return new Blob(await Array.fromAsync(chunks(path, options)));
}

export async function json(path, options) {
  return JSON.parse(await (await blob(path, options)).text());
}

export function post(path, body, headers) {
  const sent = { method: "POST", body: JSON.stringify(body) };
  return json(path, { ...sent, headers: { "Content-Type": "application/json", ...headers } });
}

export function tryKey(key) {
  return json("v1/ledger/head", { key });
}

/**
 * Creates a job or a batch with `send(headers)`. Until an answer arrives, even across a reload, each attempt in
 * one `slot` has the same Idempotency-Key, so a lost reply never makes the work twice.
 */
export async function createOnce(slot, send) {
  const stored = `upheld.attempt.${slot}`;
  const key = sessionStorage.getItem(stored) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(stored, key);
  const created = await send({ "Idempotency-Key": key }).catch((error) => {
    if (error.problem?.code === "in_progress") return error.problem;
    if (error.problem?.code === "idempotency_key_reused") return null;
    throw error;
  });
  sessionStorage.removeItem(stored);
  // The earlier attempt was for other content.
  return created ?? createOnce(slot, send);
}

/** The lines of a streamed response, as they arrive. */
export async function* lines(path, options) {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of chunks(path, options)) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop();
    yield* parts.filter(Boolean);
  }
}

export async function download(path, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await blob(path));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Repeats `step` until it returns true, riding out rate limits and restarts. `report` gets each error, then null. */
export async function follow(step, signal, report, everySeconds = 0.5) {
  while (!signal.aborted) {
    let seconds = everySeconds;
    try {
      const done = await step();
      report(null);
      if (done) return;
    } catch (error) {
      if (signal.aborted) return;
      report(error);
      if (error instanceof ApiError && error.status < 500 && error.status !== 429) return;
      seconds = error.retryAfter ?? 2;
    }
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}
