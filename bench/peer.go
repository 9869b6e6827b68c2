package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// peer is a Node.js process that runs one workload on one of the npm runtimes; see peers/main.js.
type peer struct {
	process *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
}

func startPeer(folder, name string, w workload) (*peer, error) {
	// isolated-vm needs --no-node-snapshot.
	process := exec.Command("node", "--no-node-snapshot", filepath.Join(folder, "main.js"), name)
	process.Stderr = os.Stderr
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
	p := &peer{process, input, json.NewDecoder(output)}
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
		return nil, fmt.Errorf("its process gave no answer: %w", err)
	}
	return samples, nil
}

func (p *peer) Close() error {
	p.input.Close()
	return p.process.Wait()
}
