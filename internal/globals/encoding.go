package globals

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// encode turns a string into bytes as Buffer.from does: what is not hex ends the
// input, and what is not base64 is skipped.
func encode(value goja.Value, encoding string) []byte {
	switch encoding {
	case "utf8":
		return []byte(value.String())
	case "hex":
		data, _ := hex.DecodeString(value.String())
		return data
	case "base64", "base64url":
		text, _, _ := strings.Cut(value.String(), "=")
		text = strings.Map(base64Digit, text)
		if len(text)%4 == 1 {
			text = text[:len(text)-1]
		}
		data, _ := base64.RawStdEncoding.DecodeString(text)
		return data
	}
	units, ok := value.ToString().(goja.String)
	if !ok {
		return nil
	}
	data := make([]byte, 0, units.Length())
	for i := range units.Length() {
		if encoding == "utf16le" {
			data = binary.LittleEndian.AppendUint16(data, units.CharAt(i))
		} else {
			data = append(data, byte(units.CharAt(i)))
		}
	}
	return data
}

func base64Digit(r rune) rune {
	switch {
	case r == '-':
		return '+'
	case r == '_':
		return '/'
	case r == '+', '/' <= r && r <= '9', 'A' <= r && r <= 'Z', 'a' <= r && r <= 'z':
		return r
	}
	return -1
}

// decode turns bytes into a string as Buffer's toString does.
func decode(vm *goja.Runtime, data []byte, encoding string) goja.Value {
	switch encoding {
	case "utf8":
		if !utf8.Valid(data) {
			data, _ = unicode.UTF8.NewDecoder().Bytes(data) // replaces as the web does, and cannot fail
		}
		return vm.ToValue(string(data))
	case "hex":
		return vm.ToValue(hex.EncodeToString(data))
	case "base64":
		return vm.ToValue(base64.StdEncoding.EncodeToString(data))
	case "base64url":
		return vm.ToValue(base64.RawURLEncoding.EncodeToString(data))
	case "utf16le":
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		return goja.StringFromUTF16(units)
	}
	units := make([]uint16, len(data))
	for i, b := range data {
		units[i] = singleByte(b, encoding)
	}
	return goja.StringFromUTF16(units)
}

func singleByte(b byte, encoding string) uint16 {
	if encoding == "ascii" {
		return uint16(b & 0x7f)
	}
	if encoding == "windows-1252" {
		if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
			return uint16(r)
		}
	}
	return uint16(b)
}
