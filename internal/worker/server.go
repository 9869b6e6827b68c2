package worker

import (
	"sync"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/journal"
	"github.com/sluice/sluice/internal/wire"
	"github.com/sluice/sluice/limits"
)

const (
	// eagerPrints is how many prints of a turn are sent at once, so that they
	// survive a crash. The rest of a flood goes in batches.
	eagerPrints = 100
	batchBytes  = 32 << 10
)

// server is the worker's side: it runs one interpreter at the host's request.
type server struct {
	conn     *wire.Conn
	memory   *memoryWatch // nil inside the host's process
	orphaned func() bool  // the host has gone, or has given up on this worker
	wake     chan struct{}

	session bool // the interpreter outlives the running cell
	prints  int

	mu          sync.Mutex // guards what the watchdog shares, and sending
	interpreter *engine.Interpreter
	busy        bool
	guarded     bool // a script is running, so the soft stops apply
	deadline    time.Time
	bloated     time.Time // when the turn was interrupted for its memory
	turns       int
	asleep      bool
}

func newServer(conn *wire.Conn, memory *memoryWatch, orphaned func() bool) *server {
	return &server{conn: conn, memory: memory, orphaned: orphaned, wake: make(chan struct{}, 1)}
}

// serve answers requests until the pipe ends.
func (s *server) serve() {
	if s.conn.Greet() != nil {
		return
	}
	go s.watch()
	defer close(s.wake)
	s.reset()
	for {
		var request wire.Request
		if s.conn.Receive(&request) != nil {
			return
		}
		if request.Op == wire.Reset {
			s.reset()
			continue
		}
		s.beginTurn(&request)
		report := s.handle(&request)
		s.endTurn(&report)
		if step := report.Step; step.Broken || step.Done && !s.session {
			s.reset() // while the host is busy with the report
		}
	}
}

func (s *server) reset() {
	interpreter := engine.New(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interpreter = interpreter
	s.stir()
}

// stir tells the watchdog that there is work. The mutex must be held.
func (s *server) stir() {
	if s.turns++; s.asleep {
		s.asleep = false
		s.wake <- struct{}{}
	}
}

func (s *server) beginTurn(request *wire.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy, s.prints, s.deadline, s.bloated = true, 0, time.Time{}, time.Time{}
	if s.guarded = request.Op <= wire.Replay; request.Budget > 0 {
		s.deadline = time.Now().Add(request.Budget)
	}
	s.stir()
}

func (s *server) handle(request *wire.Request) wire.Message {
	report := wire.Message{Kind: wire.Report}
	var err error
	switch in := s.interpreter; request.Op {
	case wire.Start:
		s.session = request.Entry.Cell.Session
		report.Step = in.Start(request.Entry.Cell, request.MaxCalls)
	case wire.Deliver:
		report.Step = in.Deliver(request.Entry.Events)
	case wire.Replay:
		s.session = request.Entry.Cell.Session
		report.Step = in.Replay(&request.Entry, request.Spent, request.MaxCalls)
		report.Step.Outcome.Value, report.Step.Trace = nil, journal.Trace{}
	case wire.Trace:
		report.Step.Trace = in.Trace()
	case wire.Load:
		err = in.Load(request.Data)
	case wire.Checkpoint:
		report.Checkpoint, err = in.Checkpoint(request.MaxBytes)
	case wire.Reset, wire.Answer:
	}
	if err != nil {
		report.Problem = err.Error()
	}
	*request = wire.Request{} // so that its data does not count as the script's memory
	return report
}

func (s *server) endTurn(report *wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step := &report.Step
	// The watchdog may have struck after the cell's last instruction, or not have looked since it grew.
	limit := s.interpreter.Interrupted()
	if limit == nil && step.Done && !step.Broken && s.memory.exceeded(true) {
		limit = cell.OutOfMemory(s.memory.limit)
	}
	if limit != nil && !step.Broken {
		*step = engine.Step{Done: true, Broken: true, Outcome: cell.Outcome{Failure: cell.Stopped(limit)}}
	}
	s.busy, s.guarded = false, false
	report.Swollen = step.Done && s.memory.swollen()
	_ = s.conn.Send(report) // the next Receive notices a broken pipe
}

// Call sends a call with the rest of the turn, or when the watchdog next looks.
func (s *server) Call(tool string, args []byte) {
	s.send(&wire.Message{Kind: wire.Call, Text: tool, Data: args}, false)
}

func (s *server) Print(text string) {
	s.prints++
	for text != "" {
		size := min(len(text), batchBytes)
		for size < len(text) && size > batchBytes-utf8.UTFMax && !utf8.RuneStart(text[size]) {
			size--
		}
		s.send(&wire.Message{Kind: wire.Print, Data: []byte(text[:size])}, s.prints <= eagerPrints)
		text = text[size:]
	}
}

func (s *server) Ask(question journal.Question, text string) journal.Answer {
	s.send(&wire.Message{Kind: wire.Question, Question: question, Text: text}, true)
	var reply wire.Request
	if s.conn.Receive(&reply) != nil {
		s.interpreter.Interrupt(errAbandoned)
	}
	return reply.Answer
}

var errAbandoned = &limits.Error{Kind: limits.Timeout, Message: "the host has gone"}

func (s *server) send(message *wire.Message, now bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn.Queue(message); now || s.conn.Queued() >= batchBytes {
		_ = s.conn.Flush() // the watchdog notices a broken pipe
	}
}
