package main

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestStoreKeepsSessionsInPostgres(t *testing.T) {
	url := testenv.StartPostgres(t).URL
	inDatabase := []string{"SLUICE_STORE=" + url}
	for _, step := range []struct {
		env, args []string
		want      string
	}{
		{nil, []string{"run", "--store", url, "--session", "kept", "-e", "let n = 41; n"}, "41\n"},
		{inDatabase, []string{"run", "--session", "kept", "-e", "n + 1"}, "42\n"},
		{inDatabase, []string{"session", "list"}, "kept"},
		{inDatabase, []string{"run", "--state-dir", t.TempDir(), "--session", "kept", "-e", "typeof n"}, "undefined\n"},
	} {
		if stdout, stderr, _ := runWithEnv(t, step.env, step.args...); !strings.Contains(stdout, step.want) {
			t.Errorf("%v: stdout %q, stderr %q", step.args, stdout, stderr)
		}
	}
}

func TestBadStoreIsAUsageError(t *testing.T) {
	nobodyHome := "postgres://u:hunter2@" + testenv.FreeAddress(t) + "/d"
	for want, flags := range map[string][]string{
		"postgres:// URL": {"--store", "mysql://u:hunter2@localhost/d"},
		"not both":        {"--store", nobodyHome, "--state-dir", t.TempDir()},
		"refused":         {"--store", nobodyHome},
	} {
		_, stderr, code := runWithEnv(t, nil, append([]string{"run", "-e", "1"}, flags...)...)
		if code != 2 || !strings.Contains(stderr, want) || strings.Contains(stderr, "hunter2") {
			t.Errorf("%v: exit code %d, %s", flags, code, stderr)
		}
	}
}
