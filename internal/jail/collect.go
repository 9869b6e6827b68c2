package jail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/gate"
	"github.com/sluice/sluice/tools"
)

const (
	maxScanned   = 10_000
	maxNameBytes = 240
	maxNamed     = 10 // in one note

	// timestampStep is the coarsest tick of the clock that stamps files.
	timestampStep = 10 * time.Millisecond
)

// mediaTypes holds those that Go knows only if the system does.
var mediaTypes = map[string]string{
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".md": "text/markdown", ".txt": "text/plain",
	".jsonl": "application/jsonl", ".yaml": "application/yaml", ".yml": "application/yaml",
	".parquet": "application/vnd.apache.parquet",
	".xlsx":    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".docx":    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}

// toolFolders hold what programs keep for themselves, which would crowd out the cell's own files.
var toolFolders = []string{".git", ".venv", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache"}

// found is an entry of a folder, named from the top.
type found struct {
	name string
	info fs.FileInfo
}

// stamp tells whether a file has changed since an earlier cell.
type stamp struct{ size, modified int64 }

// awaitNewTimestamps ensures that a file which the next cell writes gets another stamp.
func (in *instance) awaitNewTimestamps() {
	if len(in.returned) > 0 {
		time.Sleep(time.Until(in.collected.Add(timestampStep)))
	}
}

// collect attaches the files that the cell wrote, and returns them with a note on those that it skipped.
func (in *instance) collect(g *gate.Gate) (files []tools.Artifact, notes []string) {
	scan := scanner{root: in.work()}
	for _, m := range in.mounts {
		if name, ok := strings.CutPrefix(m.guest, workDir+"/"); ok {
			scan.mounted = append(scan.mounted, name)
		}
	}
	scan.walk(".")
	stamps := map[string]stamp{}
	room := int64(cell.MaxArtifactBytes)
	for _, entry := range scan.entries {
		stamps[entry.name] = stamp{entry.info.Size(), entry.info.ModTime().UnixNano()}
		if before, ok := in.returned[entry.name]; ok && before == stamps[entry.name] {
			continue
		}
		file, err := readArtifact(scan.root, entry, room, len(files))
		if err == nil {
			if file.Name, err = g.Attach(file.Name, file.MediaType, file.Data); err != nil {
				err = errors.New("no room")
			}
		}
		if err != nil {
			scan.skip(entry.name, err.Error())
			continue
		}
		files, room = append(files, file), room-int64(len(file.Data))
	}
	in.returned, in.collected = stamps, time.Now()
	if len(scan.skipped) > 0 {
		notes = append(notes, "files not returned: "+some(scan.skipped))
	}
	return files, notes
}

// scanner lists a working directory, within bounds and without following links.
type scanner struct {
	root    *os.Root
	mounted []string
	scanned int
	entries []found
	skipped []string
}

func (s *scanner) skip(name, why string) { s.skipped = append(s.skipped, printable(name)+" ("+why+")") }

// walk takes a folder's own files before those further down.
func (s *scanner) walk(dir string) {
	names, err := s.list(dir)
	if err != nil {
		s.skip(dir+"/", err.Error())
	}
	var folders []string
	for _, base := range names {
		name := path.Join(dir, base)
		switch info, err := s.root.Lstat(name); {
		case slices.Contains(s.mounted, name) || base == "__pycache__":
		case err != nil:
			s.skip(name, "unreadable")
		case !info.IsDir():
			s.entries = append(s.entries, found{name, info})
		case slices.Contains(toolFolders, base):
			s.skip(name+"/", "a program's own folder")
		case len(name) > maxNameBytes:
			s.skip(name+"/", "name too long")
		default:
			folders = append(folders, name)
		}
	}
	for _, folder := range folders {
		s.walk(folder)
	}
}

func (s *scanner) list(dir string) ([]string, error) {
	tooMany := errors.New("too many files to list")
	if s.scanned >= maxScanned {
		return nil, tooMany
	}
	file, err := s.root.OpenFile(dir, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return nil, errors.New("unreadable")
	}
	defer file.Close()
	names, _ := file.Readdirnames(maxScanned - s.scanned) // io.EOF for an empty folder
	slices.Sort(names)
	if s.scanned += len(names); s.scanned >= maxScanned {
		return names, tooMany
	}
	return names, nil
}

// readArtifact's errors are short reasons, for the model.
func readArtifact(root *os.Root, entry found, room int64, count int) (tools.Artifact, error) {
	switch {
	case !entry.info.Mode().IsRegular():
		return tools.Artifact{}, errors.New("not a regular file")
	case printable(entry.name) != entry.name:
		return tools.Artifact{}, errors.New("unusable name")
	case count >= cell.MaxArtifacts:
		return tools.Artifact{}, fmt.Errorf("over %d files", cell.MaxArtifacts)
	case entry.info.Size() > room:
		return tools.Artifact{}, fmt.Errorf("%s, over %s in all", cell.Size(entry.info.Size()), cell.Size(cell.MaxArtifactBytes))
	}
	unreadable := errors.New("unreadable")
	file, err := root.OpenFile(entry.name, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return tools.Artifact{}, unreadable
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, entry.info) {
		return tools.Artifact{}, unreadable
	}
	data := make([]byte, entry.info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return tools.Artifact{}, unreadable
	}
	return tools.Artifact{Name: entry.name, MediaType: mediaType(entry.name, data), Data: data}, nil
}

// mediaType goes by the name, except for images, since a model's API refuses one
// whose type is wrong, and for text under a type that would keep it from being shown.
func mediaType(name string, data []byte) string {
	extension := strings.ToLower(path.Ext(name))
	named, sniffed := cmp.Or(mediaTypes[extension], mime.TypeByExtension(extension)), http.DetectContentType(data)
	obscure := named == "application/octet-stream" || strings.HasPrefix(named, "application/x-") && !strings.Contains(named, "+")
	if named == "" || obscure && strings.HasPrefix(sniffed, "text/plain") ||
		slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, named) {
		named = sniffed
	}
	bare, _, _ := strings.Cut(named, ";")
	return bare
}

// printable returns a name as it is when that is safe to show and to use as a path, and otherwise quoted.
func printable(name string) string {
	if len(name) <= maxNameBytes && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || !unicode.IsGraphic(r) }) {
		return name
	}
	return strconv.Quote(name[:min(len(name), 60)])
}

func some(items []string) string {
	if len(items) <= maxNamed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], ", "), len(items)-maxNamed)
}
