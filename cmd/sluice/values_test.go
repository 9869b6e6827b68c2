package main

import (
	"testing"
	"time"

	"github.com/sluice/sluice/limits"
)

func TestSizeFlags(t *testing.T) {
	const refused = 0
	for text, want := range map[string]int64{
		"4096": 4096, "12B": 12, "8KiB": 8 << 10, "64mib": 64 << 20, "64M": 64 << 20, "512Mi": 512 << 20, "2 MB": 2e6, "1.5GiB": 3 << 29,
		"unlimited": limits.Unlimited, "0": refused, "-1": refused, "1.5": refused, "1,024": refused, "MiB": refused, "9999999999TiB": refused, "": refused,
	} {
		var got int64
		if err := sizeOf(&got).Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestDurationFlags(t *testing.T) {
	const refused = 0
	for text, want := range map[string]time.Duration{
		"300ms": 300 * time.Millisecond, "1m30s": 90 * time.Second, "1.5d": 36 * time.Hour, "unlimited": limits.Unlimited,
		"30": refused, "0s": refused, "-1ns": refused, "99999999d": refused,
	} {
		var got time.Duration
		if err := durationOf(&got, true).Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}
