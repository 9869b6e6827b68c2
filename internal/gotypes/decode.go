package gotypes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

const maxExactFloat = 1 << 53

// stringOrWholeFloat matches strings too, so that digits inside them are passed over.
var stringOrWholeFloat = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\.0+[\s,\]}]`)

// Decode reads arguments into what pointer points to. An integer field takes
// 5.0, as JSON Schema says. In a field of type any, a number is a float64,
// unless it is an integer which that would round: then it stays a json.Number.
func Decode(args []byte, pointer any) error {
	if len(args) == 0 {
		args = []byte("{}")
	}
	err := decode(args, pointer)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		err = decode(stringOrWholeFloat.ReplaceAllFunc(args, dropFraction), pointer)
	}
	if errors.As(err, &mismatch) {
		return fmt.Errorf("bad arguments: %s: want %s, got %s", mismatch.Field, mismatch.Type.Kind(), mismatch.Value)
	}
	if err != nil {
		return fmt.Errorf("bad arguments: %w", err)
	}
	return nil
}

func dropFraction(match []byte) []byte {
	if match[0] == '"' {
		return match
	}
	return match[len(match)-1:]
}

func decode(args []byte, pointer any) error {
	if !hasLongDigitRun(args) {
		return json.Unmarshal(args, pointer)
	}
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	if err := decoder.Decode(pointer); err != nil {
		return err
	}
	restoreFloats(reflect.ValueOf(pointer))
	return nil
}

func hasLongDigitRun(text []byte) bool {
	run := 0
	for _, c := range text {
		if run++; c < '0' || c > '9' {
			run = 0
		}
		if run == len("9007199254740992") {
			return true
		}
	}
	return false
}

// restoreFloats undoes UseNumber wherever a float64 loses nothing.
func restoreFloats(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.Kind() == reflect.Interface && v.CanSet() {
			if number, ok := v.Interface().(json.Number); ok && fitsFloat(number) {
				float, _ := number.Float64()
				v.Set(reflect.ValueOf(float))
			}
		}
		restoreFloats(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			restoreFloats(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			item := copyOf(value)
			restoreFloats(item)
			v.SetMapIndex(key, item)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || (field.Anonymous && value.Kind() == reflect.Struct) {
				restoreFloats(value)
			}
		}
	default:
	}
}

func fitsFloat(number json.Number) bool {
	if strings.ContainsAny(string(number), ".eE") {
		_, err := number.Float64()
		return err == nil
	}
	integer, err := number.Int64()
	return err == nil && -maxExactFloat <= integer && integer <= maxExactFloat
}
