package mcp

import (
	"os"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a server's process with everything that it starts. Windows ends a
// job when its last handle closes, which happens however the host dies.
type group struct {
	server *os.Process
	job    windows.Handle
	once   sync.Once
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job: job}
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.close()
		return nil, err
	}
	g.server = cmd.Process
	// Where a job is refused, kill still ends the server itself.
	_ = cmd.Process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return g, nil
}

func (g *group) terminate() { g.kill() }

func (g *group) kill() {
	g.close()
	_ = g.server.Kill()
}

// close kills what is left of the group.
func (g *group) close() {
	g.once.Do(func() { _ = windows.CloseHandle(g.job) })
}
