//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/tools"
)

func TestArtifactsNeverLeaveTheirFolder(t *testing.T) {
	outside := t.TempDir()
	dir, precious := filepath.Join(outside, "out"), filepath.Join(outside, "precious")
	if err := errors.Join(
		os.Mkdir(dir, 0o700), os.WriteFile(precious, []byte("old"), 0o600),
		os.Symlink(precious, filepath.Join(dir, "soft")), os.Link(precious, filepath.Join(dir, "hard")), os.Symlink(outside, filepath.Join(dir, "door")),
	); err != nil {
		t.Fatal(err)
	}
	refused, kept := []string{"../precious", precious, "door/precious", "door/new/file", "."}, []string{"soft", "hard", "plots/a.png"}
	var list []tools.Artifact
	for _, name := range append(refused, kept...) {
		list = append(list, tools.Artifact{Name: name, Data: []byte("new")})
	}
	err := writeArtifacts(dir, list)
	for _, name := range refused {
		if err == nil || !strings.Contains(err.Error(), `"`+name+`" was not written`) {
			t.Errorf("%s was not refused: %v", name, err)
		}
	}
	for _, name := range kept {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); string(data) != "new" {
			t.Errorf("%s holds %q", name, data)
		}
	}
	data, _ := os.ReadFile(precious)
	if entries, _ := os.ReadDir(outside); string(data) != "old" || len(entries) != 2 {
		t.Errorf("outside the folder: %q, %v", data, entries)
	}
}

func TestTheExtensionChoosesTheLanguage(t *testing.T) {
	for name, want := range map[string]language{"a.py": "python", "a.R": "r", "a.sh": "bash", "a.rb": "ruby", "a.ts": "typescript", "a.txt": ""} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("\xff\xfe1\x00\r\x00\n\x00"), 0o600); err != nil {
			t.Fatal(err)
		}
		byExtension, byFlag := &options{}, &options{lang: "bash"}
		if code, err := byExtension.readScript(path); code != "1\n" || err != nil || byExtension.lang != want {
			t.Errorf("%s: got %q in %q, %v", name, code, byExtension.lang, err)
		}
		if _, err := byFlag.readScript(path); err != nil || byFlag.lang != "bash" {
			t.Errorf("%s: the extension overruled --lang", name)
		}
	}
}
