package openapi

import (
	"cmp"
	"slices"
	"strings"

	yaml "github.com/pb33f/go-yaml"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	binaryType    = "application/octet-stream"
)

// essence returns a media type without its parameters.
func essence(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

func isJSON(mediaType string) bool {
	return strings.HasSuffix(essence(mediaType), "/json") || strings.HasSuffix(essence(mediaType), "+json")
}

func isText(mediaType string) bool {
	return strings.HasPrefix(essence(mediaType), "text/") || strings.HasSuffix(essence(mediaType), "xml") || strings.HasSuffix(essence(mediaType), "yaml")
}

// preferred picks the media type that suits a script best.
func preferred(mediaTypes []string) string {
	rank := func(mediaType string) int {
		bare := essence(mediaType)
		return slices.Index([]bool{bare == jsonType, isJSON(bare), bare == multipartType, bare == formType, true}, true)
	}
	if len(mediaTypes) == 0 {
		return ""
	}
	return slices.MinFunc(mediaTypes, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// body returns the arguments that make the request's body: its fields when it
// is an object with a fixed set of them, and otherwise one called "body".
func (l *loader) body(at endpoint, op *operation) ([]argument, error) {
	body := at.RequestBody
	if body == nil {
		return nil, nil
	}
	if err := brokenReference(body.Extensions); err != nil {
		return nil, err
	}
	offered := preferred(slices.Collect(body.Content.KeysFromOldest()))
	if offered == "" {
		return nil, nil
	}
	content := body.Content.GetOrZero(offered)
	schema := schemaOf(content)
	op.mediaType, op.bodyRequired = concrete(offered, isBinary(l.doc.resolve(schema))), body.Required != nil && *body.Required
	whole := argument{parameter: parameter{name: "body", place: asBody}, description: body.Description, required: op.bodyRequired}
	switch bare := essence(op.mediaType); {
	case isJSON(bare), bare == formType, bare == multipartType:
		whole.schema, whole.upload = schema, bare == multipartType
	case isText(bare):
		whole.fixed = `{"type":"string","description":` + quote("The body, as "+bare) + `}`
	default:
		whole.fixed = fileSchema
	}
	fields := objectFields{doc: l.doc, visited: map[*yaml.Node]bool{}}
	if !fields.collect(whole.schema) || fields.names == nil {
		return []argument{whole}, nil
	}
	return l.bodyFields(fields, content, whole), nil
}

// concrete replaces a range such as */* by a type that can be sent.
func concrete(mediaType string, binary bool) string {
	switch bare := essence(mediaType); {
	case !strings.Contains(bare, "*"):
		return mediaType
	case bare == "text/*":
		return "text/plain"
	case !binary && (bare == "*/*" || strings.HasPrefix(bare, "application/")):
		return jsonType
	}
	return binaryType
}

func (l *loader) bodyFields(fields objectFields, content *v3.MediaType, whole argument) []argument {
	var list []argument
	request := conversion{converter: l.schemas}
	for _, name := range fields.names {
		schemas := fields.schemas[name]
		if slices.ContainsFunc(schemas, request.omits) {
			continue
		}
		a := argument{parameter: styled(name, inBody, "", nil, false), schema: allOf(schemas), upload: whole.upload}
		if content.Encoding != nil {
			if e := content.Encoding.GetOrZero(name); e != nil {
				a.parameter = styled(name, inBody, e.Style, e.Explode, e.AllowReserved)
				a.mediaType, _, _ = strings.Cut(e.ContentType, ",")
			}
		}
		resolved := l.doc.resolve(a.schema)
		a.file = isBinary(resolved) || isBinary(l.doc.resolve(child(resolved, "items")))
		a.required = whole.required && slices.Contains(fields.required, name)
		list = append(list, a)
	}
	return list
}

func allOf(schemas []*yaml.Node) *yaml.Node {
	if len(schemas) == 1 {
		return schemas[0]
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
		{Kind: yaml.ScalarNode, Value: "allOf"}, {Kind: yaml.SequenceNode, Content: schemas},
	}}
}

// objectFields gathers the properties of an object schema and of those it extends.
type objectFields struct {
	doc      *document
	visited  map[*yaml.Node]bool
	names    []string
	schemas  map[string][]*yaml.Node
	required []string
}

// collect reports whether the fields gathered can express every value of the schema.
func (f *objectFields) collect(schema *yaml.Node) bool {
	if schema = unalias(schema); f.visited[schema] {
		return true
	}
	f.visited[schema] = true
	if schema == nil || isOpenEnded(schema) {
		return false
	}
	bases := slices.Clone(items(child(schema, "allOf")))
	if ref := child(schema, "$ref"); ref != nil {
		bases = append(bases, f.doc.target(ref.Value))
	}
	alternatives := slices.Concat(items(child(schema, "oneOf")), items(child(schema, "anyOf")))
	if len(alternatives) == 1 {
		bases, alternatives = append(bases, alternatives[0]), nil
	}
	if slices.ContainsFunc(bases, func(base *yaml.Node) bool { return !f.collect(base) }) {
		return false
	}
	for name, property := range entries(child(schema, "properties")) {
		f.add(name, property)
	}
	for _, name := range items(child(schema, "required")) {
		f.required = append(f.required, text(name))
	}
	return !slices.ContainsFunc(alternatives, f.addsFields)
}

func (f *objectFields) add(name string, schema *yaml.Node) {
	if f.schemas == nil {
		f.schemas = map[string][]*yaml.Node{}
	}
	if f.schemas[name] == nil {
		f.names = append(f.names, name)
	}
	f.schemas[name] = append(f.schemas[name], schema)
}

// addsFields is false for an alternative that only says which fields go together.
func (f *objectFields) addsFields(alternative *yaml.Node) bool {
	alternative = f.doc.resolve(alternative)
	for name := range entries(child(alternative, "properties")) {
		if f.schemas[name] == nil {
			return true
		}
	}
	for keyword := range entries(alternative) {
		if isComposition(keyword) {
			return true
		}
	}
	return isOpenEnded(alternative)
}

// isOpenEnded reports whether a schema allows more than an object of named fields.
func isOpenEnded(schema *yaml.Node) bool {
	additional, kind := child(schema, "additionalProperties"), child(schema, "type")
	isObject := kind == nil || text(kind) == "object" || slices.ContainsFunc(items(kind), func(n *yaml.Node) bool { return text(n) == "object" })
	return !isObject || (additional != nil && text(additional) != "false") ||
		child(schema, "patternProperties") != nil || child(schema, brokenKey) != nil
}
