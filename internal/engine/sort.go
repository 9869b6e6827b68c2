package engine

import (
	"slices"

	"github.com/dop251/goja"
)

// replaceSort installs a merge sort for the usual case, a comparator on a
// plain array. goja's sort.Stable calls the comparator far more often.
func (in *Interpreter) replaceSort() {
	prototype := in.builtin("Array.prototype")
	for _, name := range []string{"sort", "toSorted"} {
		original := prototype.Get(name)
		in.replace(prototype, name, 1, func(call goja.FunctionCall) goja.Value {
			array, isObject := call.This.(*goja.Object)
			compare := callable(call.Argument(0))
			if !isObject || compare == nil {
				return callable(original)(call)
			}
			elements, plain := plainElements(array)
			if !plain || slices.ContainsFunc(elements, goja.IsUndefined) {
				return callable(original)(call)
			}
			sorted := slices.Clone(elements)
			if list, ok := in.sortKeys(call.Argument(0).(*goja.Object), sorted); ok {
				mergeSort(list, func(a, b keyed) bool { return a.key-b.key < 0 })
				for i := range list {
					sorted[i] = list[i].value
				}
			} else {
				var pair [2]goja.Value
				mergeSort(sorted, func(a, b goja.Value) bool {
					pair = [2]goja.Value{a, b}
					return compare(goja.FunctionCall{This: goja.Undefined(), Arguments: pair[:]}).ToFloat() < 0
				})
			}
			if name == "sort" {
				in.writeBack(array, sorted)
				return array
			}
			return in.newArray(sorted)
		})
	}
}

func (in *Interpreter) newArray(values []goja.Value) *goja.Object {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return in.vm.NewArray(items...)
}

func (in *Interpreter) writeBack(array *goja.Object, sorted []goja.Value) {
	// The comparator may have frozen or shortened the array.
	if elements, plain := plainElements(array); plain && len(elements) == len(sorted) {
		copy(elements, sorted)
		return
	}
	for i, value := range sorted {
		must(array.Set(in.vm.ToValue(i).String(), value))
	}
}

// shortRun is the most elements that are sorted by insertion.
const shortRun = 32

// mergeSort is stable. before reports whether a, which came later, must go before b.
// Asking in this order is what V8 does, which matters to comparators that never return 0.
func mergeSort[T any](values []T, before func(a, b T) bool) {
	(&sorter[T]{before, make([]T, len(values)/2)}).sort(values)
}

type sorter[T any] struct {
	before func(a, b T) bool
	spare  []T
}

func (s *sorter[T]) sort(values []T) {
	if len(values) <= shortRun {
		s.insert(values)
		return
	}
	middle := len(values) / 2
	s.sort(values[:middle])
	if s.sort(values[middle:]); !s.before(values[middle], values[middle-1]) {
		return
	}
	left, right, out := s.spare[:copy(s.spare, values[:middle])], values[middle:], 0
	for ; len(left) > 0 && len(right) > 0; out++ {
		if s.before(right[0], left[0]) {
			values[out], right = right[0], right[1:]
		} else {
			values[out], left = left[0], left[1:]
		}
	}
	copy(values[out:], left)
}

// insert is a binary insertion sort.
func (s *sorter[T]) insert(values []T) {
	for i := 1; i < len(values); i++ {
		value, low, high := values[i], 0, i
		for low < high {
			if middle := (low + high) / 2; s.before(value, values[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(values[low+1:i+1], values[low:i])
		values[low] = value
	}
}
