package openapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxRedirects = 10
	maxRetries   = 3
	maxRetryWait = 30 * time.Second
)

var (
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	// reservedHeaders are never arguments: the specification ignores the first
	// three, and the rest steer the connection or get around the allowed methods.
	reservedHeaders = strings.Fields(`accept content-type authorization proxy-authorization cookie host x-forwarded-host
		content-length transfer-encoding accept-encoding connection upgrade te trailer
		x-http-method-override x-http-method x-method-override`)
)

// client holds an API's credentials and sends its requests.
type client struct {
	http    http.Client
	base    *url.URL // nil: the description's servers
	header  http.Header
	secrets secrets
}

func newClient(cfg Config, keyNames []string) (*client, error) {
	c := &client{http: *cmp.Or(cfg.HTTPClient, http.DefaultClient), header: http.Header{}}
	for name, value := range cfg.Headers {
		if !headerName.MatchString(name) || !isHeaderValue(value) {
			// Not quoted, since a whole "Name: token" may have been given as the name.
			return nil, errors.New("a header's name or value holds a character that HTTP forbids")
		}
		c.header.Set(name, strings.TrimSpace(value))
	}
	var query url.Values
	if cfg.BaseURL != "" {
		var err error
		if c.base, err = parseBase(cfg.BaseURL); err != nil {
			return nil, err
		}
		if user := c.base.User; user != nil && c.header.Get("Authorization") == "" {
			password, _ := user.Password()
			c.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		}
		c.base.User, query = nil, c.base.Query()
	}
	c.secrets = findSecrets(c.header, query, keyNames)
	ownCheck := c.http.CheckRedirect
	c.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if err := c.checkRedirect(next, via); err != nil || ownCheck == nil {
			return err
		}
		return ownCheck(next, via)
	}
	return c, nil
}

func parseBase(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("the base URL must be a valid URL that starts with http:// or https://") // it may hold a credential
	}
	base.Fragment = ""
	return base, nil
}

// owns reports whether the host sets a parameter, so that no argument may.
func (c *client) owns(p parameter) bool {
	switch p.place {
	case inHeader:
		return c.header.Values(p.name) != nil || slices.Contains(reservedHeaders, strings.ToLower(p.name))
	case inQuery:
		return c.base != nil && c.base.Query().Has(p.name)
	case inCookie:
		return len((&http.Request{Header: c.header}).CookiesNamed(p.name)) > 0
	default:
		return false
	}
}

// checkRedirect lets a download move to another host, as a bare GET.
func (c *client) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	next.Header.Del("Referer") // it would repeat the query's credentials
	first := via[0]
	if next.Method != first.Method && next.Response.StatusCode != http.StatusSeeOther {
		return fmt.Errorf("the server redirects to %s, which would turn the %s into a GET; check the base URL", next.URL.Host, first.Method)
	}
	foreign := func(r *http.Request) bool { return origin(r.URL) != origin(first.URL) }
	if !foreign(next) && !slices.ContainsFunc(via, foreign) {
		return nil
	}
	if reason := c.refusal(first, next); reason != "" {
		return fmt.Errorf("a redirect to %s is not followed: %s", next.URL.Host, reason)
	}
	next.Header, next.Host = http.Header{}, ""
	return nil
}

func (c *client) refusal(first, next *http.Request) string {
	_, plain := c.http.Transport.(*http.Transport)
	switch {
	case next.Method != http.MethodGet && next.Method != http.MethodHead:
		return "only GET and HEAD may leave the API's host"
	case c.secrets.in(next.URL.String()):
		return "its URL holds a credential"
	case !plain && c.http.Transport != nil:
		return "the HTTP client's transport may add credentials"
	case first.URL.Scheme == "https" && next.URL.Scheme != "https":
		return "it is not HTTPS"
	case isLocal(next.URL) && !isLocal(first.URL):
		return "it is a private address"
	}
	return ""
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

func isLocal(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		return strings.EqualFold(strings.TrimSuffix(u.Hostname(), "."), "localhost")
	}
	return !address.IsGlobalUnicast() || address.IsPrivate()
}

// send sends a request, and again when a safe one is told to come back soon.
func (c *client) send(ctx context.Context, build func() (*http.Request, error)) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		request, err := build()
		if err != nil {
			return nil, err
		}
		response, err := c.http.Do(request)
		if err != nil {
			return nil, err
		}
		wait, asked := retryAfter(response)
		deadline, limited := ctx.Deadline()
		if !asked || !isSafe(request.Method) || attempt == maxRetries || wait > maxRetryWait || (limited && time.Until(deadline) < wait) {
			return response, nil
		}
		response.Body.Close()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// retryAfter reads the Retry-After of a failure, in seconds or as a date.
func retryAfter(response *http.Response) (time.Duration, bool) {
	if response.StatusCode < http.StatusBadRequest {
		return 0, false
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second)), true
	}
	when, err := http.ParseTime(value)
	return max(time.Until(when), 0), err == nil
}
