package jail

import (
	"context"
	"io"
	"net"
	"os"
)

// Places inside every sandbox. The scripts under guest/ know them too.
const (
	workDir        = "/sandbox"
	attachmentsDir = "attachments" // in workDir
	workspaceDir   = "workspace"   // in workDir
	supportDir     = "/run/sluice"
	callsDir       = supportDir + "/calls"
	packagesDir    = supportDir + "/packages"
	proxyURL       = "http://127.0.0.1:3128"
)

// backend is a way to confine a program. bubblewrap is the only one so far.
type backend interface {
	// check says why nothing can start, where that is known without trying.
	check() error
	// start returns once the program is confined and on its way. ctx bounds only the start.
	start(ctx context.Context, s spec) (box, error)
}

// spec is a program, and all that it gets beside a read-only system.
type spec struct {
	argv, env []string
	files     map[string][]byte // read-only, by their names in supportDir
	mounts    []mount
	// network is a Python that opens the proxy's port, viaKernel, or "" for no proxy.
	network      string
	maxProcesses int
	maxDisk      int64
	output       io.Writer
}

// viaKernel says that the program is the Python kernel: it opens the port, and keeps the control connection.
const viaKernel = "kernel"

// mount shows a host path inside the sandbox.
type mount struct {
	host, guest string
	writable    bool
	// granted says that the cell should have the rights of the path's owner,
	// also where it runs as another user than the host does.
	granted bool
}

// box is one running sandbox. Nothing that comes out of it is trusted.
type box interface {
	// control is the connection to the Python kernel.
	control() io.ReadWriter
	// listener waits for the proxy's port in the sandbox's network.
	listener() (net.Listener, error)
	// serveCommands passes on what the tool command asks, until ctx ends.
	serveCommands(ctx context.Context, handle func(request, respond))
	// work is the working directory. It stays readable until close.
	work() *os.Root
	usage() usage
	// flush returns once all that has been printed has reached the spec's output.
	flush()
	// interrupt sends the program SIGINT.
	interrupt()
	// killOthers ends every process but the program.
	killOthers()
	// freeze stops every process until thaw, and reports whether it could.
	freeze() bool
	thaw()
	// done is closed when no process is left; exitCode is valid from then on.
	done() <-chan struct{}
	exitCode() int
	// kill ends every process and waits for that.
	kill()
	close()
}

// usage is what a sandbox holds at one moment.
type usage struct {
	memory  func(exact bool) int64 // the inexact figure is cheap, and never too low
	running bool                   // some process is not frozen
	files   uint64                 // in the scratch folders
	full    bool                   // one of those has no space left
}
