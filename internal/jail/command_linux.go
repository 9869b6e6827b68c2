package jail

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"time"
)

// The host's side of guest/tool.sh. A call makes the named pipes ID.in and
// ID.out, writes its ID to the bell, then its request to ID.in.

const (
	maxOpenCommands = 256
	requestTimeout  = 10 * time.Second
)

var commandID = regexp.MustCompile(`^[0-9-]{1,40}$`)

func (p *process) openPipe(name string, flag int) (*os.File, error) {
	file, err := p.scratch[callsDir].OpenFile(name, flag|openFlags, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		file.Close()
		return nil, errors.New(name + " is not a pipe")
	}
	return file, nil
}

// serveCommands reads one request at a time, which bounds what the host holds.
func (p *process) serveCommands(ctx context.Context, handle func(request, respond)) {
	_ = p.bell.SetReadDeadline(time.Time{})
	stopped := make(chan struct{})
	context.AfterFunc(ctx, func() { _ = p.bell.SetReadDeadline(time.Now()); close(stopped) })
	defer func() { <-stopped }() // or that deadline could hit the next cell
	open := make(chan struct{}, maxOpenCommands)
	for rings := bufio.NewScanner(p.bell); rings.Scan(); {
		select {
		case open <- struct{}{}:
			p.serveCommand(ctx, rings.Text(), handle, func() { <-open })
		case <-ctx.Done():
			return
		}
	}
}

func (p *process) serveCommand(ctx context.Context, id string, handle func(request, respond), release func()) {
	ctx, finish := context.WithCancel(ctx)
	context.AfterFunc(ctx, release)
	if !commandID.MatchString(id) {
		finish()
		return
	}
	// The answer's pipe is opened first, so that it has a writer by the time the command reads it.
	out, err := p.openPipe(id+".out", os.O_WRONLY)
	if err != nil {
		finish()
		return
	}
	context.AfterFunc(ctx, func() { out.Close() })
	answer := func(r response) {
		_, _ = out.Write(r.forCommand()) // the command may be gone
		finish()
	}
	req, err := p.readCommand(ctx, id)
	if err != nil {
		answer(response{Error: err.Error()})
		return
	}
	handle(req, answer)
}

func (p *process) readCommand(ctx context.Context, id string) (request, error) {
	defer func() {
		_ = p.scratch[callsDir].Remove(id + ".in") // what stays behind counts against the cell
		_ = p.scratch[callsDir].Remove(id + ".out")
	}()
	in, err := p.openPipe(id+".in", os.O_RDWR) // as a writer too, or it would end before the command opens it
	if err != nil {
		return request{}, err
	}
	defer in.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { in.Close() })()
	return parseCommand(in)
}
