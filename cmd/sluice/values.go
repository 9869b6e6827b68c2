package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/limits"
)

// flagValue is a flag that remembers how it was written.
type flagValue struct {
	kind  string
	set   func(text string) error
	given []string
}

func (v *flagValue) Type() string   { return v.kind }
func (v *flagValue) String() string { return strings.Join(v.given, ",") }

// Set refuses an empty value, which is usually a shell variable that was not
// set: --allow "" must not allow everything.
func (v *flagValue) Set(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	v.given = append(v.given, text)
	return v.set(text)
}

func textOf(target *string) pflag.Value {
	return &flagValue{kind: "string", set: func(text string) error { *target = text; return nil }}
}

func listOf(target *[]string) pflag.Value {
	return &flagValue{kind: "stringArray", set: func(text string) error { *target = append(*target, text); return nil }}
}

// sizeOf is a flag such as 64MiB, 1.5GB, 4096 or unlimited.
func sizeOf[T int | int64](target *T) pflag.Value { return amountOf(target, "SIZE", true, parseSize) }

// countOf is a flag such as 100 or unlimited.
func countOf(target *int) pflag.Value { return amountOf(target, "N", true, parseCount) }

// durationOf is a flag such as 500ms, 2m or 7d.
func durationOf(target *time.Duration, orUnlimited bool) pflag.Value {
	return amountOf(target, "DURATION", orUnlimited, parseDuration)
}

// amountOf refuses zero, which the library would take for "the default".
func amountOf[T ~int | ~int64](target *T, kind string, orUnlimited bool, parse func(string) (int64, error)) pflag.Value {
	return &flagValue{kind: kind, set: func(text string) error {
		if orUnlimited && strings.EqualFold(text, "unlimited") {
			*target = limits.Unlimited
			return nil
		}
		amount, err := parse(strings.TrimSpace(text))
		switch {
		case err != nil:
		case amount <= 0:
			err = errors.New("it must be more than zero")
		case int64(T(amount)) != amount:
			err = errTooBig
		default:
			*target = T(amount)
			return nil
		}
		if orUnlimited {
			return fmt.Errorf(`%w; "unlimited" lifts the limit`, err)
		}
		return err
	}}
}

var (
	errTooBig = errors.New("it is too large")
	sizeText  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:b|([kmgt])(ib|i|b|))?$`)
	daysText  = regexp.MustCompile(`^(\d+(?:\.\d+)?)d$`)
)

// parseSize reads MB as a power of 1000, and MiB, Mi and M as powers of 1024.
func parseSize(text string) (int64, error) {
	parts := sizeText.FindStringSubmatch(strings.ToLower(text))
	if parts == nil || (parts[2] == "" && strings.Contains(text, ".")) {
		return 0, errors.New("want a size such as 4096, 8KiB or 64MiB")
	}
	unit := 1.0
	if parts[2] != "" {
		base := 1024.0
		if parts[3] == "b" {
			base = 1000
		}
		unit = math.Pow(base, float64(1+strings.Index("kmgt", parts[2])))
	}
	return scale(parts[1], unit)
}

func scale(number string, unit float64) (int64, error) {
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || value*unit >= 1<<62 {
		return 0, errTooBig
	}
	return int64(math.Round(value * unit)), nil
}

func parseCount(text string) (int64, error) {
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("want a whole number")
	}
	return count, nil
}

func parseDuration(text string) (int64, error) {
	if parts := daysText.FindStringSubmatch(text); parts != nil {
		return scale(parts[1], float64(24*time.Hour))
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("want a duration with its unit, such as 500ms, 30s, 5m or 7d")
	}
	return int64(duration), nil
}
