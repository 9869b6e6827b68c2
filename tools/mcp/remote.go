package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxEventBytes is the SDK's bound. Ours comes first, since the SDK's error cannot be recognized.
const maxEventBytes = 2 * maxMessageBytes

// remote carries a session over HTTP.
type remote struct {
	server    Server
	transport Transport
	address   *url.URL // nil when the server's URL is not one
	client    http.Client
	base      http.RoundTripper
	own       *http.Transport // base, when it is ours to close
	life      context.Context // every request ends with it
	end       context.CancelFunc
	stream    recording // of the SSE transport's one stream, only to learn that it overflowed
}

func newRemote(server Server, client *http.Client, transport Transport) *remote {
	r := &remote{server: server, transport: transport}
	r.life, r.end = context.WithCancel(context.Background())
	if address, err := url.Parse(server.URL); err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https") {
		r.address = address
	}
	if client != nil {
		r.client = *client
	}
	if r.base = r.client.Transport; r.base == nil {
		r.own = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute}
		r.base = r.own
	}
	r.client.Transport = r
	return r
}

// Connect implements sdk.Transport.
func (r *remote) Connect(ctx context.Context) (sdk.Connection, error) {
	if r.address == nil {
		return nil, errors.New("its URL is not of the form http://HOST/PATH or https://HOST/PATH")
	}
	if r.transport == StreamableHTTP {
		return (&sdk.StreamableClientTransport{Endpoint: r.server.URL, HTTPClient: &r.client, MaxEventSize: maxEventBytes}).Connect(ctx)
	}
	conn, err := (&sdk.SSEClientTransport{Endpoint: r.server.URL, HTTPClient: &r.client, MaxEventSize: maxEventBytes}).Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &recordedConn{Connection: conn}, nil
}

// RoundTrip adds the headers, ties the request to r's life, and records the answer.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	untie := context.AfterFunc(r.life, cancel)
	done := func() { untie(); cancel() }
	request = request.Clone(ctx)
	if request.URL.Scheme == r.address.Scheme && strings.EqualFold(request.URL.Host, r.address.Host) {
		for name, value := range r.server.Headers {
			if request.Header.Get(name) == "" { // the protocol's own headers win
				request.Header.Set(name, value)
			}
		}
	}
	response, err := r.base.RoundTrip(request)
	if err != nil {
		done()
		return nil, err
	}
	response.Body = &tiedBody{response.Body, done}
	if recording := recordingOf(ctx); recording != nil && r.transport == StreamableHTTP {
		if request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" && deniesSession(response) {
			// As a response, this would make the SDK fail the other calls in flight, their fates unknown.
			_ = response.Body.Close()
			return nil, errSessionOver
		}
		events := strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
		response.Body = &recordedBody{ReadCloser: response.Body, recording: recording, events: events}
	}
	if r.transport == SSE && request.Method == http.MethodGet {
		response.Body = &recordedBody{ReadCloser: response.Body, recording: &r.stream, events: true}
	}
	return response, nil
}

// deniesSession recognizes the answer to a session that has expired: 404 by the
// specification, and a 400 that says so from the many servers modelled on the SDKs' examples.
func deniesSession(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return sessionComplaint.Match(body)
}

var sessionComplaint = regexp.MustCompile(`(?i)no valid session id|server not initialized`)

type tiedBody struct {
	io.ReadCloser
	done func()
}

func (b *tiedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

func (r *remote) release(goodbye func()) {
	patience := time.AfterFunc(time.Second, r.end)
	goodbye()
	patience.Stop()
	r.end()
	if r.own != nil {
		r.own.CloseIdleConnections()
	}
}

// explain cuts URLs down to their host, since keys often stand in a path or a query.
func (r *remote) explain(err error) error {
	if r.address == nil {
		return err
	}
	if r.stream.overflowed.Load() {
		return errTooLarge
	}
	var failed *url.Error
	if errors.As(err, &failed) {
		err = failed.Err
	}
	message := urlInText.ReplaceAllString(err.Error(), "$1$2")
	return errors.New(r.address.Host + ": " + strings.ReplaceAll(message, "rejected by transport: ", ""))
}

var urlInText = regexp.MustCompile(`(https?://)(?:[^/@\s"]*@)?([^/?\s"]+)[^\s"]*`)
