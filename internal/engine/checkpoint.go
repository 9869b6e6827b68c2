package engine

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/dop251/goja"
)

// Checkpoint is a session's top-level names as data. docs/snapshots.md gives the format of Data.
type Checkpoint struct {
	Data []byte
	// Lost names what Data leaves out. When it is empty, Data is exact.
	Lost []string
	// Vars describes every name, lost or not.
	Vars []Var
}

// Var describes one top-level name.
type Var struct {
	Name, Type string
	Size       int
}

// changedBuiltins stands in Checkpoint.Lost for whatever the script did to objects that are not its own.
const changedBuiltins = "changes to built-ins"

// The tags of values and, from tagObject on, of objects. Checkpoints hold these numbers.
const (
	tagUndefined byte = iota
	tagNull
	tagFalse
	tagTrue
	tagInteger
	tagFloat
	tagString
	tagUTF16
	tagBigInt
	tagReference
	tagObject
	tagArray
	tagSparseArray
	tagMap
	tagSet
	tagDate
	tagRegExp
	tagError
	tagPromise
	tagArrayBuffer
	tagTypedArray
	tagFunction
	tagRow
	tagBuiltin
	tagTool
	tagSymbol
)

// The kinds of binding.
const (
	bindProperty byte = iota
	bindConstant
	bindLast
	bindLostLast
)

// Checkpoint writes the top-level names in at most limit bytes. It runs none of the script's code.
func (in *Interpreter) Checkpoint(limit int) (checkpoint Checkpoint, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the checkpoint failed: %v", cause)
		}
	}()
	w := newGraphWriter(in, limit)
	if w.builtins.changed || in.global.Prototype() != in.builtins || !baseOf(in.global).isExtensible() {
		checkpoint.Lost = append(checkpoint.Lost, changedBuiltins)
	}
	for _, p := range w.all(in.global, nil) {
		kind, name := bindProperty, p.key.String()
		if c, ok := in.constants[name]; ok && c.getter == p.getter {
			kind, p = bindConstant, property{key: p.key, value: c.value}
		}
		size, kept := w.binding(kind, p)
		if !kept {
			checkpoint.Lost = append(checkpoint.Lost, name)
		}
		checkpoint.Vars = append(checkpoint.Vars, Var{Name: name, Type: w.typeName(p.value), Size: size})
	}
	if in.last != nil {
		// Dropping it here too keeps this realm the same as one restored from the checkpoint.
		if _, kept := w.binding(bindLast, property{key: goja.Undefined(), value: in.last}); !kept && len(checkpoint.Lost) == 0 {
			in.last, in.lastLost = nil, true
		} else if !kept {
			w.binding(bindLostLast, property{key: goja.Undefined(), value: goja.Undefined()})
		}
	}
	if in.lastLost {
		w.binding(bindLostLast, property{key: goja.Undefined(), value: goja.Undefined()})
	}
	checkpoint.Data = w.finish()
	return checkpoint, nil
}

// stream is a part of a checkpoint being written.
type stream []byte

func (s *stream) byte(b byte)     { *s = append(*s, b) }
func (s *stream) count(n int)     { *s = binary.AppendUvarint(*s, uint64(n)) }
func (s *stream) float(f float64) { *s = binary.LittleEndian.AppendUint64(*s, math.Float64bits(f)) }

func (s *stream) flag(set bool) {
	if s.byte(0); set {
		(*s)[len(*s)-1] = 1
	}
}

func (s *stream) text(text string) {
	s.count(len(text))
	*s = append(*s, text...)
}

// primitive writes any value but an object or a symbol.
func (s *stream) primitive(value goja.Value) {
	switch {
	case goja.IsString(value):
		s.string(value)
	case goja.IsNumber(value):
		if f := value.ToFloat(); f == math.Trunc(f) && math.Abs(f) < 1<<53 && (f != 0 || !math.Signbit(f)) {
			*s = binary.AppendVarint(append(*s, tagInteger), int64(f))
		} else {
			s.byte(tagFloat)
			s.float(f)
		}
	case goja.IsBigInt(value):
		s.byte(tagBigInt)
		s.text(value.Export().(*big.Int).Text(16))
	case goja.IsUndefined(value):
		s.byte(tagUndefined)
	case goja.IsNull(value):
		s.byte(tagNull)
	case value.ToBoolean():
		s.byte(tagTrue)
	default:
		s.byte(tagFalse)
	}
}

func (s *stream) string(value goja.Value) {
	if text, whole := goString(value); whole {
		s.byte(tagString)
		s.text(text)
		return
	}
	units := codeUnits(value)
	s.byte(tagUTF16)
	s.count(2 * len(units))
	for _, unit := range units {
		*s = binary.LittleEndian.AppendUint16(*s, unit)
	}
}
