package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

func TestStatePersistsUntilReset(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), nil)
		expectOK(t, c.run("const big = 9007199254740993n; big"), "9007199254740993")
		expectError(t, c.run("\nnull.x"), "line 2")
		expectOK(t, c.run("big + 1n"), "9007199254740994")
		expectOK(t, c.call(c.params(object{"code": "typeof big", "reset": true})), "undefined")
		expectError(t, c.call(c.params(object{"script": "1"})), `"code"`)
	})
}

func TestOldestProtocols(t *testing.T) {
	s := newWorld(t).server()
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		transport, _ := overStdio(t, s, StdioOptions{})
		expectOK(t, connect(t, transport, version, nil).run("6 * 7"), "42")
		expectOK(t, connect(t, overHTTP(listen(t, s, HTTPOptions{}), ""), version, nil).run("6 * 7"), "42")
	}
}

func TestListing(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), nil)
		list, err := c.ListTools(t.Context(), nil)
		must(t, err)
		if len(list.Tools) != 2 || list.Tools[0].Name != "run_code" || list.Tools[1].Name != "send" {
			t.Fatalf("tools = %+v", list.Tools)
		}
		_, hasSession := list.Tools[0].InputSchema.(object)["properties"].(object)["session"]
		if overHTTP := c.session != ""; hasSession != overHTTP {
			t.Errorf("session offered: %v, want %v", hasSession, overHTTP)
		}
		if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "hold"}); err == nil || !strings.Contains(err.Error(), "run_code") {
			t.Errorf("a direct call of a script's tool gave %v", err)
		}
	})
}

func TestArtifactsBecomeBlocks(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		result := dial(w.server(), nil).run("await tools.files()")
		if len(result.Content) != 4 || result.StructuredContent != nil {
			t.Fatalf("result = %+v", result)
		}
		if image := result.Content[1].(*mcp.ImageContent); image.MIMEType != "image/png" || !bytes.Equal(image.Data, pngFile.Data) {
			t.Errorf("image = %+v", image)
		}
		if csv := result.Content[2].(*mcp.EmbeddedResource).Resource; csv.Text != string(csvFile.Data) || csv.URI != "sluice://artifacts/rows.csv" {
			t.Errorf("text resource = %+v", csv)
		}
		if blob := result.Content[3].(*mcp.EmbeddedResource).Resource; !bytes.Equal(blob.Blob, []byte{0xff, 0}) || strings.Contains(blob.URI, " ") {
			t.Errorf("binary resource = %+v", blob)
		}
	})
}

func TestProgressNamesTheRunningTool(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		updates := make(chan *mcp.ProgressNotificationParams, 1000)
		c := dial(w.server(), &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			updates <- req.Params
		}})
		params := c.params(object{"code": "await tools.whoami(); await tools.hold()"})
		params.SetProgressToken("p")
		done := c.start(t.Context(), params)
		for last := new(mcp.ProgressNotificationParams); last.Message != "hold (1 done)"; {
			next := receive(t, updates)
			if next.ProgressToken != "p" || next.Progress <= last.Progress {
				t.Fatalf("%+v followed %+v", next, last)
			}
			last = next
		}
		close(w.release)
		expectOK(t, receive(t, done), "released")
	})
}

func TestCancellationStopsTheCellAndKeepsTheSession(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		c := dial(w.server(), nil)
		c.run("const kept = 41")
		ctx, cancel := context.WithCancel(t.Context())
		c.start(ctx, c.params(object{"code": "await tools.hold()"}))
		receive(t, w.entered)
		cancel()
		receive(t, w.cancelled)
		expectOK(t, c.run("kept + 1"), "42")
	})
}

func TestBusy(t *testing.T) {
	w := newWorld(t)
	s := w.server(func(cfg *runtime.Config, _ *Options) { cfg.MaxWorkers, cfg.MaxQueue = 1, -1 })
	c := connect(t, overHTTP(listen(t, s, HTTPOptions{}), ""), modern, nil)
	done := c.start(t.Context(), c.params(object{"code": "await tools.hold()"}))
	receive(t, w.entered)
	expectError(t, c.run("1"), "busy")
	close(w.release)
	expectOK(t, receive(t, done), "released")
	expectOK(t, c.run("6 * 7"), "42")
}

func TestShutdownDrains(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		s := w.server()
		c := dial(s, nil)
		done := c.start(t.Context(), c.params(object{"code": "await tools.hold()"}))
		receive(t, w.entered)
		stopped := make(chan error)
		go func() { stopped <- s.Shutdown(t.Context()) }()
		receive(t, s.draining.ctx.Done())
		expectError(t, c.run("1"), "shutting down")
		close(w.release)
		expectOK(t, receive(t, done), "released")
		must(t, receive(t, stopped))
	})
}

func TestShutdownCancelsWhatOutlastsIt(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		s := w.server()
		c := dial(s, nil)
		done := c.start(t.Context(), c.params(object{"code": "await tools.hold()"}))
		receive(t, w.entered)
		over, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Shutdown(over); !errors.Is(err, context.Canceled) {
			t.Errorf("Shutdown = %v", err)
		}
		receive(t, w.cancelled)
		expectError(t, receive(t, done), "shut down")
	})
}

