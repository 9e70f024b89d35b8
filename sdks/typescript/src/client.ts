import { UpheldError } from "./error.js";
import { now, Patience } from "./patience.js";
import type {
  Accepted,
  AnswerRequest,
  AnswerResult,
  Job,
  Problem,
  Result,
  Review,
  ReviewRequest,
  VerifyRequest,
} from "./types.js";

export interface ClientOptions {
  /** Defaults to UPHELD_SERVER, or else http://127.0.0.1:8000. */
  url?: string;
  /** Defaults to UPHELD_API_KEY. */
  key?: string;
  /** How long a call waits in all. Defaults to 900. */
  timeoutSeconds?: number;
  /** How many failures in a row are tried again. Defaults to 5. */
  retries?: number;
}

export interface CallOptions {
  /** Defaults to a new one for each call. */
  idempotencyKey?: string;
  /** Stops the waiting, not the job. */
  signal?: AbortSignal;
}

type State = Result | Job | Accepted;
type Call = { path: string; method?: string; body?: string; headers?: Record<string, string> };

const FAILURES = [408, 500, 502, 503, 504];
const HEADER_VALUE = /^[!-~]([ -~]*[!-~])?$/;
const QUIET_SECONDS = 60;
const POLL_SECONDS = 1;

export class Client {
  readonly #url: string;
  readonly #key: string;
  readonly #patience: (signal?: AbortSignal) => Patience;

  constructor({ url, key, timeoutSeconds = 900, retries = 5 }: ClientOptions = {}) {
    const env = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env ?? {};
    this.#url = (url ?? (env.UPHELD_SERVER || "http://127.0.0.1:8000")).trim().replace(/(\/v1)?\/*$/, "");
    this.#key = (key ?? env.UPHELD_API_KEY ?? "").trim();
    this.#patience = (signal) => new Patience(timeoutSeconds, retries, signal);
    if (!/^https?:\/\/[^@?#]+$/.test(this.#url) || !URL.canParse(this.#url)) {
      throw new UpheldError("invalid_request", "The URL (UPHELD_SERVER) must look like http://127.0.0.1:8000.");
    }
    if (!HEADER_VALUE.test(this.#key)) throw new UpheldError("unauthorized", "Pass a key, or set UPHELD_API_KEY.");
  }

  /** Checks an answer against its sources, and waits for the result. */
  verify(request: VerifyRequest, options: CallOptions = {}): Promise<Result> {
    return this.#run("/v1/verify", request, options);
  }

  /** Has the service's LLM answer from the sources, and waits for the result. */
  answer(request: AnswerRequest, options: CallOptions = {}): Promise<AnswerResult> {
    return this.#run("/v1/answers", request, options) as Promise<AnswerResult>;
  }

  /** The result of a job, once it has one. */
  wait(requestId: string, options: Pick<CallOptions, "signal"> = {}): Promise<Result> {
    return this.#follow(requestId, this.#patience(options.signal));
  }

  /** Records a person's decision on a check. To overrule a review, name its `review_id` in `replaces`. */
  review(requestId: string, review: ReviewRequest, options: Pick<CallOptions, "signal"> = {}): Promise<Review> {
    const path = `/v1/verify/${encodeURIComponent(requestId)}/review`;
    const call = { path, method: "POST", body: JSON.stringify(review), headers: { "Content-Type": "application/json" } };
    return this.#fetch<Review>(call, this.#patience(options.signal), false);
  }

  /** Any other JSON that the service gives, such as `get<Usage>("/v1/usage")`. */
  get<T>(path: `/${string}`, options: Pick<CallOptions, "signal"> = {}): Promise<T> {
    return this.#fetch<T>({ path }, this.#patience(options.signal), false);
  }

  async #run(path: string, request: object, options: CallOptions): Promise<Result> {
    const { idempotencyKey = crypto.randomUUID(), signal } = options;
    if (!HEADER_VALUE.test(idempotencyKey)) {
      throw new UpheldError("invalid_request", "idempotencyKey must be printable ASCII, with no space at either end.");
    }
    const patience = this.#patience(signal);
    const headers = { "Content-Type": "application/json", "Idempotency-Key": idempotencyKey };
    try {
      const state = await this.#fetch<State>({ path, method: "POST", body: JSON.stringify(request), headers }, patience);
      return isResult(state) ? state : this.#follow(state.request_id, patience);
    } catch (error) {
      // The problem is about a job that exists: a repeat that still runs, or one that failed.
      if (error instanceof UpheldError && error.requestId) return this.#follow(error.requestId, patience);
      throw error;
    }
  }

  async #follow(requestId: string, patience: Patience): Promise<Result> {
    try {
      for (;;) {
        const began = now();
        const state = await this.#fetch<Result | Job>({ path: `/v1/verify/${encodeURIComponent(requestId)}` }, patience);
        if (isResult(state)) return state;
        if (state.error) throw new UpheldError(state.error.code, state.error.detail, { problem: state.error });
        if (state.status !== "queued" && state.status !== "running") {
          throw new UpheldError(state.status, `The job is ${state.status}.`);
        }
        if (!patience.secondsLeft) throw new UpheldError("still_running", `Job ${requestId} has not ended yet.`);
        // A proxy, or a service that is closing, may not hold the request.
        await patience.sleep(began + POLL_SECONDS - now());
      }
    } catch (error) {
      if (error instanceof UpheldError) error.requestId = requestId;
      throw error;
    }
  }

  async #fetch<T>(call: Call, patience: Patience, held = true): Promise<T> {
    for (;;) {
      const reply = await this.#attempt(call, held ? patience.secondsToHold : 0, patience.signal);
      if (!reply.error) {
        patience.noteSuccess();
        return reply.document as T;
      }
      const { error, status } = reply;
      const failed = status === undefined || FAILURES.includes(status);
      const toldToWait = status === 429 || (status === 409 && error.retryAfter !== undefined);
      if (error.requestId || !(failed || toldToWait)) throw error;
      if (!(await patience.pauseBeforeRetry(failed, error.retryAfter))) throw error;
    }
  }

  async #attempt(
    { path, headers, ...init }: Call,
    hold: number,
    signal?: AbortSignal,
  ): Promise<{ document?: object; error?: UpheldError; status?: number }> {
    const stalled = AbortSignal.timeout((hold + QUIET_SECONDS) * 1000);
    let response: Response, text: string;
    try {
      response = await fetch(this.#url + path, {
        ...init,
        headers: { ...headers, Authorization: `Bearer ${this.#key}`, Prefer: `wait=${hold}` },
        redirect: "manual",
        signal: signal ? AbortSignal.any([signal, stalled]) : stalled,
      });
      text = await response.text();
    } catch (cause) {
      signal?.throwIfAborted();
      return { error: new UpheldError("unreachable", `No reply from ${this.#url}.`, { cause }) };
    }
    const { ok, status } = response;
    const document = upheldDocument(text);
    if (ok && document) return { document };
    const retryAfter = Number(response.headers.get("Retry-After")) || undefined;
    if (!document) {
      const message = `${this.#url} answered ${status}, and not as Upheld does.`;
      return { status, error: new UpheldError("bad_response", message, { retryAfter }) };
    }
    const problem = document as Problem;
    const requestId = problem.request_id ?? undefined;
    return { status, error: new UpheldError(problem.code, problem.detail, { problem, requestId, retryAfter }) };
  }
}

function isResult(state: State): state is Result {
  return state.status === "completed" || state.status === "partial";
}

function upheldDocument(text: string): object | undefined {
  try {
    const document = JSON.parse(text);
    return document.schema_version ? document : undefined;
  } catch {
    return undefined;
  }
}
