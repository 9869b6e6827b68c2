package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/tools"
)

const maxAttachmentBytes = 1 << 30

func readAttachments(paths []string) ([]tools.Artifact, error) {
	var list []tools.Artifact
	taken := map[string]string{}
	for _, path := range paths {
		name := filepath.Base(path)
		if other, ok := taken[name]; ok {
			return nil, fmt.Errorf("--attach: %s and %s would both be attachments/%s", other, path, name)
		}
		taken[name] = path
		data, err := readAttachment(path)
		if err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
		mediaType := cmp.Or(mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
		list = append(list, tools.Artifact{Name: name, MediaType: mediaType, Data: data})
	}
	return list, nil
}

func readAttachment(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := cell.TooLarge(path, maxAttachmentBytes)
	if info, err := file.Stat(); err == nil && info.Size() > maxAttachmentBytes {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, maxAttachmentBytes+1))
	if len(data) > maxAttachmentBytes {
		return nil, tooLarge
	}
	return data, err
}

// checkArtifactsDir runs before a cell, so that a bad --artifacts costs no calls and loses no files.
func (o *options) checkArtifactsDir() error {
	if o.artifacts == "" {
		return nil
	}
	if err := os.MkdirAll(o.artifacts, 0o777); err != nil {
		return fmt.Errorf("--artifacts: %w", err)
	}
	return nil
}

// writeArtifacts writes all that it can. Names come from scripts and servers,
// so no name and no link may lead out of dir.
func writeArtifacts(dir string, list []tools.Artifact) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var failures []error
	for _, artifact := range list {
		if err := replaceFile(root, filepath.FromSlash(artifact.Name), artifact.Data); err != nil {
			failures = append(failures, fmt.Errorf("%q was not written to %s: %w", artifact.Name, dir, err))
		}
	}
	return errors.Join(failures...)
}

// replaceFile renames, because writing in place would reach the target of a link.
func replaceFile(root *os.Root, name string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	draft := ".sluice-" + rand.Text()
	err := root.WriteFile(draft, data, 0o666)
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
