package engine

import (
	"hash"
	"hash/fnv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/sluice/sluice/internal/journal"
)

// A checkpoint does not hold built-ins. It names the ones that the script
// refers to by their path from a root, and is exact only if none was changed.

// The roots beside the lazy globals, which go by their own names. Checkpoints hold these texts.
const (
	globalRoot = "global object"
	hiddenRoot = "hidden prototypes"
	// prototypeStep is the step of a path from an object to its prototype.
	prototypeStep = "[[Prototype]]"
)

// hiddenPrototypes reaches the prototypes that no global leads to. New ones go at the end.
var hiddenPrototypes = sync.OnceValue(func() *goja.Program {
	return goja.MustCompile("sluice", `(Map, Set, iterator) => [async function () {}, function* () {}, [].values(), new Map().keys(), new Set().keys(), ""[iterator]()]`, true)
})

// root returns a root's object, or nil when there is none of that name.
func (in *Interpreter) root(name string) *goja.Object {
	switch name {
	case globalRoot:
		return in.builtins
	case hiddenRoot:
		sampler, err := in.vm.RunProgram(hiddenPrototypes())
		must(err)
		samples, err := in.callback("", sampler)(goja.Undefined(), in.builtin("Map"), in.builtin("Set"), goja.SymIterator)
		must(err)
		holder := in.vm.CreateObject(nil)
		list, _ := plainElements(samples.ToObject(in.vm))
		for i, sample := range list {
			setData(holder, "p"+strconv.Itoa(i), sample.ToObject(in.vm).Prototype())
		}
		return holder
	}
	object, _ := in.lazyGlobal(name).(*goja.Object)
	return object
}

// place is where a built-in was found.
type place struct {
	parent *place // nil for a root
	step   string // a root's name, a property, or prototypeStep; "" when no path leads here
	order  int
}

func (p *place) path() (steps []string, ok bool) {
	for ; p != nil; p = p.parent {
		if p.step == "" {
			return nil, false
		}
		steps = append(steps, p.step)
	}
	slices.Reverse(steps)
	return steps, true
}

func (p *place) isLazy() bool {
	for p.parent != nil {
		p = p.parent
	}
	return p.step != globalRoot && p.step != hiddenRoot
}

// survey is a walk of the built-ins.
type survey struct {
	mirror
	places  map[*goja.Object]*place
	changed bool
}

func (in *Interpreter) surveyBuiltins() *survey {
	s := &survey{mirror: in.mirror(), places: make(map[*goja.Object]*place, 1024)}
	for _, root := range append([]string{globalRoot, hiddenRoot}, slices.Sorted(maps.Keys(in.lazy))...) {
		// Sampling the hidden prototypes would run the script's replacements.
		if root == hiddenRoot && s.changed {
			continue
		}
		if s.walk(root) != pristineFingerprint(root) {
			s.changed = true
		}
	}
	if s.changed {
		// What the script added has been walked too, and must not pass for a built-in.
		s.forgetAdded()
	}
	return s
}

func (s *survey) forgetAdded() {
	pristine.Lock()
	defer pristine.Unlock()
	for object, at := range s.places {
		path, _ := at.path()
		if kindOf(object) == scriptFunction && !at.isLazy() || !pristine.paths[strings.Join(path, "\x00")] {
			delete(s.places, object)
		}
	}
}

// pristine holds what the built-ins look like in a realm that has run nothing.
var pristine struct {
	sync.Mutex
	fingerprints map[string]uint64
	paths        map[string]bool
}

func pristineFingerprint(root string) uint64 {
	pristine.Lock()
	defer pristine.Unlock()
	if fingerprint, ok := pristine.fingerprints[root]; ok {
		return fingerprint
	}
	if pristine.fingerprints == nil {
		pristine.fingerprints, pristine.paths = map[string]uint64{}, map[string]bool{}
	}
	s := &survey{mirror: New(silentHost{}).mirror(), places: map[*goja.Object]*place{}}
	for _, name := range slices.Compact([]string{globalRoot, hiddenRoot, root}) {
		if name != globalRoot || len(s.places) == 0 {
			pristine.fingerprints[name] = s.walk(name)
		}
	}
	for _, at := range s.places {
		if path, ok := at.path(); ok {
			pristine.paths[strings.Join(path, "\x00")] = true
		}
	}
	return pristine.fingerprints[root]
}

type silentHost struct{}

func (silentHost) Call(string, []byte)                         {}
func (silentHost) Ask(journal.Question, string) journal.Answer { return journal.Answer{} }
func (silentHost) Print(string)                                {}

// walker fingerprints what one root leads to, breadth first so that paths are short.
type walker struct {
	*survey
	sum   hash.Hash64
	seen  map[*goja.Object]*place
	queue []*goja.Object
}

func (s *survey) walk(root string) uint64 {
	w := &walker{survey: s, sum: fnv.New64a(), seen: map[*goja.Object]*place{}}
	w.visit(s.in.root(root), nil, root)
	var properties []property
	for i := 0; i < len(w.queue); i++ {
		object := w.queue[i]
		at := w.seen[object]
		if kind := kindOf(object); kind == proxyObject || kind == dynamicObject || object == s.in.global {
			continue
		} else if kind == scriptFunction {
			w.write(sourceOf(object))
		}
		w.write(strconv.FormatBool(baseOf(object).isExtensible()))
		properties = s.all(object, properties[:0])
		// goja moves a function's prototype property when it is first read.
		slices.SortStableFunc(properties, func(a, b property) int { return strings.Compare(a.key.String(), b.key.String()) })
		for _, p := range properties {
			w.property(p, at)
		}
		w.visit(object.Prototype(), at, prototypeStep)
	}
	for object, at := range w.seen {
		if s.places[object] == nil {
			s.places[object] = at
		}
	}
	return w.sum.Sum64()
}

func (w *walker) property(p property, owner *place) {
	step := p.key.String()
	w.write(step)
	if w.write(string(rune('a' + p.flags))); !goja.IsString(p.key) {
		step = ""
	}
	if object, ok := p.value.(*goja.Object); ok {
		w.visit(object, owner, step)
	} else if p.value != nil {
		w.write(p.value.String())
	} else {
		w.visit(p.getter, owner, "")
		w.visit(p.setter, owner, "")
	}
}

func (w *walker) visit(object *goja.Object, parent *place, step string) {
	if object == nil {
		w.write("none")
	} else if at := w.places[object]; at != nil && !at.isLazy() {
		w.write("built-in " + strconv.Itoa(at.order))
	} else if at := w.seen[object]; at != nil {
		w.write(strconv.Itoa(at.order))
	} else {
		// Lazy globals may share objects; each walks them anew, so that the order of loading does not matter.
		w.seen[object] = &place{parent: parent, step: step, order: len(w.queue)}
		w.queue = append(w.queue, object)
	}
}

func (w *walker) write(text string) {
	_, _ = io.WriteString(w.sum, text) // a hash cannot fail
	_, _ = w.sum.Write(separator)
}

var separator = []byte{0}

// follow returns the built-in at a path, or nil.
func (in *Interpreter) follow(path []string) *goja.Object {
	if len(path) == 0 {
		return nil
	}
	object := in.root(path[0])
	for _, step := range path[1:] {
		if object == nil {
			return nil
		}
		if step == prototypeStep {
			object = object.Prototype()
		} else {
			object, _ = object.Get(step).(*goja.Object)
		}
	}
	return object
}
