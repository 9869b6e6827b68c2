package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/tools"
)

type node struct {
	Name string  `json:"name"`
	Kids []*node `json:"kids,omitempty"`
}

type audit struct {
	Notes []string `json:"notes"`
}

type page[T any] struct {
	audit
	Items  []T            `json:"items"`
	Counts map[string]int `json:"counts"`
	Next   *string        `json:"next"`
	Later  []int          `json:"later,omitzero"`
}

func identity[T any]() tools.Tool {
	return tools.Func("t", "", func(_ context.Context, in T) (T, error) { return in, nil })
}

func returning[T any](value T) tools.Tool {
	return tools.Func("t", "", func(context.Context, struct{}) (T, error) { return value, nil })
}

func invoke(t *testing.T, tool tools.Tool, args string) string {
	t.Helper()
	if err := catalogOf(t, tool).Validate("t", json.RawMessage(args)); err != nil {
		return err.Error()
	}
	result, err := tool.Handler(t.Context(), json.RawMessage(args))
	if err != nil {
		return err.Error()
	}
	return string(result)
}

func TestFuncDeclaresGoTypes(t *testing.T) {
	type query struct {
		Zebra string          `json:"zebra" jsonschema:"enum=a,enum=b"`
		Apple int             `json:"apple,omitempty"`
		Host  netip.Addr      `json:"host"`
		Extra json.RawMessage `json:"extra,omitzero"`
	}
	outer := node{}
	type node struct{ Other bool }
	for want, tool := range map[string]tools.Tool{
		`t(args: {zebra: "a" | "b", apple?: number, host: string, extra?: unknown})`: identity[query](),
		`t(): Promise<unknown>`:             returning(json.RawMessage("1")),
		`t(): Promise<string>`:              returning(time.Time{}),
		`kids?: TNode[]`:                    returning(outer),
		`next: string | null`:               returning(page[int]{}),
		`{A: {Other: boolean}, B:`:          returning(pair(node{}, outer)),
		`, B: TNode2}`:                      returning(pair(node{}, outer)),
		`t(args?: Record<string, unknown>)`: identity[map[string]any](),
	} {
		if got := catalogOf(t, tool).TypeScript(); !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func pair[A, B any](a A, b B) (both struct {
	A A
	B B
}) {
	both.A, both.B = a, b
	return both
}

func TestFuncCarriesValuesExactly(t *testing.T) {
	type numbers struct {
		ID    int64  `json:"id,omitempty"`
		Big   uint64 `json:"big,omitempty"`
		Small int8   `json:"small,omitempty"`
		Text  string `json:"text,omitempty"`
	}
	types := tools.Func("t", "", func(_ context.Context, in map[string]any) (string, error) {
		return fmt.Sprintf("%T %T %v", in["a"], in["b"], in["b"]), nil
	})
	for _, c := range []struct {
		tool       tools.Tool
		args, want string
	}{
		{identity[numbers](), `{"id":-9223372036854775808,"big":18446744073709551615}`, `{"id":-9223372036854775808,"big":18446744073709551615}`},
		{identity[numbers](), `{"id":5.0,"text":"<a&b> 1.0,"}`, `{"id":5,"text":"<a&b> 1.0,"}`},
		{identity[numbers](), `{"small":300}`, "bad arguments: small: want int8, got number 300"},
		{identity[*node](), `{"name":"a","kids":[{"name":"b"}]}`, `{"name":"a","kids":[{"name":"b"}]}`},
		{identity[node](), `{"name":"a","kids":[{"name":1}]}`, "kids[0].name: want string, got number"},
		{identity[json.RawMessage](), `{"b": 1.50}`, `{"b": 1.50}`},
		{types, `{"a":1,"b":9007199254740993}`, `"float64 json.Number 9007199254740993"`},
		{returning([]int(nil)), `{}`, `[]`},
		{returning(1), `{"x":1}`, "x: unknown field"},
		{returning((*node)(nil)), `{}`, `null`},
		{returning(map[string]any{"a": []int(nil), "b": nil}), `{}`, `{"a":[],"b":null}`},
	} {
		if got := invoke(t, c.tool, c.args); got != c.want {
			t.Errorf("%s: got %s, want %s", c.args, got, c.want)
		}
	}
}

func TestFuncFillsNilSlicesWithoutChangingTheValue(t *testing.T) {
	shared := &page[audit]{Items: []audit{{}}}
	if got, want := invoke(t, returning(shared), "{}"), `{"notes":[],"items":[{"notes":[]}],"counts":{},"next":null}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if shared.Notes != nil || shared.Items[0].Notes != nil || shared.Counts != nil {
		t.Errorf("the handler's value was changed: %#v", shared)
	}
}

func TestFuncPassesErrorsOn(t *testing.T) {
	want := &tools.Error{Message: "gone", Status: 410}
	tool := tools.Func("t", "", func(context.Context, struct{}) (int, error) { return 0, want })
	if _, err := tool.Handler(t.Context(), nil); !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
	cycle := &node{}
	cycle.Kids = []*node{cycle}
	if got := invoke(t, returning(cycle), "{}"); !strings.Contains(got, "no JSON form") {
		t.Errorf("got %s", got)
	}
}
