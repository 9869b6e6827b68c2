//go:build unix

package mcp

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// keeperScript ends its own process group when its input closes, which happens
// however the host dies. A parent-death signal would reach only the server,
// and not what npx or a shell started for it.
const keeperScript = `trap '' TERM HUP INT; read line; kill -s TERM 0; sleep 1; kill -s KILL 0`

// group is a server's process with everything that it starts.
type group struct {
	server *os.Process
	keeper *exec.Cmd // leads the group; nil on a system without a shell
	leash  io.Closer

	mu sync.Mutex
	id int // 0 once the number may belong to someone else
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	keeper := exec.Command("/bin/sh", "-c", keeperScript)
	keeper.Env = []string{"PATH=/usr/bin:/bin"}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if leash, err := keeper.StdinPipe(); err == nil && keeper.Start() == nil {
		g.keeper, g.leash, g.id = keeper, leash, keeper.Process.Pid
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.close()
		return nil, err
	}
	g.server = cmd.Process
	if g.keeper == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	g.signal(syscall.SIGKILL)
	_ = g.server.Kill() // it may have left the group
}

func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal)
	}
}

// close kills what is left of the group.
func (g *group) close() {
	g.signal(syscall.SIGKILL)
	g.mu.Lock()
	g.id = 0
	g.mu.Unlock()
	if g.keeper != nil {
		_ = g.leash.Close()
		_ = g.keeper.Wait()
	}
}
