package globals

import (
	"math"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// console is the script's console. Every level prints to the one output.
type console struct {
	set    *Set
	object *goja.Object
	indent string
	counts map[string]int
	timers map[string]float64 // start times; NaN without a clock
}

func newConsole(s *Set) *console {
	c := &console{set: s, counts: map[string]int{}, timers: map[string]float64{}}
	ignore := func([]goja.Value) {}
	methods := map[string]nativeFunc{}
	for name, method := range map[string]func([]goja.Value){
		"log": c.log, "info": c.log, "debug": c.log, "warn": c.log, "error": c.log, "dirxml": c.log,
		"dir": c.dir, "table": c.table, "trace": c.trace, "assert": c.assert,
		"group": c.group, "groupCollapsed": c.group, "groupEnd": c.groupEnd,
		"count": c.count, "countReset": c.countReset,
		"time": c.time, "timeLog": c.timeLog, "timeEnd": c.timeEnd,
		"clear": ignore, "profile": ignore, "profileEnd": ignore, "timeStamp": ignore,
	} {
		methods[name] = func(call goja.FunctionCall) goja.Value {
			method(call.Arguments)
			return goja.Undefined()
		}
	}
	c.object = s.object(methods)
	return c
}

func (c *console) reset() {
	c.indent = ""
	clear(c.counts)
	clear(c.timers)
}

func (c *console) print(text string) {
	if c.indent != "" {
		text = c.indent + strings.ReplaceAll(text, "\n", "\n"+c.indent)
	}
	c.set.host.Print(text + "\n")
}

// printAfter prints a heading, and the arguments after a separator if there are any.
func (c *console) printAfter(heading, separator string, args []goja.Value) {
	if len(args) > 0 {
		heading += separator + c.set.format(args)
	}
	c.print(heading)
}

func (c *console) log(args []goja.Value) { c.print(c.set.format(args)) }

func (c *console) trace(args []goja.Value) { c.printAfter("Trace", ": ", args) }

func (c *console) dir(args []goja.Value) {
	c.print(c.set.call("inspect.js", "inspect", args...).String())
}

func (c *console) table(args []goja.Value) {
	if len(args) == 0 {
		c.print("undefined")
	} else if _, ok := args[0].(*goja.Object); ok {
		c.print(c.set.call("table.js", "table", args...).String())
	} else {
		c.log(args[:1])
	}
}

func (c *console) assert(args []goja.Value) {
	if len(args) == 0 || !args[0].ToBoolean() {
		c.printAfter("Assertion failed", ": ", rest(args))
	}
}

func (c *console) group(args []goja.Value) {
	if len(args) > 0 {
		c.log(args)
	}
	c.indent += "  "
}

func (c *console) groupEnd([]goja.Value) { c.indent = strings.TrimSuffix(c.indent, "  ") }

func (c *console) count(args []goja.Value) {
	name := label(args)
	c.counts[name]++
	c.print(name + ": " + strconv.Itoa(c.counts[name]))
}

func (c *console) countReset(args []goja.Value) { delete(c.counts, label(args)) }

func (c *console) time(args []goja.Value) { c.timers[label(args)] = c.elapsed() }

func (c *console) timeLog(args []goja.Value) {
	name := label(args)
	start, ok := c.timers[name]
	reading := "no such timer"
	if ok && math.IsNaN(start) {
		reading = "no clock"
	} else if ok {
		reading = c.set.vm.ToValue(math.Round((c.elapsed()-start)*1000)/1000).String() + "ms"
	}
	c.printAfter(name+": "+reading, " ", rest(args))
}

func (c *console) timeEnd(args []goja.Value) {
	c.timeLog(args[:min(len(args), 1)])
	delete(c.timers, label(args))
}

// elapsed is NaN without a clock: a diagnostic is not worth failing the cell for.
func (c *console) elapsed() float64 {
	ms := math.NaN()
	_ = c.set.vm.Try(func() { ms = c.set.host.Elapsed() })
	return ms
}

func label(args []goja.Value) string {
	if len(args) == 0 || goja.IsUndefined(args[0]) {
		return "default"
	}
	return args[0].String()
}

func rest(args []goja.Value) []goja.Value { return args[min(len(args), 1):] }
