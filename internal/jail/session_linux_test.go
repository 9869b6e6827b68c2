package jail

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/bridge"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

func TestRunsAreFreshAndSessionsApart(t *testing.T) {
	t.Parallel()
	j, s := newJail(t, sandbox.Config{}), newSession(t, sandbox.Config{})
	const set, get = "x = 1; open('/tmp/x', 'w').close()", "import os; ['x' in globals(), os.path.exists('/tmp/x')]"
	python(t, j, set)
	python(t, s, set)
	python(t, j, get).value("[false,false]")
	python(t, newSession(t, sandbox.Config{}), get).value("[false,false]")
	bash(t, s, "true")
	python(t, s, get).value("[true,true]")
	if s.Evict(); s.Live() {
		t.Error("live after Evict")
	}
	python(t, s, get).value("[false,false]")
}

func TestVariablesSurviveAnInterrupt(t *testing.T) {
	t.Parallel()
	s, nap := newSession(t, sandbox.Config{}), uniqueNap()
	python(t, s, "import subprocess, time; x = 1")
	for _, wait := range []string{"while True: pass", "time.sleep(99)", "await asyncio.sleep(99)", "subprocess.run(['setsid', 'sleep', '" + nap + "'], check=True)"} {
		python(t, s, "await tools.fx.expire()\n"+wait).fails("timeout").lacks("gone")
		if len(hostProcesses(nap)) > 0 || !s.Live() {
			t.Errorf("%s: live %t, left %v", wait, s.Live(), hostProcesses(nap))
		}
		python(t, s, "await tools.fx.echo(x=x)").value(`{"x":1}`)
	}
	python(t, s, "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nawait tools.fx.expire()\ntime.sleep(99)").
		fails("timeout").has("variables are gone")
	python(t, s, "'x' in globals()").value("false")
	runCell(t, s, Cell{Lang: Python, Code: "import time; a = b'x' * (99 << 20); time.sleep(50)", Limits: limits.Limits{MaxMemory: 64 << 20}}).
		fails("memory").has("variables are gone")
}

func TestNothingRunsBetweenCells(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := newSession(t, sandbox.Config{WritePaths: []string{dir}})
	size := func() int64 {
		info, err := os.Stat(dir + "/log")
		must(t, err)
		return info.Size()
	}
	const awaitGrowth = "\nstart = os.path.getsize(log)\nwhile os.path.getsize(log) == start: time.sleep(0.01)"
	python(t, s, "import os, subprocess, time; log = '"+dir+"/log'; open(log, 'w').close()\n"+
		"subprocess.Popen(f'while :; do echo >>{log}; sleep 0.01; done', shell=True)"+awaitGrowth).value("")
	before := size()
	time.Sleep(2 * slowInterval)
	if size() != before || !s.Live() {
		t.Errorf("grew from %d to %d; live: %t", before, size(), s.Live())
	}
	python(t, s, awaitGrowth).value("")

	s.python.Load().thaw()
	eventually(t, "a sandbox that stirs is ended", func() bool { return !s.Live() })
}

func TestAttachments(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	files := []tools.Artifact{{Name: "a b.csv", Data: []byte("1;2\n")}, {Name: "deep/c", Data: []byte("3\n")}}
	runCell(t, j, Cell{Lang: "bash", Attachments: files, Code: `cd attachments; chmod u+w *.csv; echo x >>'a b.csv'; touch new; cat *.csv deep/c; ls`}).
		has("Read-only", "1;2\n3\na b.csv\ndeep\n").returns("")
	runCell(t, j, Cell{Lang: Python, Attachments: files, Code: "open('a b.csv')"}).fails("exception").has("did you mean attachments/a b.csv?")
	runCell(t, j, Cell{Lang: Python, Attachments: files, Code: "open('other.csv')"}).fails("exception").lacks("did you mean")
	for _, bad := range [][]tools.Artifact{{{Name: "../x"}}, {{Name: "/x"}}, {{Name: ""}}, {{Name: "a"}, {Name: "a"}}} {
		if _, err := try(t.Context(), t, j, Cell{Lang: "bash", Attachments: bad}, bridge.Policy{}); err == nil || !strings.Contains(err.Error(), "attachment") {
			t.Errorf("%v: %v", bad, err)
		}
	}
}

