package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// peer is a Node.js process that runs one workload on one of the npm runtimes; see peers/main.js.
type peer struct {
	process *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
	stderr  *strings.Builder // to be read once the process has ended
}

func startPeer(folder, name string, w workload) (*peer, error) {
	// isolated-vm needs --no-node-snapshot.
	process := exec.Command("node", "--no-node-snapshot", "--no-warnings", filepath.Join(folder, "main.js"), name)
	stderr := new(strings.Builder)
	process.Stderr = stderr
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	p := &peer{process, input, json.NewDecoder(output), stderr}
	if err := json.NewEncoder(input).Encode(w); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *peer) sample(period time.Duration) (samples []sample, err error) {
	if _, err := fmt.Fprintln(p.input, millis(period)); err != nil {
		return nil, err
	}
	stuck := time.AfterFunc(period+time.Minute, func() { _ = p.process.Process.Kill() })
	defer stuck.Stop()
	if err := p.output.Decode(&samples); err != nil {
		p.Close()
		return nil, fmt.Errorf("its process gave no answer: %w\n%s", err, p.stderr)
	}
	return samples, nil
}

func (p *peer) Close() error {
	p.input.Close()
	return p.process.Wait()
}
