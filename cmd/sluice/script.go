package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/textfile"
	"github.com/sluice/sluice/runtime"
)

// language is the value of --lang, in the runtime's spelling. Empty means that none was given.
type language string

var (
	languageNames = []string{"javascript", "python", "bash", "ruby", "r"}
	// languages maps names and file extensions.
	languages = map[string]language{
		"javascript": "javascript", "js": "javascript", "mjs": "javascript", "cjs": "javascript",
		"typescript": "typescript", "ts": "typescript", "mts": "typescript",
		"python": "python", "python3": "python", "py": "python",
		"bash": "bash", "sh": "bash", "ruby": "ruby", "rb": "ruby", "r": "r",
	}
)

func (l *language) Type() string   { return "LANG" }
func (l *language) String() string { return string(*l) }

func (l *language) Set(name string) error {
	if *l = languages[strings.ToLower(name)]; *l == "" {
		return errors.New("want one of " + strings.Join(languageNames, ", "))
	}
	return nil
}

func (l *language) sandboxed() bool { return *l != "" && *l != "javascript" && *l != "typescript" }

// readScript reads a file, or standard input for "-". Without --lang, the
// file's extension sets the language, so call it before open.
func (o *options) readScript(path string) (string, error) {
	source, name := os.Stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			if strings.ContainsAny(path, "(;\n") {
				return "", fmt.Errorf("%w; to run code, put -e before it", err)
			}
			return "", err
		}
		defer file.Close()
		source, name = file, path
	}
	if o.lang == "" {
		o.lang = languages[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]
	}
	// Past this, no encoding fits the cap on source: leave it whole for the runtime to refuse.
	const enough = 5 * cell.MaxSourceBytes
	data, err := io.ReadAll(io.LimitReader(source, enough))
	if err != nil || len(data) == enough {
		return string(data), err
	}
	data = textfile.Normalize(data)
	if offset := textfile.Invalid(data); offset >= 0 {
		return "", fmt.Errorf("%s:%d: the text is neither UTF-8 nor UTF-16; save it as UTF-8", name, 1+bytes.Count(data[:offset], []byte("\n")))
	}
	return string(data), nil
}

// request returns the cell that the flags describe.
func (o *options) request(code string) (runtime.Request, error) {
	if len(o.attach) > 0 && !o.lang.sandboxed() {
		return runtime.Request{}, errors.New("--attach needs a language that has files, such as --lang python")
	}
	attachments, err := readAttachments(o.attach)
	return runtime.Request{Code: code, Lang: string(o.lang), Attachments: attachments}, err
}
