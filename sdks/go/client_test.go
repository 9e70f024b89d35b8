package upheld_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"sync"
	"testing"
	"time"

	"upheld"
)

const (
	sentence = "Refunds take 5 business days."
	policy   = "🧾 Café 𝒜 policy\n\n" + sentence
	queued   = `"request_id": "req_1", "status": "queued"`
)

var (
	ctx     = context.Background()
	good    = upheld.VerifyRequest{Answer: sentence, Sources: []upheld.Source{{Text: policy}}}
	service = httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("UPHELD_SERVER"))))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func failure[T any](_ T, err error) *upheld.Error {
	found := &upheld.Error{Code: "no error"}
	errors.As(err, &found)
	return found
}

// behindFront gives a client behind a proxy. Each step answers one request; the rest reach the real service.
func behindFront(t *testing.T, steps ...http.HandlerFunc) (*upheld.Client, *[]*http.Request) {
	var requests []*http.Request
	var turn sync.Mutex
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		requests = append(requests, r)
		if len(requests) <= len(steps) {
			steps[len(requests)-1](w, r)
		} else {
			service.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return must(upheld.NewClient(front.URL, "")), &requests
}

func reply(status int, retryAfter, fields string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"schema_version": "1", %s}`, fields)
	}
}

func page(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		io.WriteString(w, "<h1>Not Upheld</h1>")
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestFaithfulAnswerIsAllowedAndItsSpanIsFoundByCodePoints(t *testing.T) {
	client, _ := behindFront(t)
	result := must(client.Verify(ctx, good))
	span := result.Claims[0].Provenance.Spans[0]
	equal(t, result.ReleaseRecommendation, "allow")
	equal(t, upheld.SliceCodePoints(policy, span.Start, span.End), sentence)
	equal(t, must(client.Wait(ctx, result.RequestID)), result)
}

func TestOptionsAndQuotedClaimsReachTheService(t *testing.T) {
	client, _ := behindFront(t)
	strict := good
	strict.Options = &upheld.Options{Judge: "rules", RequireCitations: upheld.Ptr(true)}
	equal(t, must(client.Verify(ctx, strict)).ReleaseRecommendation, "cite_required")
	claims := []upheld.QuotedClaim{{Text: sentence, Quote: sentence, Source: "1"}}
	equal(t, must(client.Verify(ctx, upheld.VerifyRequest{Claims: claims, Sources: good.Sources})).Counts.Supported, int64(1))
}

func TestSlicesAgreeWithRunes(t *testing.T) {
	const text = "a😀é\u0301𝒜z"
	runes := []rune(text)
	for start := range 10 {
		for end := range 10 {
			from := min(start, len(runes))
			want := string(runes[from:max(from, min(end, len(runes)))])
			equal(t, upheld.SliceCodePoints(text, int64(start), int64(end)), want)
		}
	}
}

func TestGroundedAnswerCitesItsSource(t *testing.T) {
	client, _ := behindFront(t)
	request := upheld.AnswerRequest{Question: "How long do refunds take?", Sources: []upheld.Source{{Text: sentence}}}
	equal(t, must(client.Answer(ctx, request)).Citations[0].Quote, sentence)
}

func TestLostReplyIsAskedForAgainAndChargedOnce(t *testing.T) {
	client, requests := behindFront(t, func(w http.ResponseWriter, r *http.Request) {
		service.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(w, r)
	})
	direct := must(upheld.NewClient("", ""))
	checksUsed := func() int64 { return must(upheld.Get[upheld.Usage](ctx, direct, "/v1/usage")).Checks }
	before := checksUsed()
	equal(t, must(client.Verify(ctx, good)).Status, "completed")
	equal(t, len(*requests), 2)
	equal(t, checksUsed(), before+1)
}

func TestBusyAndAcceptedAreWaitedOutUnderOneKey(t *testing.T) {
	withoutWaiting := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Prefer")
		service.ServeHTTP(w, r)
	}
	client, requests := behindFront(t, page(503), reply(429, "1", `"code": "rate_limited"`), withoutWaiting)
	client.Retries = 1
	equal(t, must(client.Verify(ctx, good)).ReleaseRecommendation, "allow")
	equal(t, (*requests)[2].Header.Get("Idempotency-Key"), (*requests)[0].Header.Get("Idempotency-Key"))
	equal(t, (*requests)[3].Method, "GET")
}

func TestKeyLeadsToTheSameJobAndNoOther(t *testing.T) {
	client, _ := behindFront(t)
	key := upheld.WithIdempotencyKey(time.Now().String())
	id := must(client.Verify(ctx, good, key)).RequestID
	equal(t, must(client.Verify(ctx, good, key)).RequestID, id)
	other := upheld.VerifyRequest{Answer: "Other.", Sources: good.Sources}
	equal(t, failure(client.Verify(ctx, other, key)).Code, "idempotency_key_reused")

	client, _ = behindFront(t, reply(409, "1", `"code": "in_progress", "request_id": "`+id+`"`))
	equal(t, must(client.Verify(ctx, good)).RequestID, id)
}

func TestRefusalsAreNotRetriedAndNameTheField(t *testing.T) {
	client, requests := behindFront(t)
	refusal := failure(client.Verify(ctx, upheld.VerifyRequest{Answer: sentence}))
	equal(t, []any{refusal.Code, *refusal.Problem.Field, len(*requests)}, []any{"no_sources", "sources", 1})
	equal(t, failure(must(upheld.NewClient("", "uk_wrong")).Verify(ctx, good)).Code, "unauthorized")
	equal(t, failure(upheld.NewClient("localhost:8000", "")).Code, "invalid_request")
}

func TestWhatWaitingCannotMendIsReturnedAtOnce(t *testing.T) {
	accepted := reply(202, "1", queued)
	for code, steps := range map[string][]http.HandlerFunc{
		"quota_exceeded": {reply(429, "86400", `"code": "quota_exceeded"`)},
		"bad_response":   {page(200)},
		"unreachable":    {hangUp},
		"worker_lost":    {accepted, reply(200, "", `"status": "failed", "error": {"code": "worker_lost"}`)},
		"cancelled":      {accepted, reply(200, "", `"status": "cancelled"`)},
	} {
		client, _ := behindFront(t, steps...)
		client.Retries = 0
		equal(t, failure(client.Verify(ctx, good)).Code, code)
	}
}

func TestEndedContextNamesTheJob(t *testing.T) {
	stoppable, stop := context.WithCancel(ctx)
	defer stop()
	client, _ := behindFront(t, reply(202, "1", queued), func(http.ResponseWriter, *http.Request) { stop() })
	err := failure(client.Verify(stoppable, good))
	equal(t, []any{err.Code, err.RequestID, errors.Is(err, context.Canceled)}, []any{"still_running", "req_1", true})
}

func TestDocsExampleBuildsAndPrintsWhatItSays(t *testing.T) {
	docs := must(os.ReadFile("../../docs/clients.md"))
	install := regexp.MustCompile(`(?m)^go mod edit .*`).Find(docs)
	example := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(docs)[1]
	promised := ""
	for _, comment := range regexp.MustCompile(`\) +// (.*\n)`).FindAllSubmatch(example, -1) {
		promised += string(comment[1])
	}
	run := exec.Command("bash", "-ec", fmt.Sprintf("go mod init example 2> /dev/null; %s; go run .", install))
	run.Dir, run.Env, run.Stderr = t.TempDir(), append(os.Environ(), "CLONE="+must(filepath.Abs("../.."))), os.Stderr
	must(0, os.WriteFile(filepath.Join(run.Dir, "main.go"), example, 0o600))
	equal(t, string(must(run.Output())), promised)
}

func TestAReviewMustNameTheOneThatItOverrules(t *testing.T) {
	client := must(upheld.NewClient("", ""))
	id := must(client.Verify(ctx, good)).RequestID
	first := must(client.Review(ctx, id, upheld.ReviewRequest{Decision: "reject"}))
	equal(t, failure(client.Review(ctx, id, upheld.ReviewRequest{Decision: "release"})).Code, "review_conflict")
	second := must(client.Review(ctx, id, upheld.ReviewRequest{Decision: "release", Replaces: first.ReviewID}))
	equal(t, second.Revision, int64(2))
}
