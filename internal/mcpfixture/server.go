// Package mcpfixture is an MCP server for tests, with tools as awkward as real
// ones. It is written without the SDK, so that it can also misbehave.
//
// A test binary becomes the server when its TestMain calls [RunIfAsked] and it
// is started with the arguments that [Command] returns.
package mcpfixture

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	marker   = "mcp-fixture"
	pageSize = 5
)

// Command returns the command line of a fixture with these flags:
//
//	-ledger FILE  record, send and crash append their notes to FILE
//	-pids FILE    append the process id to FILE
//	-meet FILE    like -pids, and answer nothing until FILE has three lines
//	-quirk NAME   mute, stubborn, chatty, endless, circular, odd, modern, toolless,
//	              listless, flood or doomed
func Command(flags ...string) (program string, args []string) {
	program, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return program, append([]string{marker}, flags...)
}

type server struct {
	ledger, quirk string

	mu             sync.Mutex
	tools          []tool
	sleeping, peak int
}

// RunIfAsked serves and exits if this process was started as a fixture.
func RunIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != marker {
		return
	}
	s := &server{}
	flags := flag.NewFlagSet(marker, flag.ExitOnError)
	flags.StringVar(&s.ledger, "ledger", "", "")
	flags.StringVar(&s.quirk, "quirk", "", "")
	pids, meet := flags.String("pids", "", ""), flags.String("meet", "", "")
	_ = flags.Parse(os.Args[2:])
	s.tools = s.usualTools()
	s.misbehave(*pids)
	appendLine(*pids, strconv.Itoa(os.Getpid()))
	appendLine(*meet, strconv.Itoa(os.Getpid()))
	for *meet != "" && len(Lines(*meet)) < 3 {
		time.Sleep(5 * time.Millisecond)
	}
	s.serve()
	if s.quirk == "stubborn" || s.quirk == "child" {
		time.Sleep(2 * time.Minute)
	}
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

func (s *server) misbehave(pids string) {
	switch s.quirk {
	case "doomed":
		fmt.Fprintln(os.Stderr, "fatal: API_KEY is not set")
		os.Exit(7)
	case "stubborn": // it and its child ignore the end of their input, and SIGTERM
		signal.Ignore(syscall.SIGTERM)
		program, args := Command("-quirk", "child", "-pids", pids)
		if err := exec.Command(program, args...).Start(); err != nil {
			panic(err)
		}
	case "child":
		signal.Ignore(syscall.SIGTERM)
	case "odd":
		s.tools = append(s.tools, oddTools()...)
	}
}

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
	}
}

func (s *server) serve() {
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, 64<<20)
	for input.Scan() {
		var r request
		if json.Unmarshal(input.Bytes(), &r) == nil && r.ID != nil && s.quirk != "mute" {
			go func() { s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, r.ID, s.answer(r))) }()
		}
	}
}

func (s *server) write(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.quirk == "chatty" {
		message = "listening...\r\n\n{\"level\":\"info\"}\nworking... " + message + "\r"
	}
	if s.quirk == "flood" {
		message = Flood(message)
	}
	fmt.Println(message)
}

// Flood replaces the word FLOOD by more text than a client reads.
func Flood(message string) string {
	before, after, found := strings.Cut(message, "FLOOD")
	if !found {
		return message
	}
	return before + strings.Repeat("x", 65<<20) + after
}

func (s *server) answer(r request) string {
	s.mu.Lock()
	tools := s.tools
	s.mu.Unlock()
	named := slices.IndexFunc(tools, func(t tool) bool { return t.name == r.Params.Name })
	switch {
	case r.Method == "server/discover" && s.quirk == "modern":
		return `"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	case r.Method == "server/discover": // as old servers do
		os.Exit(1)
	case r.Method == "initialize" && s.quirk == "toolless":
		return `"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"fixture","version":"1"}}`
	case r.Method == "initialize" && s.quirk != "modern":
		return `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"fixture","version":"1"}}`
	case r.Method == "tools/list" && s.quirk != "toolless" && s.quirk != "listless":
		return `"result":` + s.page(tools, r.Params.Cursor)
	case r.Method == "tools/call" && named >= 0 && tools[named].run != nil:
		args := arguments{raw: r.Params.Arguments}
		_ = json.Unmarshal(args.raw, &args) // tools that take anything read raw
		return `"result":` + tools[named].run(args)
	}
	return `"error":{"code":-32601,"message":"the fixture does not do that"}`
}

func (s *server) page(tools []tool, cursor string) string {
	start, _ := strconv.Atoi(cursor)
	var page struct {
		Tools      []json.RawMessage `json:"tools"`
		NextCursor string            `json:"nextCursor,omitempty"`
	}
	for _, t := range tools[min(start, len(tools)):min(start+pageSize, len(tools))] {
		page.Tools = append(page.Tools, json.RawMessage(t.listing))
	}
	if start+pageSize < len(tools) || s.quirk == "endless" {
		page.NextCursor = strconv.Itoa(start + pageSize)
	} else if s.quirk == "circular" {
		page.NextCursor = strconv.Itoa(pageSize)
	}
	return encode(page)
}
