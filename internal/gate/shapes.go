package gate

import (
	"encoding/json"
	"slices"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/render"
)

const maxShapes = 16

// Shape is what a tool with no output schema was seen to return: keys and types, never values.
type Shape = render.ToolShape

// sample is the largest result of one tool, the likeliest to show every field.
// Its shape is worked out only when somebody asks, or to free the memory.
type sample struct {
	tool   string
	size   int
	result json.RawMessage
	shape  string
}

func (s *sample) reduce() {
	if s.result != nil {
		s.shape, s.result = render.Shape(s.result), nil
	}
}

func (g *Gate) keepSample(tool string, result json.RawMessage) {
	g.mu.Lock()
	defer g.mu.Unlock()
	kept := sample{tool: tool, size: len(result), result: result}
	if i := slices.IndexFunc(g.samples, func(s sample) bool { return s.tool == tool }); i >= 0 {
		if g.samples[i].size >= kept.size {
			kept = g.samples[i]
		}
		g.samples = slices.Delete(g.samples, i, i+1)
	}
	if len(g.samples) == maxShapes {
		g.samples = slices.Delete(g.samples, 0, 1)
	}
	g.samples = append(g.samples, kept)
	held := 0
	for i := range g.samples {
		if held += len(g.samples[i].result); held > cell.MaxValueBytes {
			g.samples[i].reduce()
		}
	}
}

// Shapes returns what this cell and the session before it have learnt, the latest last.
func (g *Gate) Shapes() []Shape {
	g.mu.Lock()
	defer g.mu.Unlock()
	shapes := slices.Clone(g.cfg.Shapes)
	for i := range g.samples {
		s := &g.samples[i]
		s.reduce()
		shapes = slices.DeleteFunc(shapes, func(old Shape) bool { return old.Tool == s.tool })
		shapes = append(shapes, Shape{Tool: s.tool, Shape: s.shape})
	}
	return shapes[max(0, len(shapes)-maxShapes):]
}
