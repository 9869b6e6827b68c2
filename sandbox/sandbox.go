// Package sandbox configures the OS sandbox in which Python, bash, Ruby and R
// cells run, and describes what it can do on this machine.
//
// The zero [Config] gives a cell a read-only system, an empty working
// directory and the host's tools: no network, no host files, no environment.
// The sandbox needs Linux and bubblewrap. Where it cannot start, nothing runs.
package sandbox

import (
	"context"
	"net"
	"net/netip"
)

// Config says what sandboxed cells may use. Time, memory, output and tool
// calls are bounded by the cell's limits.
type Config struct {
	// Hosts lists what cells may reach, through an HTTP proxy on the host:
	// "example.com", "*.example.com", "example.com:8443", "10.0.0.5",
	// "10.0.0.0/8", or "*" for every public address. An entry without a port
	// allows every port. A private address is refused, whatever name leads to
	// it, unless the address itself is listed. Empty means no network.
	Hosts []string
	// ReadPaths are host files and folders that cells see, read-only, at their own paths.
	ReadPaths []string
	// WritePaths are host files and folders that cells may also change.
	WritePaths []string
	// Workspace returns the host folder, created if need be, that a session's
	// cells see as ./workspace and whose files persist. It gets "" for a run
	// outside a session. A session's name is any text, so it is not safe as a
	// path. Nil, or a result of "", means no workspace.
	Workspace func(session string) string
	// FilesDir keeps each session's attachments and returned files until the
	// session is reset, so that another process finds them. Empty means a
	// temporary folder, which lasts while the session is open.
	FilesDir string

	// Python is the interpreter, 3.9 or later, as a path or a name on PATH. Default "python3".
	Python string
	// Packages are pip requirements, such as "pandas==2.2.3", or paths of wheel
	// files. They are installed once, from wheels only, and mounted read-only.
	Packages []string
	// PackageIndex is where Packages come from: the URL of a package index, or
	// a folder of wheels. Empty means pip's default index.
	PackageIndex string
	// CacheDir keeps installed packages. Default: sluice/packages in the user's cache folder.
	CacheDir string

	// MaxProcesses bounds one sandbox's processes and threads together.
	// Default 256; limits.Unlimited lifts it.
	MaxProcesses int
	// MaxDisk bounds, in bytes, each of the working directory, /tmp, /dev/shm,
	// the workspace, and any one file. Default 256 MiB; limits.Unlimited lifts it.
	MaxDisk int64

	// Bubblewrap is the bwrap program, as a path or a name on PATH. Default "bwrap".
	Bubblewrap string
	// Resolve finds an allowed host's addresses for the proxy. Nil uses the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects the proxy to an address that passed every check. Nil dials directly.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Grant widens a [Config] for one cell. Its fields read like those of Config.
// A session's Python starts afresh whenever its paths change, because mounts
// are fixed when a sandbox starts; hosts can change freely.
type Grant struct {
	Hosts      []string
	ReadPaths  []string
	WritePaths []string
}

// Info says what the sandbox really offers on this machine.
type Info struct {
	// Problem says why no sandbox can start, and how to mend that. It is empty when one can.
	Problem string `json:"problem,omitempty"`
	// Languages lists every language, whether or not it runs here.
	Languages []Language `json:"languages"`
	// Hosts is the network rule: empty for none, "*" for every public address.
	Hosts      []string `json:"hosts,omitempty"`
	ReadPaths  []string `json:"read_paths,omitempty"`
	WritePaths []string `json:"write_paths,omitempty"`
	// Workspace says whether sessions can have a ./workspace.
	Workspace bool `json:"workspace,omitempty"`
	// MaxMemory is the memory limit in bytes of a cell that sets none.
	MaxMemory    int64 `json:"max_memory"`
	MaxProcesses int   `json:"max_processes"`
	MaxDisk      int64 `json:"max_disk"`
}

// Language is one language of the sandbox.
type Language struct {
	// Name is "python", "bash", "ruby" or "r".
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Packages names those of the Config, then well-known ones that the interpreter already has.
	Packages []string `json:"packages,omitempty"`
	// Problem says why the language does not run. It is empty when it does.
	Problem string `json:"problem,omitempty"`
}
