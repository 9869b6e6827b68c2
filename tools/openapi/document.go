package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml "github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi"
	"github.com/pb33f/libopenapi/datamodel"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
	"github.com/pb33f/libopenapi/orderedmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// brokenKey replaces a $ref that leads nowhere. The parser would refuse the
	// whole description for it; this way only the part that holds it suffers.
	brokenKey = "x-sluice-broken-ref"
	// maxHops bounds chains of references, and of YAML merges.
	maxHops = 32
)

// document is a parsed description: the parser's model for its operations, and
// the tree beneath it for schemas, whose order and exact numbers matter.
type document struct {
	model   *v3.Document
	root    *yaml.Node
	targets map[string]*yaml.Node // by $ref
}

func parse(spec []byte) (doc *document, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a malformed file must not take the host down
			err = fmt.Errorf("the description cannot be read: %v", cause)
		}
	}()
	if spec, err = asUTF8(spec); err != nil {
		return nil, err
	}
	parsed, err := libopenapi.NewDocumentWithConfiguration(spec, &datamodel.DocumentConfiguration{
		SkipCircularReferenceCheck: true,
		SkipMetadataCollection:     true,
		Logger:                     slog.New(slog.DiscardHandler), // the default one writes to stdout
	})
	if err != nil {
		return nil, explainParseError(spec, err)
	}
	if !strings.HasPrefix(parsed.GetVersion(), "3") || parsed.GetSpecInfo().SpecType != "openapi" {
		return nil, fmt.Errorf("this is %s %s: convert it to OpenAPI 3.0 or 3.1", parsed.GetSpecInfo().SpecType, parsed.GetVersion())
	}
	doc = &document{root: parsed.GetSpecInfo().RootNode.Content[0], targets: map[string]*yaml.Node{}}
	remove(child(doc.root, "components"), "examples") // large, and of no use to a tool
	remove(doc.root, "x-webhooks")
	doc.markBroken(doc.root)
	built, err := parsed.BuildV3Model()
	if err != nil {
		return nil, fmt.Errorf("the description cannot be read: %w", err)
	}
	doc.model = &built.Model
	return doc, nil
}

// asUTF8 drops a byte-order mark, and converts the UTF-16 that PowerShell writes.
func asUTF8(spec []byte) ([]byte, error) {
	if len(spec) > 0 && spec[0] >= utf8.RuneSelf {
		spec, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), spec) // it replaces what it cannot decode
	}
	if utf8.Valid(spec) {
		return spec, nil
	}
	line := slices.IndexFunc(bytes.Split(spec, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
	return nil, fmt.Errorf("line %d is not UTF-8: save the description as UTF-8", line+1)
}

func explainParseError(spec []byte, err error) error {
	var syntax *json.SyntaxError
	switch text := bytes.TrimSpace(spec); {
	case len(text) == 0:
		return errors.New("the description is empty")
	case text[0] == '{' && errors.As(json.Unmarshal(spec, new(json.RawMessage)), &syntax):
		return fmt.Errorf("line %d: %w", 1+bytes.Count(spec[:syntax.Offset], []byte("\n")), syntax)
	case strings.Contains(err.Error(), "spec type not supported"):
		return errors.New(`not an OpenAPI description: it has no "openapi" version at the top`)
	}
	return err
}

func (d *document) markBroken(node *yaml.Node) {
	for i, inner := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && inner.Value == "$ref" && node.Content[i+1].Kind == yaml.ScalarNode && d.resolve(node) == nil {
			inner.Value = brokenKey
		}
		d.markBroken(inner)
	}
}

func brokenReference(extensions *orderedmap.Map[string, *yaml.Node]) error {
	if ref := extension(extensions, brokenKey); ref != nil {
		return referenceError(ref)
	}
	return nil
}

func extension(extensions *orderedmap.Map[string, *yaml.Node], name string) *yaml.Node {
	if extensions == nil {
		return nil
	}
	return extensions.GetOrZero(name)
}

func referenceError(ref *yaml.Node) error {
	if strings.HasPrefix(ref.Value, "#") {
		return fmt.Errorf("line %d: $ref %q leads nowhere", ref.Line, ref.Value)
	}
	return fmt.Errorf("line %d: $ref %q is outside the description; bundle it into one file", ref.Line, ref.Value)
}

// resolve follows references to their end; nil if they have none.
func (d *document) resolve(node *yaml.Node) *yaml.Node {
	for range maxHops {
		ref := child(node, "$ref")
		if ref == nil || ref.Kind != yaml.ScalarNode {
			return unalias(node)
		}
		node = d.target(ref.Value)
	}
	return nil
}

func (d *document) target(ref string) *yaml.Node {
	node, known := d.targets[ref]
	pointer, local := strings.CutPrefix(ref, "#/")
	if known || !local {
		return node
	}
	node = d.root
	for step := range strings.SplitSeq(pointer, "/") {
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items(node)) {
			node = unalias(items(node)[i])
		} else {
			node = child(node, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	d.targets[ref] = node
	return node
}

// keyNames returns the headers and parameters that the description says hold API keys.
func (d *document) keyNames() []string {
	var list []string
	for _, scheme := range entries(child(child(d.root, "components"), "securitySchemes")) {
		list = append(list, strings.ToLower(text(child(d.resolve(scheme), "name"))))
	}
	return list
}

func unalias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries yields a mapping's keys and values in order, then those that it merges with "<<".
func entries(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		var earlier map[string]bool // nil until there is a merge
		queue := []*yaml.Node{node}
		for n := 0; n < len(queue) && n < maxHops; n++ {
			content := pairs(queue[n])
			for i := 0; i < len(content); i += 2 {
				key, value := content[i].Value, unalias(content[i+1])
				if key == "<<" {
					queue = append(append(queue, value), items(value)...)
				} else if !earlier[key] && !yield(key, value) {
					return
				}
			}
			for i := 0; len(queue) > n+1 && i < len(content); i += 2 {
				if earlier == nil {
					earlier = map[string]bool{}
				}
				earlier[content[i].Value] = true
			}
		}
	}
}

func pairs(node *yaml.Node) []*yaml.Node {
	if node = unalias(node); node != nil && node.Kind == yaml.MappingNode {
		return node.Content
	}
	return nil
}

func items(node *yaml.Node) []*yaml.Node {
	if node = unalias(node); node != nil && node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return nil
}

func child(node *yaml.Node, key string) *yaml.Node {
	for name, value := range entries(node) {
		if name == key {
			return value
		}
	}
	return nil
}

func text(node *yaml.Node) string {
	if node = unalias(node); node != nil && node.Kind == yaml.ScalarNode {
		return node.Value
	}
	return ""
}

func isTrue(node *yaml.Node) bool { return strings.EqualFold(text(node), "true") }

func remove(node *yaml.Node, key string) {
	for i := 0; i < len(pairs(node)); i += 2 {
		if node.Content[i].Value == key {
			node.Content = slices.Delete(node.Content, i, i+2)
		}
	}
}
