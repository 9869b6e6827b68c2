// Package storetest is the one suite that every store passes.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/cell"
	"github.com/sluice/sluice/limits"
	"github.com/sluice/sluice/snapshot"
)

// Store is what the suite tests.
type Store interface {
	snapshot.Store
	snapshot.Locker
}

// Run tests a kind of store. fresh returns two handles on one new, empty store.
func Run(t *testing.T, fresh func(t *testing.T) (a, b Store)) {
	for name, test := range map[string]func(*testing.T, Store, Store){
		"compare and swap": compareAndSwap,
		"any name":         anyName,
		"bad requests":     badRequests,
		"no lost update":   noLostUpdate,
		"locks":            locks,
		"many locks":       manyLocks,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := fresh(t)
			test(t, a, b)
		})
	}
}

// Save stores data, or ends the test.
func Save(t *testing.T, s Store, name, data string, old snapshot.Version) snapshot.Version {
	t.Helper()
	version, err := s.Save(t.Context(), name, []byte(data), old)
	if err != nil || version == "" || version == old {
		t.Fatalf("Save(%.40q, %q) = %q, %v", name, old, version, err)
	}
	return version
}

// Holds checks what is stored under name.
func Holds(t *testing.T, s Store, name, want string, version snapshot.Version) {
	t.Helper()
	data, got, err := s.Load(t.Context(), name)
	if err != nil || string(data) != want || got != version {
		t.Fatalf("Load(%.40q) = %.40q, %q, %v; want %.40q, %q", name, data, got, err, want, version)
	}
	clear(data) // the store must have kept its own copy
}

// Is checks that err is want, which may be nil.
func Is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func compareAndSwap(t *testing.T, a, b Store) {
	ctx := t.Context()
	conflicts := func(old snapshot.Version) {
		t.Helper()
		_, err := b.Save(ctx, "s", []byte("late"), old)
		Is(t, err, snapshot.ErrConflict)
		Is(t, b.Delete(ctx, "s", old), snapshot.ErrConflict)
	}
	Is(t, a.Delete(ctx, "s", ""), nil)
	v1 := Save(t, a, "s", "one\x00\xff\n", "")
	conflicts("")
	conflicts("\x00\xff")
	Holds(t, b, "s", "one\x00\xff\n", v1)
	Holds(t, b, "s", "one\x00\xff\n", v1)
	v2, err := b.Save(ctx, "s", nil, v1)
	Is(t, err, nil)
	conflicts(v1)
	Holds(t, a, "s", "", v2)
	Is(t, a.Delete(ctx, "s", v2), nil)
	conflicts(v2)
	_, _, err = b.Load(ctx, "s")
	Is(t, err, snapshot.ErrNotFound)
	Save(t, a, "s", "one\x00\xff\n", "")
	conflicts(v1)
	conflicts(v2)
}

func anyName(t *testing.T, a, b Store) {
	names := []string{
		"a", "A", "%41", "a.", "a ", ".", "..", "../../x", "/etc/x", `C:\x`, "con", "com1", ".work", "a+b", "a\x00b", "a\nb", "\xff",
		"é", "e\u0301", `'; drop table x; --"`, strings.Repeat("n", 20000) + "1", strings.Repeat("n", 20000) + "2",
	}
	versions := map[string]snapshot.Version{}
	for _, name := range names {
		versions[name] = Save(t, a, name, "data of "+name, "")
	}
	list, err := b.List(t.Context())
	if err != nil || len(list) != len(names) {
		t.Fatalf("%d of %d listed: %v", len(list), len(names), err)
	}
	slices.Sort(names)
	for i, name := range names {
		Holds(t, b, name, "data of "+name, versions[name])
		info := list[i]
		if info.Name != name || info.Version != versions[name] || info.Size != int64(len("data of "+name)) || time.Since(info.Updated).Abs() > time.Hour {
			t.Errorf("%.40q is listed as %.40v", name, info)
		}
	}
}

func badRequests(t *testing.T, a, _ Store) {
	version := Save(t, a, "s", "kept", "")
	if _, err := a.Save(t.Context(), "", nil, ""); err == nil {
		t.Error("the empty name was accepted")
	}
	_, err := a.Save(t.Context(), "s", make([]byte, cell.MaxSnapshotBytes+1), version)
	if limit, ok := errors.AsType[*limits.Error](err); !ok || limit.Kind != limits.Size {
		t.Errorf("an oversized save gave %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = a.Save(ended, "s", nil, version)
	Is(t, err, context.Canceled)
	Is(t, a.Delete(ended, "s", version), context.Canceled)
	Holds(t, a, "s", "kept", version)
}

// The counter is a number, written so many times that a torn write would show.
const counterCopies = 4000

func readCounter(ctx context.Context, s Store) (int, snapshot.Version, error) {
	data, version, err := s.Load(ctx, "counter")
	if errors.Is(err, snapshot.ErrNotFound) {
		return 0, "", nil
	}
	if err != nil {
		return 0, "", err
	}
	number, _, _ := strings.Cut(string(data), "\n")
	n, err := strconv.Atoi(number)
	if err != nil || !bytes.Equal(data, counterData(n)) {
		return 0, "", errors.New("the counter is torn")
	}
	return n, version, nil
}

func counterData(n int) []byte { return bytes.Repeat([]byte(strconv.Itoa(n)+"\n"), counterCopies) }

// increment retries conflicts. Under the lock there must be none.
func increment(ctx context.Context, s Store, locked bool) (int, error) {
	if locked {
		held, unlock, err := s.Lock(ctx, "counter")
		if err != nil {
			return 0, err
		}
		defer unlock()
		ctx = held
	}
	for {
		n, version, err := readCounter(ctx, s)
		if err == nil {
			_, err = s.Save(ctx, "counter", counterData(n+1), version)
		}
		if locked || !errors.Is(err, snapshot.ErrConflict) {
			return n + 1, err
		}
	}
}

func noLostUpdate(t *testing.T, a, b Store) {
	for round, locked := range []bool{false, true} {
		var writers sync.WaitGroup
		for i := range 30 {
			writers.Go(func() {
				if _, err := increment(t.Context(), []Store{a, b}[i%2], locked); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if n, _, err := readCounter(t.Context(), a); n != 30*(round+1) || err != nil {
			t.Fatalf("locked %v: the counter is %d, %v", locked, n, err)
		}
	}
}

// Lock takes a lock until unlock or the end of the test.
func Lock(t *testing.T, s Store, name string) (held context.Context, unlock func()) {
	t.Helper()
	held, unlock, err := s.Lock(t.Context(), name)
	Is(t, err, nil)
	t.Cleanup(unlock)
	return held, unlock
}

func isHeld(t *testing.T, s Store, name string) {
	t.Helper()
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, _, err := s.Lock(brief, name)
	Is(t, err, context.DeadlineExceeded)
}

func locks(t *testing.T, a, b Store) {
	held, unlock := Lock(t, a, "s")
	isHeld(t, a, "s")
	isHeld(t, b, "s")
	Lock(t, b, "other")
	Is(t, held.Err(), nil)
	unlock()
	Is(t, held.Err(), context.Canceled)
	Lock(t, a, "s")
	unlock() // a second call must not free the next holder's lock
	isHeld(t, b, "s")
}

// manyLocks holds more locks than a database allows connections.
func manyLocks(t *testing.T, a, _ Store) {
	for i := range 150 {
		Lock(t, a, strconv.Itoa(i))
	}
	Holds(t, a, "0", "x", Save(t, a, "0", "x", ""))
}
