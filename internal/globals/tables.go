package globals

import (
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a worker has no files

	"github.com/dop251/goja"
)

//go:generate node gen/main.js

//go:embed tables/*.json
var tableFiles embed.FS

// A table holds one locale's data, or under the name "common" what all share.
// gen/main.js describes the format.
type table map[string]json.RawMessage

// cache holds what is loaded once for the process and never changes.
type cache[T any] struct {
	mu     sync.Mutex
	loaded map[string]T
}

func (c *cache[T]) get(name string, load func(string) (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.loaded[name]; ok {
		return value, nil
	}
	value, err := load(name)
	if err != nil {
		return value, err
	}
	if c.loaded == nil {
		c.loaded = map[string]T{}
	}
	c.loaded[name] = value
	return value, nil
}

var (
	tables cache[table]
	zones  cache[*time.Location]
)

func loadTable(name string) (table, error) {
	data, err := tableFiles.ReadFile("tables/" + name + ".json")
	if err != nil {
		return nil, err
	}
	var t table
	return t, json.Unmarshal(data, &t)
}

// lookup returns the JSON under a key of a table or of its parents, or null.
func lookup(name, key string) json.RawMessage {
	t, err := tables.get(name, loadTable)
	check(err)
	if value, ok := t[key]; ok {
		return value
	}
	if parent, ok := t["parent"]; ok {
		return lookup(strings.Trim(string(parent), `"`), key)
	}
	return json.RawMessage("null")
}

// supportedLocales lists the tables' names. A bare language means its first.
func supportedLocales() []string {
	return strings.Split(strings.Trim(string(lookup("common", "locales")), `["]`), `","`)
}

const defaultLocale = "en-US"

// findLocale returns a tag's usual spelling and its table, or two empty strings.
func findLocale(tag string) (spelling, table string) {
	if tag == "default" { // a common way to write undefined
		return defaultLocale, defaultLocale
	}
	for _, name := range supportedLocales() {
		if strings.EqualFold(tag, name) {
			return name, name
		}
		if strings.EqualFold(tag, name[:2]) {
			return name[:2], name
		}
	}
	return "", ""
}

// requestedTag returns the first choice in a locales argument. Later choices do
// not count: Node would have honoured the first.
func requestedTag(locales goja.Value) string {
	if list, ok := locales.(*goja.Object); ok {
		locales = list.Get("0")
	}
	if absent(locales) {
		return defaultLocale
	}
	return locales.String()
}

// locale is findLocale for a tag that must be supported.
func (s *Set) locale(tag string) (spelling, table string) {
	spelling, table = findLocale(tag)
	if table == "" {
		s.throw("RangeError", fmt.Sprintf("locale %q is not supported; these are: %s", tag, strings.Join(supportedLocales(), " ")))
	}
	return spelling, table
}

// zoneOffset returns a zone's seconds east of UTC at a moment. The empty name is
// the zone that Date uses; any other comes from the common table.
func (s *Set) zoneOffset(name string, unixMilli int64) int {
	zone := time.Local
	if name != "" {
		var err error
		if zone, err = zones.get(name, time.LoadLocation); err != nil {
			s.throw("RangeError", "time zone "+name+" is not supported")
		}
	}
	_, offset := time.UnixMilli(unixMilli).In(zone).Zone()
	return offset
}

func absent(value goja.Value) bool { return value == nil || goja.IsUndefined(value) }
