package gotypes

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/sluice/sluice/internal/jsontext"
)

// Encode returns the JSON of what pointer points to, with nil slices and maps
// as empty ones. It does not change the value, which a handler may share.
func Encode(pointer any) (json.RawMessage, error) {
	if raw, ok := pointer.(*json.RawMessage); ok {
		return *raw, nil
	}
	text, err := marshal(pointer) // also proves that the value has no cycle
	if err != nil || !bytes.Contains(text, []byte("null")) {
		return text, err
	}
	if value, changed := filled(reflect.ValueOf(pointer)); changed {
		return marshal(value.Interface())
	}
	return text, nil
}

func marshal(value any) (json.RawMessage, error) {
	text, err := jsontext.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("the result has no JSON form: %w", err)
	}
	return text, nil
}

// filled returns a copy of v without nil slices and maps, sharing what needs no change.
func filled(v reflect.Value) (reflect.Value, bool) {
	var fill func(reflect.Value) (reflect.Value, bool)
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		fill = filledPointer
	case reflect.Slice, reflect.Array:
		fill = filledList
	case reflect.Map:
		fill = filledMap
	case reflect.Struct:
		fill = filledStruct
	default:
		return v, false
	}
	if implements[json.Marshaler](v.Type()) || implements[encoding.TextMarshaler](v.Type()) {
		return v, false
	}
	return fill(v)
}

func filledPointer(v reflect.Value) (reflect.Value, bool) {
	target, changed := filled(v.Elem())
	if !changed {
		return v, false
	}
	if v.Kind() == reflect.Interface {
		return target, true
	}
	return copyOf(target).Addr(), true
}

func filledList(v reflect.Value) (reflect.Value, bool) {
	if v.Kind() == reflect.Slice && v.IsNil() {
		return reflect.MakeSlice(v.Type(), 0, 0), true
	}
	result, copied := v, false
	for i := range v.Len() {
		item, changed := filled(v.Index(i))
		if !changed {
			continue
		}
		if !copied {
			if result, copied = copyOf(v), true; v.Kind() == reflect.Slice {
				result = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
			}
		}
		result.Index(i).Set(item)
	}
	return result, copied
}

func filledMap(v reflect.Value) (reflect.Value, bool) {
	result, differs := reflect.MakeMapWithSize(v.Type(), v.Len()), v.IsNil()
	for key, value := range v.Seq2() {
		item, changed := filled(value)
		result.SetMapIndex(key, item)
		differs = differs || changed
	}
	return result, differs
}

func filledStruct(v reflect.Value) (reflect.Value, bool) {
	result := copyOf(v)
	return result, fillFields(result)
}

func fillFields(v reflect.Value) (differs bool) {
	for field, value := range v.Fields() {
		tag := field.Tag.Get("json")
		switch {
		case tag == "-", strings.Contains(tag, ",omitzero") && value.IsZero():
		case value.CanSet():
			if item, changed := filled(value); changed {
				value.Set(item)
				differs = true
			}
		case field.Anonymous && value.Kind() == reflect.Struct:
			differs = fillFields(value) || differs
		}
	}
	return differs
}

func copyOf(v reflect.Value) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	return result
}
