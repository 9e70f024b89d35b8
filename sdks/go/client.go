// Package upheld is a client of Upheld, which checks whether an AI answer is supported by its sources.
package upheld

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"
)

const pollInterval = time.Second

var (
	baseURL     = regexp.MustCompile(`^https?://[^@?#\s]+$`)
	headerValue = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?$`)
)

// Client is safe for concurrent use once its fields are set.
type Client struct {
	// Timeout is how long a call waits in all, unless its context ends sooner.
	Timeout time.Duration
	// Retries is how many failures in a row are tried again.
	Retries int
	HTTP    *http.Client

	url, key string
}

// NewClient reads an empty server from UPHELD_SERVER, and an empty key from UPHELD_API_KEY.
func NewClient(server, key string) (*Client, error) {
	server = strings.TrimSpace(cmp.Or(server, os.Getenv("UPHELD_SERVER"), "http://127.0.0.1:8000"))
	key = strings.TrimSpace(cmp.Or(key, os.Getenv("UPHELD_API_KEY")))
	if _, err := url.Parse(server); err != nil || !baseURL.MatchString(server) {
		return nil, &Error{Code: "invalid_request", Detail: "The URL (UPHELD_SERVER) must look like http://127.0.0.1:8000."}
	}
	if !headerValue.MatchString(key) {
		return nil, &Error{Code: "unauthorized", Detail: "Pass a key, or set UPHELD_API_KEY."}
	}
	// Following a redirect would turn a POST into a GET.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		Timeout: 15 * time.Minute,
		Retries: 5,
		HTTP:    &http.Client{CheckRedirect: noRedirects},
		url:     strings.TrimSuffix(strings.TrimRight(server, "/"), "/v1"),
		key:     key,
	}, nil
}

// A CallOption changes one call that makes a job.
type CallOption func(*call)

// WithIdempotencyKey replaces the key that the client would make, so that another call can repeat this one.
func WithIdempotencyKey(key string) CallOption {
	return func(c *call) { c.idempotencyKey = key }
}

// Verify checks an answer against its sources, and waits for the result.
func (c *Client) Verify(ctx context.Context, request VerifyRequest, options ...CallOption) (*Result, error) {
	return decode[Result](c.run(ctx, "/v1/verify", request, options))
}

// Answer has the service's LLM answer from the sources, and waits for the result.
func (c *Client) Answer(ctx context.Context, request AnswerRequest, options ...CallOption) (*AnswerResult, error) {
	return decode[AnswerResult](c.run(ctx, "/v1/answers", request, options))
}

// Wait returns the result of a job, once it has one.
func (c *Client) Wait(ctx context.Context, requestID string) (*Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	return decode[Result](c.follow(ctx, requestID))
}

// Review records a person's decision on a check. To overrule a review, name its ReviewID in Replaces.
func (c *Client) Review(ctx context.Context, requestID string, review ReviewRequest) (*Review, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	body, _ := json.Marshal(review) // It holds only text and integers.
	path := "/v1/verify/" + url.PathEscape(requestID) + "/review"
	return decode[Review](c.fetch(ctx, call{method: http.MethodPost, path: path, body: body}))
}

// Get returns any other JSON that the service gives, such as Get[Usage](ctx, client, "/v1/usage").
func Get[T any](ctx context.Context, client *Client, path string) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, client.Timeout)
	defer cancel()
	return decode[T](client.fetch(ctx, call{method: http.MethodGet, path: "/" + strings.TrimPrefix(path, "/")}))
}

// state is what a result, a job and an acceptance have in common.
type state struct {
	RequestID string   `json:"request_id"`
	Status    string   `json:"status"`
	Error     *Problem `json:"error"`
}

func readState(body []byte) (s state, hasResult bool) {
	_ = json.Unmarshal(body, &s) // The body is known to be one of the service's documents.
	return s, s.Status == "completed" || s.Status == "partial"
}

func (c *Client) run(ctx context.Context, path string, request any, options []CallOption) ([]byte, *Error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	body, err := json.Marshal(request)
	if err != nil {
		return nil, &Error{Code: "invalid_request", Detail: "The request holds a value that JSON cannot.", cause: err}
	}
	post := call{method: http.MethodPost, path: path, body: body, idempotencyKey: newKey(), held: true}
	for _, option := range options {
		option(&post)
	}
	if !headerValue.MatchString(post.idempotencyKey) {
		return nil, &Error{Code: "invalid_request", Detail: "An idempotency key must be printable ASCII, unpadded."}
	}
	reply, failure := c.fetch(ctx, post)
	if failure != nil && failure.RequestID != "" {
		// The problem is about a job that exists: a repeat that still runs, or one that failed.
		return c.follow(ctx, failure.RequestID)
	}
	if job, hasResult := readState(reply); failure == nil && !hasResult {
		return c.follow(ctx, job.RequestID)
	}
	return reply, failure
}

func (c *Client) follow(ctx context.Context, requestID string) ([]byte, *Error) {
	get := call{method: http.MethodGet, path: "/v1/verify/" + url.PathEscape(requestID), held: true}
	for {
		began := time.Now()
		body, failure := c.fetch(ctx, get)
		job, hasResult := readState(body)
		switch {
		case hasResult:
			return body, nil
		case ctx.Err() != nil:
			failure = &Error{Code: "still_running", Detail: "Job " + requestID + " has not ended yet.", cause: ctx.Err()}
		case failure != nil:
		case job.Error != nil:
			failure = problemError(job.Error)
		case job.Status != "queued" && job.Status != "running":
			failure = &Error{Code: job.Status, Detail: "The job is " + job.Status + "."}
		default:
			// A proxy, or a service that is closing, may not hold the request.
			sleep(ctx, pollInterval-time.Since(began))
			continue
		}
		failure.RequestID = requestID
		return nil, failure
	}
}

func decode[T any](body []byte, failure *Error) (*T, error) {
	if failure != nil {
		return nil, failure
	}
	var value T
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, &Error{Code: "bad_response", Detail: "The reply is not one that this client knows.", cause: err}
	}
	return &value, nil
}

func newKey() string {
	var key [16]byte
	if _, err := rand.Read(key[:]); err != nil {
		panic(err)
	}
	return hex.EncodeToString(key[:])
}
