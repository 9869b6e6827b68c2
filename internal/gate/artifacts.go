package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools"
)

// handle is what a tool's handler reaches through its context.
type handle struct {
	*Gate
	id string
}

func (h handle) ID() string { return h.id }

// Attach adds a file to the cell's result, and returns the name that it got:
// unique, relative, and unable to climb out of a folder.
func (g *Gate) Attach(name, mediaType string, data []byte) (string, error) {
	name = strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(clip(name, maxToolName), `\`, "/")), "/")
	name = cmp.Or(name, "artifact")
	g.mu.Lock()
	defer g.mu.Unlock()
	total := len(data)
	for _, artifact := range g.artifacts {
		total += len(artifact.Data)
	}
	if len(g.artifacts) >= cell.MaxArtifacts || total > cell.MaxArtifactBytes {
		return "", fmt.Errorf("a cell returns at most %d artifacts, of %s together", cell.MaxArtifacts, cell.Size(cell.MaxArtifactBytes))
	}
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; slices.ContainsFunc(g.artifacts, func(a tools.Artifact) bool { return a.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	mediaType = cmp.Or(clip(mediaType, maxToolName), "application/octet-stream")
	g.artifacts = append(g.artifacts, tools.Artifact{Name: name, MediaType: mediaType, Data: data})
	return name, nil
}

// Artifacts returns the files attached so far.
func (g *Gate) Artifacts() []tools.Artifact {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.artifacts)
}