func TestArtifacts(t *testing.T) {
	t.Parallel()
	j := newJail(t, sandbox.Config{})
	r := bash(t, j, `echo a,b >t.csv; mkdir d; printf '\x89PNG\r\n\x1a\n' >d/plot; echo text >fake.png; echo 1 >/tmp/scratch
		ln -s /etc/passwd link; ln -s d dirlink; mkfifo pipe; truncate -s 100M big; echo >$'new\nline'`).
		returns("fake.png:text/plain t.csv:text/csv d/plot:image/png").
		has("link (not a regular file)", "dirlink (not", "pipe (not", "big (100 MiB", `"new\nline" (unusable name)`)
	if string(r.artifacts[1].Data) != "a,b\n" || r.ExternalEffects {
		t.Errorf("got %q, external effects %t", r.artifacts[1].Data, r.ExternalEffects)
	}
	bash(t, j, "mkdir -p r/.git; echo x | tee r/.git/HEAD r/run.sh a.bin").returns("a.bin:text/plain r/run.sh:text/plain").has("r/.git/ (")
	if r := bash(t, j, "touch f{10..59}").has("f42 (over 32 files)", "and 8 more"); len(r.artifacts) != 32 {
		t.Errorf("%d artifacts", len(r.artifacts))
	}
	if r := python(t, j, "def f(): pass\nheld = [open('unclosed.txt', 'w')]; held[0].write('kept')").returns("unclosed.txt:text/plain"); string(r.artifacts[0].Data) != "kept" {
		t.Errorf("got %q", r.artifacts[0].Data)
	}
}

func TestFilesLeftOpenAreWrittenOut(t *testing.T) {
	t.Parallel()
	s := newSession(t, sandbox.Config{})
	for _, step := range [][2]string{{"import csv; w = csv.writer(open('a.csv', 'w')); w.writerow([1])", "1\r\n"}, {"w.writerow([2])", "1\r\n2\r\n"}} {
		if r := python(t, s, step[0]); len(r.artifacts) != 1 || string(r.artifacts[0].Data) != step[1] {
			t.Errorf("%s: got %q", step[0], r.artifacts)
		}
	}
}

func TestReturnedFilesBecomeAttachments(t *testing.T) {
	t.Parallel()
	cfg := sandbox.Config{FilesDir: t.TempDir(), MaxDisk: 1 << 20}
	s := newSession(t, cfg)
	python(t, s, "f = open('a.txt', 'w'); f.write('one')").returns("a.txt:text/plain")
	bash(t, s, "cat attachments/a.txt >b.txt; echo >attachments/a.txt").fails("exit").returns("b.txt:text/plain")
	python(t, s, "open('attachments/b.txt').read()").value(`"one"`).returns("")
	python(t, s, "open('a.txt', 'w').write('two')").returns("a.txt:text/plain")
	s.Close()

	s = newSession(t, cfg)
	bash(t, s, "cat attachments/*").has("twoone")
	bash(t, s, "head -c 700000 /dev/zero >old").lacks("dropped")
	bash(t, s, "sleep 0.02; head -c 700000 /dev/zero >new").has("dropped from ./attachments", "old")
	must(t, s.Reset())
	bash(t, s, "ls attachments | wc -l").has("0\n")
}

func TestWorkspace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	j := newJail(t, sandbox.Config{Workspace: func(session string) string { return filepath.Join(dir, session) }})
	for _, step := range [][2]string{{"a", "1\n"}, {"a", "2\n"}, {"b", "1\n"}} {
		s := j.Session(step[0])
		if r := bash(t, s, "echo >>workspace/log; wc -l <workspace/log").has(step[1]).returns(""); !r.ExternalEffects {
			t.Error("no external effects")
		}
		must(t, s.Reset())
	}
}

func TestGrantedPaths(t *testing.T) {
	t.Parallel()
	read, write := t.TempDir(), t.TempDir()
	writeFile(t, read+"/in", "readable")
	code := "cat " + read + "/in; echo >" + read + "/out; echo made >" + write + "/out"
	j := newJail(t, sandbox.Config{ReadPaths: []string{read}})
	if r := bash(t, j, code).has("readable", "Read-only"); r.ExternalEffects || exists(read+"/out") || exists(write+"/out") {
		t.Errorf("wrote without a grant: %+v", r)
	}
	grant := sandbox.Grant{WritePaths: []string{write}}
	if r := runCell(t, j, Cell{Lang: "bash", Code: code, Grant: grant}).value(""); !r.ExternalEffects || !exists(write+"/out") {
		t.Errorf("did not write with a grant: %+v", r)
	}

	s := newSession(t, sandbox.Config{})
	see := "import os; os.path.exists('" + write + "')"
	runCell(t, s, Cell{Lang: Python, Code: see, Grant: grant}).value("true")
	runCell(t, s, Cell{Lang: Python, Code: see, Grant: grant}).lacks("restarted")
	python(t, s, see).value("false").has("restarted")

	runCell(t, j, Cell{Lang: "bash", Code: "ln -s " + t.TempDir() + " " + write + "/link", Grant: grant}).value("")
	grant.ReadPaths = []string{write + "/link"}
	if _, err := try(t.Context(), t, j, Cell{Lang: "bash", Grant: grant}, bridge.Policy{}); err == nil || !strings.Contains(err.Error(), "where cells can write") {
		t.Errorf("followed a cell's link: %v", err)
	}
}
