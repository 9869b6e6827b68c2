package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
)

// place is where an argument goes. Where two have one name, the earlier place keeps it.
type place int

const (
	inPath place = iota
	inQuery
	inBody // one field of it
	inHeader
	inCookie
	asBody // the whole of it
	asAccept
	asWithHeaders
)

var (
	placeNames = []string{"path", "query", "body", "header", "cookie", "request", "response", "response"}

	errNoServer = errors.New("the description names no absolute server URL: set the base URL")
	placeholder = regexp.MustCompile(`\{[^{}]+\}`)
)

// operation is all that a call needs. It holds nothing of the description, which can be freed.
type operation struct {
	client       *client
	server       *url.URL
	method, path string
	parameters   []parameter
	mediaType    string // of the body; "" for none
	bodyRequired bool
	accept       string
	returnsJSON  bool
}

// parameter says how one argument is sent.
type parameter struct {
	argument, name string // in the script, and on the wire
	place          place
	style          string
	explode        bool
	allowReserved  bool
	mediaType      string // when it is sent as a document rather than in a style
	file           bool
	mayBeEmpty     bool // it is the tail of a path, as in /contents/{path}, where nothing means the root
}

// argument is a parameter with what its schema is made from.
type argument struct {
	parameter
	schema      *yaml.Node
	fixed       string // a schema of ours, as JSON, in place of one from the description
	description string
	required    bool
	deprecated  bool
	upload      bool
}

func (l *loader) operation(at endpoint) (*operation, []argument, error) {
	if !strings.HasPrefix(at.path, "/") {
		return nil, nil, fmt.Errorf("its path %q does not start with /", at.path)
	}
	if err := brokenReference(at.Extensions); err != nil {
		return nil, nil, err
	}
	op := &operation{client: l.client, method: at.method}
	op.path, _, _ = strings.Cut(at.path, "#")
	var err error
	if op.server, err = l.server(at); err != nil {
		return nil, nil, err
	}
	parameters, err := l.parameters(at, op.path)
	if err != nil {
		return nil, nil, err
	}
	body, err := l.body(at, op)
	if err != nil {
		return nil, nil, err
	}
	arguments := slices.Concat(parameters, body, responseArguments(at, op))
	nameArguments(arguments)
	for _, a := range arguments {
		op.parameters = append(op.parameters, a.parameter)
	}
	return op, arguments, nil
}

func (l *loader) server(at endpoint) (*url.URL, error) {
	if l.client.base != nil {
		return l.client.base, nil
	}
	for _, servers := range [][]*v3.Server{at.Servers, at.item.Servers, l.doc.model.Servers} {
		for _, server := range servers {
			address := server.URL
			for name, variable := range server.Variables.FromOldest() {
				address = strings.ReplaceAll(address, "{"+name+"}", variable.Default)
			}
			if parsed, err := parseBase(address); err == nil && !placeholder.MatchString(address) {
				return parsed, nil
			}
		}
		if len(servers) > 0 {
			break
		}
	}
	return nil, errNoServer
}

func (l *loader) parameters(at endpoint, path string) ([]argument, error) {
	var list []argument
	find := func(place place, name string) int {
		return slices.IndexFunc(list, func(a argument) bool {
			return a.place == place && (a.name == name || (place == inHeader && strings.EqualFold(a.name, name)))
		})
	}
	for _, p := range slices.Concat(at.item.Parameters, at.Parameters) {
		a, err := l.parameter(p)
		a.mayBeEmpty = isSafe(at.method) && strings.HasSuffix(path, "/{"+p.Name+"}") && isTrue(extension(p.Extensions, "x-multi-segment"))
		switch i := find(a.place, a.name); {
		case err != nil:
			return nil, err
		case l.client.owns(a.parameter), a.place == inPath && !strings.Contains(path, "{"+a.name+"}"):
		case i >= 0: // the operation's overrides the path's
			list[i] = a
		default:
			list = append(list, a)
		}
	}
	for _, hole := range placeholder.FindAllString(path, -1) {
		if name := hole[1 : len(hole)-1]; find(inPath, name) < 0 {
			list = append(list, argument{parameter: parameter{name: name, style: "simple"}, fixed: `{"type":["string","number"]}`, required: true})
		}
	}
	return list, nil
}

func (l *loader) parameter(p *v3.Parameter) (argument, error) {
	if err := brokenReference(p.Extensions); err != nil {
		return argument{}, err
	}
	in := place(slices.Index(placeNames[:asBody], p.In))
	if in < 0 || in == inBody || p.Name == "" {
		return argument{}, fmt.Errorf("parameter %q in %q: want a name, and path, query, header or cookie", p.Name, p.In)
	}
	a := argument{
		parameter:   styled(p.Name, in, p.Style, p.Explode, p.AllowReserved),
		schema:      child(l.doc.resolve(p.GoLow().RootNode), "schema"),
		description: p.Description,
		required:    in == inPath || (p.Required != nil && *p.Required),
		deprecated:  p.Deprecated,
	}
	for mediaType, content := range p.Content.FromOldest() {
		a.mediaType, a.schema = mediaType, schemaOf(content)
	}
	if _, known := styles[a.style]; !known {
		return a, fmt.Errorf("parameter %q has the unknown style %q", p.Name, a.style)
	}
	return a, nil
}

// styled applies the specification's defaults for style and explode.
func styled(name string, in place, style string, explode *bool, allowReserved bool) parameter {
	fallback := "form"
	if in == inPath || in == inHeader {
		fallback = "simple"
	}
	p := parameter{name: name, place: in, style: cmp.Or(style, fallback), allowReserved: allowReserved && (in == inQuery || in == inBody)}
	if p.explode = p.style == "form"; explode != nil {
		p.explode = *explode
	}
	return p
}

func schemaOf(content *v3.MediaType) *yaml.Node {
	if content == nil {
		return nil
	}
	return child(content.GoLow().RootNode, "schema")
}

// nameArguments gives each argument its own name if it is free, else one like query_id.
func nameArguments(arguments []argument) {
	taken := map[string]bool{}
	for in := range asWithHeaders + 1 {
		for i, a := range arguments {
			if a.place == in && !taken[a.name] {
				arguments[i].argument = freeName(a.name, taken)
			}
		}
	}
	for i, a := range arguments {
		if a.argument == "" {
			arguments[i].argument = freeName(placeNames[a.place]+"_"+a.name, taken)
		}
	}
}