func TestToolsChanged(t *testing.T) {
	everyWay(t, func(t *testing.T, w *world, dial dialer) {
		var catalog atomic.Pointer[tools.Catalog]
		s := w.server(func(cfg *runtime.Config, _ *Options) {
			cfg.Tools, cfg.CatalogFor = nil, func(context.Context) (*tools.Catalog, error) { return catalog.Load(), nil }
		})
		changed := make(chan struct{}, 1000)
		c := dial(s, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }})
		next, err := tools.NewCatalog(w.tools()...)
		must(t, err)
		catalog.Store(next)
		// The client opens its stream for notifications in the background.
		for tries := 0; len(changed) == 0; tries++ {
			if tries == 600 {
				t.Fatal("no notification")
			}
			s.ToolsChanged()
			c.run("await new Promise(resolve => setTimeout(resolve, 100))")
		}
		list, err := c.ListTools(t.Context(), nil)
		must(t, err)
		if !strings.Contains(list.Tools[0].Description, "whoami") {
			t.Errorf("description = %q", list.Tools[0].Description)
		}
	})
}

func TestHostFailuresGoToTheLogOnly(t *testing.T) {
	var log bytes.Buffer
	s := newWorld(t).server(func(cfg *runtime.Config, _ *Options) {
		cfg.Logger = slog.New(slog.NewTextHandler(&log, nil))
		cfg.Tools, cfg.CatalogFor = nil, func(context.Context) (*tools.Catalog, error) { return nil, errors.New("db.internal refused") }
	})
	result := connect(t, overHTTP(listen(t, s, HTTPOptions{}), ""), modern, nil).run("1")
	expectError(t, result, "log")
	must(t, s.Close())
	if strings.Contains(textOf(result), "db.internal") || !strings.Contains(log.String(), "db.internal") {
		t.Errorf("reply %q, log %q", textOf(result), &log)
	}
}

func TestStdioStateBelongsToTheConnection(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	for _, step := range []struct {
		session, want string
		stored        []string
	}{{"", "1", nil}, {"", "1", nil}, {"desk", "1", []string{"desk"}}, {"desk", "2", []string{"desk"}}} {
		transport, served := overStdio(t, s, StdioOptions{Session: step.session})
		c := connect(t, transport, modern, nil)
		expectOK(t, c.run("var visits = (globalThis.visits ?? 0) + 1; visits"), step.want)
		expectError(t, c.call(c.params(object{"code": "1", "session": "desk"})), `no argument "session"`)
		must(t, c.Close())
		must(t, receive(t, served))
		if got := w.stored(); !slices.Equal(got, step.stored) {
			t.Fatalf("stored %q, want %q", got, step.stored)
		}
	}
}

func TestStdioAnswersABadLineAndGoesOn(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
	for line, want := range map[string]string{
		"hello":                       `"id":null,"error":{"code":-32700`,
		`{"id":"a","method":"ping",}`: `"id":"a","error":{"code":-32700`,
		`{"id":1,"method":"ping"}`:    `"id":1,"error":{"code":-32600`,
		"[]":                          `"id":null,"error":{"code":-32600`,
		"null":                        `"id":null,"error":{"code":-32600`,
		`{"id":1,"method":"ping","params":"` + strings.Repeat("x", 3*maxRequestBytes) + `"}`: `"id":1,"error":{"code":-32600,"message":"the message is larger than 8 MiB"`,
		"\uFEFF" + strings.Replace(ping, "9", "1", 1) + " \r\n":                              `"id":1,"result"`,
	} {
		var out bytes.Buffer
		must(t, newWorld(t).server().ServeStdio(t.Context(), io.NopCloser(strings.NewReader(line+"\n"+ping)), &out, StdioOptions{}))
		if !strings.Contains(out.String(), want) || !strings.Contains(out.String(), `"id":9,"result"`) {
			t.Errorf("%.40s: output = %s", line, &out)
		}
	}
}

func TestStdioDoesNotAnswerACancelledRequest(t *testing.T) {
	call := func(id int, code string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"run_code","arguments":{"code":%q},"_meta":{%q:%q,%q:{}}}}`,
			id, code, mcp.MetaKeyProtocolVersion, firstModernVersion, mcp.MetaKeyClientCapabilities)
	}
	in := call(1, "await new Promise(done => setTimeout(done, 50000))") + `
		{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}
		` + call(2, "")
	var out bytes.Buffer
	must(t, newWorld(t).server().ServeStdio(t.Context(), io.NopCloser(strings.NewReader(in)), &out, StdioOptions{}))
	if strings.Contains(out.String(), `"id":1`) || !strings.Contains(out.String(), `"id":2,"result"`) {
		t.Errorf("output = %s", &out)
	}
}

func TestStdioAnswersWhatCameBeforeTheEndOfInput(t *testing.T) {
	in := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"pipe","version":"1"}}}` + "\n"
	var out bytes.Buffer
	must(t, newWorld(t).server().ServeStdio(t.Context(), io.NopCloser(strings.NewReader(in)), &out, StdioOptions{}))
	if !strings.Contains(out.String(), `"name":"sluice"`) {
		t.Errorf("output = %q", &out)
	}
}
