package textfile

import "testing"

func TestNormalize(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":             "a\né",
		"mark and CRLF":     "\uFEFFa\r\né",
		"CR":                "a\ré",
		"UTF-16LE":          "\xff\xfea\x00\r\x00\n\x00\xe9\x00",
		"UTF-16BE":          "\xfe\xff\x00a\x00\n\x00\xe9",
		"UTF-16LE, no mark": "a\x00\n\x00\xe9\x00",
		"UTF-16BE, no mark": "\x00a\x00\n\x00\xe9",
	} {
		if got := string(Normalize([]byte(saved))); got != "a\né" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestInvalid(t *testing.T) {
	for text, want := range map[string]int{"": -1, "é\uFFFD": -1, "caf\xe9!": 3} {
		if got := Invalid([]byte(text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
