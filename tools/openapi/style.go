package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// style is one of the specification's ways to write a value, after RFC 6570.
type style struct {
	prefix    string
	named     bool   // the parameter's name is written too
	separator string // between exploded items
	delimiter string // between items that are not exploded
}

var styles = map[string]style{
	"simple":         {separator: ",", delimiter: ","},
	"label":          {prefix: ".", separator: ".", delimiter: ","},
	"matrix":         {prefix: ";", named: true, separator: ";", delimiter: ","},
	"form":           {named: true, separator: "&", delimiter: ","},
	"spaceDelimited": {named: true, separator: "&", delimiter: "%20"},
	"pipeDelimited":  {named: true, separator: "&", delimiter: "%7C"},
	"deepObject":     {named: true, separator: "&", delimiter: ","},
}

// serialize writes a value in the parameter's style, escaped for its place.
func (p parameter) serialize(value gjson.Result) (string, error) {
	s, known := styles[p.style]
	if !known {
		return "", fmt.Errorf("the description gives it the unknown style %q", p.style)
	}
	if p.place == inCookie {
		s.separator = "; "
	}
	switch {
	case isJSON(p.mediaType):
		return s.prefix + p.labelled(s, p.escape(value.Raw)), nil
	case value.Type != gjson.JSON:
		return s.prefix + p.labelled(s, p.escape(scalarText(value))), nil
	case p.style == "deepObject":
		return strings.Join(p.deepPairs(escape(p.name), value, 0), "&"), nil
	}
	parts, err := p.parts(s, value)
	switch {
	case err != nil:
		return "", err
	case !p.explode:
		return s.prefix + p.labelled(s, strings.Join(parts, s.delimiter)), nil
	}
	return s.prefix + strings.Join(parts, s.separator), nil
}

func (p parameter) labelled(s style, text string) string {
	switch {
	case !s.named:
		return text
	case text == "" && p.style == "matrix":
		return escape(p.name)
	}
	return escape(p.name) + "=" + text
}

// parts writes the items of an array, or the entries of an object.
func (p parameter) parts(s style, value gjson.Result) ([]string, error) {
	var parts []string
	for key, item := range value.ForEach {
		switch text := p.escape(scalarText(item)); {
		case item.Type == gjson.Null:
		case item.IsArray() && value.IsObject() && p.explode && s.named: // a repeated key
			inner := p
			inner.name = key.Str
			repeated, err := inner.parts(s, item)
			if parts = append(parts, repeated...); err != nil {
				return nil, err
			}
		case item.Type == gjson.JSON:
			return nil, errors.New("style " + p.style + " cannot hold nested objects or arrays")
		case value.IsArray() && p.explode:
			parts = append(parts, p.labelled(s, text))
		case value.IsArray():
			parts = append(parts, text)
		case p.explode:
			parts = append(parts, p.escape(key.Str)+"="+text)
		default:
			parts = append(parts, p.escape(key.Str), text)
		}
	}
	return parts, nil
}

// deepPairs writes name[key][0]=value, as the servers that use deepObject read it.
func (p parameter) deepPairs(name string, value gjson.Result, depth int) []string {
	if value.Type != gjson.JSON || depth > maxSchemaDepth {
		return []string{name + "=" + p.escape(scalarText(value))}
	}
	var pairs []string
	for key, item := range value.ForEach {
		if item.Type != gjson.Null {
			pairs = append(pairs, p.deepPairs(name+"%5B"+escape(key.String())+"%5D", item, depth+1)...)
		}
	}
	return pairs
}

var wholeFloat = regexp.MustCompile(`^(-?\d+)\.0+$`)

// scalarText keeps a number's digits. Python's 5.0 is written 5, since it may have passed as an integer.
func scalarText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return wholeFloat.ReplaceAllString(value.Raw, "$1")
}

// keepReserved restores the reserved characters that cannot end a value or the query.
var keepReserved = strings.NewReplacer(
	"%3A", ":", "%2F", "/", "%3F", "?", "%40", "@", "%21", "!", "%24", "$", "%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%2C", ",")

func (p parameter) escape(text string) string {
	switch {
	case p.place == inHeader:
		return text
	case p.allowReserved:
		return keepReserved.Replace(escape(text))
	}
	return escape(text)
}

// escape percent-encodes all but the unreserved characters.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
