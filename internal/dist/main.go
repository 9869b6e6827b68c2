// Command dist builds a release archive for each OS/ARCH named, and a file of
// their checksums. Run it from the repository's top folder.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	version := flag.String("version", "devel", "what sluice --version reports")
	flag.Parse()
	if err := release(*version, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func release(version string, targets []string) error {
	if err := os.MkdirAll("dist", 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, archive, err := build(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join("dist", name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join("dist", name))
	}
	return os.WriteFile(filepath.Join("dist", "SHA256SUMS"), sums, 0o644)
}

func build(version, target string) (name string, archive []byte, err error) {
	goos, goarch, ok := strings.Cut(target, "/")
	if !ok {
		return "", nil, errors.New("a target has the form OS/ARCH")
	}
	stage, err := os.MkdirTemp("", "sluice-dist")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	name = fmt.Sprintf("sluice_%s_%s_%s", version, goos, goarch)
	folder := filepath.Join(stage, name)
	if err := copyManual(folder); err != nil {
		return "", nil, err
	}
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", folder, "./cmd/sluice")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", nil, err
	}
	extension, archive, err := pack(os.DirFS(stage), goos)
	return name + extension, archive, err
}

func copyManual(folder string) error {
	for _, name := range []string{"docs", "examples/budget", "examples/python"} { // the examples that the manual's commands run
		if err := os.CopyFS(filepath.Join(folder, name), os.DirFS(name)); err != nil {
			return err
		}
	}
	for _, name := range []string{"README.md", "LICENSE"} {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), data, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pack(files fs.FS, goos string) (extension string, archive []byte, err error) {
	var out bytes.Buffer
	if goos == "windows" {
		w := zip.NewWriter(&out)
		err = errors.Join(w.AddFS(files), w.Close())
		return ".zip", out.Bytes(), err
	}
	compressor := gzip.NewWriter(&out)
	w := tar.NewWriter(compressor)
	err = errors.Join(w.AddFS(files), w.Close(), compressor.Close())
	return ".tar.gz", out.Bytes(), err
}
