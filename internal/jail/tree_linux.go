package jail

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The sandbox's own /proc lists its processes and no others, whatever they do
// about sessions and parents. Each folder there can also be signalled.

const settleTime = time.Second

// member is a process in the sandbox.
type member struct {
	pid      string
	dir      string // in /proc: the process, or a live thread when its first has ended
	state    byte
	resident int64
}

// awake is false for a process in the kernel too: it stops on its way out.
func (m member) awake() bool { return m.pid != "1" && (m.state == 'R' || m.state == 'S') }

func (p *process) list(dir string) []string {
	file, err := p.proc.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(-1) // a process that ends meanwhile cuts the list short
	return slices.DeleteFunc(names, func(name string) bool { return name[0] < '0' || name[0] > '9' })
}

func (p *process) members() []member {
	var all []member
	for _, pid := range p.list(".") {
		m := p.inspect(pid, pid)
		if m.state == 'Z' {
			for _, thread := range p.list(pid + "/task") {
				if m = p.inspect(pid, pid+"/task/"+thread); m.state != 'Z' && m.state != 0 {
					break
				}
			}
		}
		if m.state != 'Z' && m.state != 0 {
			all = append(all, m)
		}
	}
	return all
}

// inspect leaves out mapped files: the kernel can take those pages back.
func (p *process) inspect(pid, dir string) member {
	status, _ := p.proc.ReadFile(dir + "/status") // empty when it has ended
	m := member{pid: pid, dir: dir, resident: sumKiB(status, "RssAnon", "RssShmem", "VmSwap", "VmPTE")}
	if state := field(status, "State"); state != "" {
		m.state = state[0]
	}
	return m
}

func field(text []byte, name string) string {
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(bytes.TrimSpace(line))
}

func sumKiB(text []byte, names ...string) (bytes int64) {
	for _, name := range names {
		n, _ := strconv.ParseInt(strings.TrimSuffix(field(text, name), " kB"), 10, 64)
		bytes += n << 10
	}
	return bytes
}

// share counts once what forked processes have in common. It walks page tables, so it is slow.
func (p *process) share(m member) int64 {
	rollup, _ := p.proc.ReadFile(m.dir + "/smaps_rollup")
	status, _ := p.proc.ReadFile(m.dir + "/status")
	if field(rollup, "Pss_Anon") == "" { // a process can hide it
		return m.resident
	}
	return sumKiB(rollup, "Pss_Anon", "Pss_Shmem", "SwapPss") + sumKiB(status, "VmPTE")
}

func (p *process) usage() usage {
	members := p.members()
	u := usage{running: slices.ContainsFunc(members, member.awake)}
	u.memory = func(exact bool) (total int64) {
		for _, m := range members {
			if exact {
				m.resident = p.share(m)
			}
			total += m.resident
		}
		return total
	}
	for _, root := range p.scratch {
		if dir, err := root.Open("."); err == nil {
			var fs unix.Statfs_t
			if unix.Fstatfs(int(dir.Fd()), &fs) == nil {
				u.files += fs.Files - fs.Ffree
				u.full = u.full || fs.Blocks > 0 && fs.Bavail == 0
			}
			dir.Close()
		}
	}
	return u
}

func (p *process) signal(pid string, signal unix.Signal) {
	if dir, err := p.proc.OpenFile(pid, os.O_RDONLY|unix.O_DIRECTORY, 0); err == nil {
		_ = unix.PidfdSendSignal(int(dir.Fd()), signal, nil, 0) // fails only when it has ended
		dir.Close()
	}
}

// settle signals the processes that match until none does, since they can fork meanwhile.
func (p *process) settle(signal unix.Signal, match func(member) bool) bool {
	deadline := time.Now().Add(settleTime)
	for pause := 50 * time.Microsecond; time.Now().Before(deadline); pause = min(2*pause, 10*time.Millisecond) {
		left := slices.DeleteFunc(p.members(), func(m member) bool { return !match(m) })
		if len(left) == 0 {
			return true
		}
		for _, m := range left {
			p.signal(m.pid, signal)
		}
		time.Sleep(pause)
	}
	return false
}

func (p *process) broadcast(signal unix.Signal) {
	for _, pid := range p.list(".") {
		if pid != "1" {
			p.signal(pid, signal)
		}
	}
}

func (p *process) interrupt() { p.signal(p.main, unix.SIGINT) }
func (p *process) thaw()      { p.broadcast(unix.SIGCONT) }

func (p *process) freeze() bool {
	p.broadcast(unix.SIGSTOP)
	return p.settle(unix.SIGSTOP, member.awake)
}

func (p *process) killOthers() {
	if !p.settle(unix.SIGKILL, func(m member) bool { return m.pid != "1" && m.pid != p.main }) {
		p.kill()
	}
}
