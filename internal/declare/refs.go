package declare

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// definition is a whole schema, or the target of a $ref.
type definition struct {
	ref   string // as written in its schema
	text  string
	name  string
	shape *shape
	needs []*definition
	uses  int
}

// library holds the definitions of all schemas read so far, so that tools which
// carry the same definition declare it once.
type library map[libraryKey][]*definition

type libraryKey struct {
	ref, text string
	input     bool // inputs carry hints that outputs do not
}

// document reads one schema.
type document struct {
	library  library
	input    bool
	root     gjson.Result
	children map[string]map[string]gjson.Result // by pointer
	anchors  map[string]gjson.Result
	defined  map[string]*definition // by ref
	fresh    []*definition          // first met in this schema
	current  *definition
}

func (l library) read(schema []byte, name string, input bool) *shape {
	if !json.Valid(schema) {
		return unknown
	}
	d := &document{
		library: l, input: input, root: gjson.ParseBytes(schema),
		children: map[string]map[string]gjson.Result{}, defined: map[string]*definition{},
	}
	root := &definition{ref: "#", text: d.root.Raw, name: name, uses: 1}
	d.defined["#"], d.fresh = root, []*definition{root}
	for i := 0; i < len(d.fresh); i++ { // a queue, since a chain of references can be of any length
		d.current = d.fresh[i]
		d.current.shape = d.shape(gjson.Parse(d.current.text), 0)
	}
	finished := map[*definition]bool{}
	for _, def := range d.fresh {
		breakCycles(def, finished)
		key := libraryKey{def.ref, def.text, input}
		l[key] = append(l[key], def)
	}
	return &shape{kind: kindReference, target: root}
}

// breakCycles makes unknown each reference by which a definition is itself,
// with no object or array between: neither language can declare that.
func breakCycles(def *definition, finished map[*definition]bool) {
	if _, met := finished[def]; met {
		return
	}
	finished[def] = false
	var visit func(*shape)
	visit = func(s *shape) {
		switch s.kind {
		case kindUnion, kindIntersection:
			for _, member := range s.members {
				visit(member)
			}
		case kindReference:
			if breakCycles(s.target, finished); !finished[s.target] {
				*s = shape{}
			}
		default:
		}
	}
	visit(def.shape)
	finished[def] = true
}

func (d *document) reference(ref string) *shape {
	def := d.defined[ref]
	if def == nil {
		target := d.locate(ref)
		if !target.Exists() {
			return unknown
		}
		if def = d.known(ref, target.Raw); def == nil {
			name, _ := url.PathUnescape(ref[strings.LastIndexAny(ref, "/#")+1:])
			def = &definition{ref: ref, text: target.Raw, name: name}
			d.fresh = append(d.fresh, def)
		}
		d.defined[ref] = def
	}
	def.uses++
	d.current.needs = append(d.current.needs, def)
	return &shape{kind: kindReference, target: def}
}

// known returns an earlier schema's definition that reads the same here, with all that it refers to.
func (d *document) known(ref, text string) *definition {
	candidates := d.library[libraryKey{ref, text, d.input}]
	if i := slices.IndexFunc(candidates, func(def *definition) bool { return d.agrees(def, map[*definition]bool{}) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

func (d *document) agrees(def *definition, seen map[*definition]bool) bool {
	if seen[def] || d.defined[def.ref] == def {
		return true
	}
	seen[def] = true
	return d.locate(def.ref).Raw == def.text &&
		!slices.ContainsFunc(def.needs, func(need *definition) bool { return !d.agrees(need, seen) })
}

// locate finds the target of a reference within the schema.
func (d *document) locate(ref string) gjson.Result {
	base, fragment, _ := strings.Cut(ref, "#")
	node := d.root
	if fragment != "" && fragment[0] != '/' {
		return d.anchor("#" + fragment)
	}
	if base != "" {
		node = d.anchor(base)
	}
	pointer := base + "#"
	for _, step := range strings.Split(fragment, "/")[1:] {
		if d.children[pointer] == nil {
			d.children[pointer] = childrenOf(node)
		}
		key, err := url.PathUnescape(step)
		if err != nil {
			key = step
		}
		node = d.children[pointer][strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")]
		pointer += "/" + step
	}
	return node
}

func childrenOf(node gjson.Result) map[string]gjson.Result {
	if !node.IsArray() {
		return node.Map()
	}
	children := map[string]gjson.Result{}
	for i, child := range node.Array() {
		children[strconv.Itoa(i)] = child
	}
	return children
}

// anchor finds the subschema with that $id, or with that $anchor after a "#".
func (d *document) anchor(name string) gjson.Result {
	if d.anchors == nil {
		d.anchors = map[string]gjson.Result{}
		d.findAnchors(d.root, 0)
	}
	return d.anchors[name]
}

func (d *document) findAnchors(node gjson.Result, depth int) {
	for key, child := range node.ForEach {
		switch {
		case child.Type == gjson.JSON && depth < maxDepth:
			d.findAnchors(child, depth+1)
		case key.Str == "$id":
			d.anchors[child.Str] = node
		case key.Str == "$anchor", key.Str == "$dynamicAnchor":
			d.anchors["#"+child.Str] = node
		}
	}
}
