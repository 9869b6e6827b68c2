package declare

import "slices"

type kind int

const (
	kindUnknown kind = iota
	kindNever
	kindNull
	kindBoolean
	kindInteger
	kindNumber
	kindString
	kindLiteral
	kindArray
	kindTuple
	kindObject
	kindUnion
	kindIntersection
	kindReference
)

// shape is a type, as far as declarations can tell types apart.
type shape struct {
	kind     kind
	literal  string      // as JSON
	members  []*shape    // of a union, an intersection or a tuple
	required int         // how many members a tuple must have
	fields   []field     // of an object
	rest     *shape      // an array's items; a tuple's further items and an object's other keys, if it has any
	target   *definition // of a reference
}

type field struct {
	name, doc string
	shape     *shape
	required  bool
}

var unknown = &shape{}

func (s *shape) isScalar() bool { return s.kind <= kindLiteral }

// isBare reports whether s says no more than its JSON type.
func (s *shape) isBare() bool {
	if s.kind == kindObject || s.kind == kindArray {
		return len(s.fields) == 0 && (s.rest == nil || s.rest.kind == kindUnknown)
	}
	return s.kind >= kindBoolean && s.kind <= kindString
}

func (s *shape) isObjectOrNull() bool {
	if s.kind == kindUnion && len(s.members) == 2 && s.members[1].kind == kindNull {
		s = s.members[0]
	}
	return s.kind == kindObject
}

// resolved follows references; their cycles have been broken.
func (s *shape) resolved() *shape {
	for s.kind == kindReference {
		s = s.target.shape
	}
	return s
}

func union(members ...*shape) *shape {
	type identity struct {
		kind    kind
		literal string
		target  *definition
	}
	var kept []*shape
	seen := map[identity]bool{{kind: kindNever}: true}
	for _, m := range flatten(members, kindUnion) {
		if m.kind == kindUnknown {
			return unknown
		}
		id := identity{m.kind, m.literal, m.target}
		if !seen[id] {
			kept, seen[id] = append(kept, m), m.isScalar() || m.kind == kindReference
		}
	}
	return combine(kindUnion, kept, &shape{kind: kindNever})
}

// maxCombinations keeps an intersection of unions well below what tsc refuses to expand.
const maxCombinations = 2000

func intersection(members ...*shape) *shape {
	members = slices.DeleteFunc(flatten(members, kindIntersection), func(m *shape) bool { return m.kind == kindUnknown })
	var kept []*shape
	combinations := 1
	for _, m := range members {
		if m.kind == kindUnion {
			combinations = min(combinations*len(m.members), maxCombinations)
		}
		if !m.isBare() && (m.kind != kindUnion || len(kept) == 0 || combinations < maxCombinations) {
			kept = append(kept, m)
		}
	}
	if len(kept) == 0 && len(members) > 0 {
		return members[0]
	}
	return combine(kindIntersection, kept, unknown)
}

func flatten(members []*shape, nested kind) []*shape {
	var flat []*shape
	for _, m := range members {
		if m.kind == nested {
			flat = append(flat, m.members...)
		} else {
			flat = append(flat, m)
		}
	}
	return flat
}

func combine(k kind, members []*shape, empty *shape) *shape {
	switch len(members) {
	case 0:
		return empty
	case 1:
		return members[0]
	}
	return &shape{kind: k, members: members}
}

// allFields returns every field that a value of shape s can have. In a union,
// a field is required only if every alternative requires it.
func (s *shape) allFields() []field { return fieldCache{}.of(s) }

// fieldCache keeps allFields from being exponential where definitions share others.
type fieldCache map[*shape][]field

func (c fieldCache) of(s *shape) []field {
	if s = s.resolved(); s.kind != kindUnion && s.kind != kindIntersection {
		return s.fields
	}
	if fields, ok := c[s]; ok {
		return fields
	}
	var merged []field
	position, requirers := map[string]int{}, map[string]int{}
	for _, member := range s.members {
		for _, f := range c.of(member) {
			if f.required {
				requirers[f.name]++
			}
			i, known := position[f.name]
			switch {
			case !known:
				position[f.name], merged = len(merged), append(merged, f)
			case s.kind == kindUnion && merged[i].shape != f.shape:
				merged[i].shape = widen(merged[i].shape, f.shape)
			case merged[i].shape.kind == kindUnknown:
				merged[i] = f
			}
		}
	}
	for i, f := range merged {
		merged[i].required = requirers[f.name] == len(s.members) || (s.kind == kindIntersection && requirers[f.name] > 0)
	}
	c[s] = merged
	return merged
}

func widen(a, b *shape) *shape {
	const maxAlternatives = 64
	if wide := union(a, b); len(wide.members) <= maxAlternatives {
		return wide
	}
	return unknown
}

// takesNothing reports whether an input shape is that of a tool without arguments.
func (s *shape) takesNothing() bool {
	s = s.resolved()
	return s.kind == kindObject && len(s.fields) == 0 && s.rest == nil
}
