// Package openapi makes a tool of each operation in an OpenAPI 3.0 or 3.1
// description. The credentials stay in the host: scripts supply only arguments.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"

	"github.com/sluice/sluice/internal/names"
	"github.com/sluice/sluice/tools"
)

// Config says which API to load and how to reach it.
type Config struct {
	// Name is the tools' source: a script calls tools.<Name>.<operationId>.
	Name string
	// Spec is the description, in JSON or YAML. References to other files and
	// to URLs are never followed.
	Spec []byte
	// BaseURL is where every request goes. Its query and user information, if
	// any, are sent as credentials. Empty means the description's own servers.
	BaseURL string
	// Headers go with every request, and no argument can replace them.
	// Credentials among them are removed from results and errors.
	Headers map[string]string
	// Methods allows HTTP methods beside GET and HEAD; "*" allows all. An
	// operation with another method does not become a tool.
	Methods []string
	// HTTPClient sends the requests. Nil means [http.DefaultClient]. If its
	// Transport is not an [http.Transport] it may add credentials of its own,
	// so redirects to another host are then refused.
	HTTPClient *http.Client
	// Warn is told of each part of the description that had to be left out or
	// loosened. Nil logs it with [slog.Warn].
	Warn func(error)
}

// Load returns the tools of an API, in the description's order. It sends no request.
func Load(cfg Config) ([]tools.Tool, error) {
	list, err := load(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.label(), err)
	}
	return list, nil
}

func (cfg Config) label() string { return strings.TrimSpace("openapi " + cfg.Name) }

// loader turns one description into tools.
type loader struct {
	cfg     Config
	doc     *document
	client  *client
	schemas *converter
	warned  map[string]bool
	taken   map[string]bool // tool names
}

func load(cfg Config) ([]tools.Tool, error) {
	allowed, err := allowedMethods(cfg.Methods)
	if err != nil {
		return nil, err
	}
	l := &loader{cfg: cfg, warned: map[string]bool{}, taken: map[string]bool{}}
	if l.doc, err = parse(cfg.Spec); err != nil {
		return nil, err
	}
	if l.client, err = newClient(cfg, l.doc.keyNames()); err != nil {
		return nil, err
	}
	l.schemas = newConverter(l.doc, l.warn)
	var list []tools.Tool
	for _, at := range l.endpoints() {
		if !slices.Contains(allowed, at.method) {
			continue
		}
		tool, err := l.tool(at)
		switch {
		case errors.Is(err, errNoServer):
			return nil, err
		case err != nil:
			l.warn("%s is left out: %v", at.name, err)
		default:
			list = append(list, tool)
		}
	}
	if list == nil {
		l.warn("no operation became a tool; the methods allowed are %s", strings.Join(allowed, ", "))
	}
	return list, nil
}

func (l *loader) warn(format string, args ...any) {
	message := l.cfg.label() + ": " + fmt.Sprintf(format, args...)
	switch {
	case l.warned[message]:
	case l.cfg.Warn == nil:
		slog.Warn(message)
	default:
		l.cfg.Warn(errors.New(message))
	}
	l.warned[message] = true
}

func allowedMethods(extra []string) ([]string, error) {
	all := strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY")
	allowed := []string{http.MethodGet, http.MethodHead}
	for _, method := range extra {
		switch upper := strings.ToUpper(method); {
		case method == "*":
			allowed = append(allowed, all...)
		case slices.Contains(all, upper):
			allowed = append(allowed, upper)
		default:
			return nil, fmt.Errorf("unknown method %q: want one of %s, or *", method, strings.Join(all, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(allowed))), nil
}

// endpoint is an operation in its place in the description.
type endpoint struct {
	*v3.Operation
	item               *v3.PathItem
	name, method, path string
}

// endpoints names every operation, allowed or not, so that allowing a method renames nothing.
func (l *loader) endpoints() []endpoint {
	if l.doc.model.Paths == nil {
		return nil
	}
	var all []endpoint
	for path, item := range l.doc.model.Paths.PathItems.FromOldest() {
		if err := brokenReference(item.Extensions); err != nil {
			l.warn("%s is left out: %v", path, err)
		}
		for method, operation := range item.GetOperations().FromOldest() {
			name := cmp.Or(strings.TrimSpace(operation.OperationId), names.Snake(method+" "+path))
			all = append(all, endpoint{operation, item, freeName(name, l.taken), strings.ToUpper(method), path})
			if given := all[len(all)-1].name; given != name {
				l.warn("%s names two operations, so %s %s is called %s", name, strings.ToUpper(method), path, given)
			}
		}
	}
	return all
}

// freeName takes name, or name_2, name_3 and so on.
func freeName(name string, taken map[string]bool) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	taken[free] = true
	return free
}

func (l *loader) tool(at endpoint) (tools.Tool, error) {
	op, arguments, err := l.operation(at)
	if err != nil {
		return tools.Tool{}, err
	}
	return tools.Tool{
		Source:       l.cfg.Name,
		Name:         at.name,
		Description:  at.describe(),
		InputSchema:  l.inputSchema(at.name, arguments),
		OutputSchema: l.outputSchema(at),
		Annotations: tools.Annotations{
			ReadOnly:       isSafe(at.method),
			NonDestructive: isSafe(at.method),
			Idempotent:     at.method != http.MethodPost && at.method != http.MethodPatch,
		},
		Handler: op.call,
	}, nil
}

func isSafe(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, "QUERY"}, method)
}

func (at endpoint) describe() string {
	summary := strings.TrimSpace(cmp.Or(at.Summary, at.item.Summary))
	details := strings.TrimSpace(cmp.Or(at.Description, at.item.Description))
	if summary != "" && !strings.ContainsAny(summary[len(summary)-1:], ".!?") {
		summary += "."
	}
	if summary == "" {
		summary, details = details, ""
	}
	if strings.TrimSuffix(details, ".") == strings.TrimSuffix(summary, ".") {
		details = ""
	}
	route := at.method + " " + at.path
	if at.Deprecated != nil && *at.Deprecated {
		route += " (deprecated)"
	}
	return withoutLinks(strings.TrimSpace(summary + "\n" + route + "\n" + details))
}

var markdownLink = regexp.MustCompile(`\[([^\[\]]+)\]\((?:https?:|/|#)[^()\s]*\)`)

// withoutLinks keeps only the text of Markdown links, which a script cannot follow.
func withoutLinks(text string) string {
	if !strings.Contains(text, "](") {
		return text
	}
	return markdownLink.ReplaceAllString(text, "$1")
}
