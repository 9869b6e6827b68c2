package testenv

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// PostgresPassword is the password of the user in [Postgres.URL].
const PostgresPassword = "loopback-only-5ecret"

// Postgres is a server of the test's own, on loopback.
type Postgres struct {
	URL string

	tb       testing.TB
	bin, dir string
	port     string
	owner    *user.User // nil unless we are root, as which PostgreSQL refuses to run
	server   *exec.Cmd
}

// StartPostgres starts a new server, which ends with the test.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	p := &Postgres{tb: tb, bin: postgresBin(tb)}
	var err error
	p.dir, err = os.MkdirTemp("", "sluice-postgres") // another user cannot reach into tb.TempDir
	p.must(err)
	tb.Cleanup(func() {
		p.Crash()
		_ = os.RemoveAll(p.dir)
	})
	password := filepath.Join(p.dir, "password")
	p.must(os.WriteFile(password, []byte(PostgresPassword), 0o644))
	if os.Geteuid() == 0 {
		p.owner, err = user.Lookup("nobody")
		p.must(err)
		uid, gid := ids(p.owner)
		p.must(os.Chown(p.dir, uid, gid))
	}
	initdb := p.command("initdb", "-D", "data", "-U", "sluice", "-A", "scram-sha-256", "--pwfile", password, "--no-sync", "--no-locale")
	if out, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, out)
	}
	_, p.port, _ = net.SplitHostPort(FreeAddress(tb))
	p.URL = "postgres://sluice:" + PostgresPassword + "@127.0.0.1:" + p.port + "/postgres?sslmode=disable"
	p.Start()
	return p
}

// postgresBin also looks where Debian keeps the server, off the PATH.
func postgresBin(tb testing.TB) string {
	tb.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Need(tb, "initdb"))
}

// FreeAddress returns a loopback address on which nothing listened a moment ago.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Start starts the server again after [Postgres.Crash], and waits until it answers.
func (p *Postgres) Start() {
	p.tb.Helper()
	log, err := os.Create(filepath.Join(p.dir, "log"))
	p.must(err)
	defer log.Close()
	// Only the server is ever killed, never the machine, so fsync would add nothing but time.
	p.server = p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "", "-F", "-c", "shared_buffers=32MB")
	p.server.Stderr = log
	p.must(p.server.Start())
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if p.command("pg_isready", "-h", "127.0.0.1", "-p", p.port, "-U", "sluice", "-d", "postgres").Run() == nil {
			return
		}
	}
	text, _ := os.ReadFile(log.Name())
	p.tb.Fatalf("PostgreSQL did not start:\n%s", text)
}

// Crash stops the server with no checkpoint, so that it recovers from its log.
func (p *Postgres) Crash() {
	if p.server == nil || p.server.Process == nil {
		return
	}
	if p.command("pg_ctl", "kill", "QUIT", strconv.Itoa(p.server.Process.Pid)).Run() != nil {
		_ = p.server.Process.Kill()
	}
	_ = p.server.Wait()
	p.server = nil
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, childOfTest(p.owner)
	return cmd
}

func (p *Postgres) must(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatal(err)
	}
}

func ids(u *user.User) (uid, gid int) {
	uid, _ = strconv.Atoi(u.Uid)
	gid, _ = strconv.Atoi(u.Gid)
	return uid, gid
}
