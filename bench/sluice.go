package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/tools"
)

// sluice runs a workload through the public API.
type sluice struct {
	*runtime.Runtime
	work workload
}

func startSluice(w workload, inProcess bool, extra ...tools.Tool) (*sluice, error) {
	rt, err := runtime.New(runtime.Config{Tools: append(w.tools(), extra...), Limits: w.limits, InProcess: inProcess})
	return &sluice{rt, w}, err
}

func (w workload) tools() []tools.Tool {
	list := []tools.Tool{
		{Name: "echo", Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) { return args, nil }},
		{Name: "nap", Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			time.Sleep(napTime)
			return args, nil
		}},
	}
	ready := map[string]json.RawMessage{}
	for call, answer := range w.Answers {
		ready[call] = json.RawMessage(answer)
	}
	for _, name := range []string{"team", "budget", "expenses", "customers"} {
		list = append(list, tools.Tool{Name: name, Handler: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			return ready[name+string(args)], nil
		}})
	}
	return list
}

func (s *sluice) sample(period time.Duration) (samples []sample, err error) {
	once := s.eval
	if s.work.Name == "snapshot" {
		once = s.saveAndRestore
	}
	for start := time.Now(); len(samples) == 0 || time.Since(start) < period; {
		next, err := once(context.Background())
		if err != nil {
			return nil, err
		}
		samples = append(samples, next)
	}
	return samples, nil
}

func (s *sluice) eval(ctx context.Context) (sample, error) {
	start := time.Now()
	value, err := valueOf(s.Eval(ctx, s.work.Source))
	return sample{Millis: millis(time.Since(start)), Answer: value}, err
}

// saveAndRestore times the snapshot, its restoring into another session, and the cell that then uses it.
func (s *sluice) saveAndRestore(ctx context.Context) (_ sample, err error) {
	before, after, _ := strings.Cut(s.work.Source, "await tools.pause({});")
	var sessions [2]*runtime.Session
	for i := range sessions {
		if sessions[i], err = s.Session(ctx, fmt.Sprint("bench-", i)); err != nil {
			return sample{}, err
		}
		defer func() { err = errors.Join(err, sessions[i].Reset(ctx), sessions[i].Close()) }()
	}
	if _, err := valueOf(sessions[0].Eval(ctx, before)); err != nil {
		return sample{}, err
	}
	start := time.Now()
	saved, err := sessions[0].Snapshot(ctx)
	if err != nil {
		return sample{}, err
	}
	if err := sessions[1].Restore(ctx, saved); err != nil {
		return sample{}, err
	}
	value, err := valueOf(sessions[1].Eval(ctx, after))
	return sample{Millis: millis(time.Since(start)), Answer: value, Bytes: len(saved)}, err
}

func valueOf(result *runtime.Result, err error) (string, error) {
	if err != nil {
		return "", err
	}
	if result.Status != runtime.StatusOK {
		return "", errors.New(result.Text())
	}
	return string(result.Value), nil
}
