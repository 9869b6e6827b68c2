package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/peterh/liner"
)

// editor reads the REPL's lines: from a terminal with editing and history, and from a pipe plainly.
type editor struct {
	interactive bool
	interrupts  chan os.Signal // nil unless interactive

	mu    sync.Mutex // one prompt at a time: an approval asks from another goroutine
	liner *liner.State
	pipe  *bufio.Reader
}

func newEditor() *editor {
	return &editor{interactive: isTerminal(os.Stdin) && isTerminal(os.Stdout), pipe: bufio.NewReader(os.Stdin)}
}

// start takes over the terminal, and returns the function that gives it back.
func (e *editor) start(o *options, complete liner.WordCompleter) (stop func()) {
	if !e.interactive {
		return func() {}
	}
	e.liner = liner.NewLiner()
	e.liner.SetCtrlCAborts(true)
	e.liner.SetMultiLineMode(true)
	e.liner.SetTabCompletionStyle(liner.TabPrints)
	e.liner.SetWordCompleter(complete)
	if path, err := historyPath(o); err == nil {
		if past, err := os.ReadFile(path); err == nil {
			_, _ = e.liner.ReadHistory(bytes.NewReader(past)) // what it could read is kept
		}
	}
	// Ctrl-C stays caught between cells, so that pressing it twice cannot lose the session.
	e.interrupts = make(chan os.Signal, 1)
	signal.Notify(e.interrupts, os.Interrupt)

	stop = sync.OnceFunc(func() {
		_ = e.liner.Close()
		if err := e.saveHistory(o); err != nil {
			o.console.warn(fmt.Errorf("the history was not saved: %w", err))
		}
	})
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() {
		<-terminated
		_ = e.liner.Close() // leave a terminal that echoes; workers and servers end with this process
		os.Exit(int(exitInterrupted))
	}()
	return stop
}

func historyPath(o *options) (string, error) {
	dir, err := o.statePath()
	return filepath.Join(dir, "repl_history"), err
}

func (e *editor) saveHistory(o *options) error {
	var history bytes.Buffer
	if lines, err := e.liner.WriteHistory(&history); err != nil || lines == 0 {
		return err
	}
	path, err := historyPath(o)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, history.Bytes(), 0o600)
}

func (e *editor) read(prompt string) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.interactive {
		line, err := e.liner.Prompt(prompt)
		if errors.Is(err, io.EOF) {
			fmt.Println()
		}
		return line, err
	}
	line, err := e.pipe.ReadString('\n')
	if line != "" {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

func (e *editor) remember(line string) {
	if e.interactive && strings.TrimSpace(line) != "" {
		e.liner.AppendHistory(line)
	}
}

// untilCtrlC returns a context that ends at the next Ctrl-C.
func (e *editor) untilCtrlC(ctx context.Context) (context.Context, context.CancelFunc) {
	select {
	case <-e.interrupts: // one that came too late for the previous cell
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-e.interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
