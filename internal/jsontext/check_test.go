package jsontext

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

const sample = ` {"a": [1, -0.5e+10, 2E3, true, false, null, {}, [ ], {"b": {"c": []}}], "a long key with \"\u00e9\\ in it": "東京 and more text\n"} `

func agree(t *testing.T, text []byte) {
	t.Helper()
	// encoding/json has the same bound on depth.
	if got, want := Check(text, 10000) == nil, json.Valid(text); got != want {
		t.Fatalf("%q: valid is %t, and %t by encoding/json", text, got, want)
	}
}

func TestCheckAgreesWithEncodingJSON(t *testing.T) {
	for end := range len(sample) + 1 {
		agree(t, []byte(sample[:end]))
		agree(t, []byte(sample[end:]))
	}
	for i := range len(sample) {
		agree(t, []byte(sample[:i]+sample[i+1:]))
		for c := range 256 {
			agree(t, append(append([]byte(sample[:i]), byte(c)), sample[i+1:]...))
		}
	}
	pieces := strings.Split(`[ ] { } , : "a" "a": 0 1 - . e " \ null`+" \t", " ")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		var text []byte
		for range random.IntN(7) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		agree(t, text)
	}
}

func TestCheckBoundsDepth(t *testing.T) {
	if err := Check([]byte(`[{"[[[": []}, [[]]]`), 3); err != nil {
		t.Error(err)
	}
	for _, text := range []string{`[{"a": [[]]}]`, strings.Repeat("[", 1<<20)} {
		if err := Check([]byte(text), 3); err == nil || errors.Is(err, ErrInvalid) {
			t.Errorf("%.20s: %v", text, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(agree)
}
