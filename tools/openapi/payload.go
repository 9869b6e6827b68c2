package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/tidwall/gjson"
)

// encodeBody returns the request's body and its Content-Type; neither when there is no body.
func (op *operation) encodeBody(d *draft) ([]byte, string, error) {
	if op.mediaType == "" || (d.fields == nil && !d.body.Exists() && !op.bodyRequired) {
		return nil, "", nil
	}
	switch bare := essence(op.mediaType); {
	case isJSON(bare):
		var fields object
		for _, f := range d.fields {
			fields.set(f.name, f.value.Raw)
		}
		return []byte(cmp.Or(d.body.Raw, fields.String())), op.mediaType, nil
	case bare == formType:
		form, err := encodeForm(d.formFields())
		return form, op.mediaType, err
	case bare == multipartType:
		return encodeMultipart(d.formFields())
	}
	data, mediaType, err := fileContent(d.body)
	if err != nil {
		return nil, "", fmt.Errorf("body: %w", err)
	}
	return data, cmp.Or(mediaType, op.mediaType), nil
}

// formFields returns the fields of a form, which has no way to say null.
func (d *draft) formFields() []bodyField {
	var fields []bodyField
	for _, f := range d.fields {
		if f.value.Type != gjson.Null {
			fields = append(fields, f)
		}
	}
	for key, value := range d.body.ForEach {
		if value.Type != gjson.Null {
			p := styled(key.Str, inBody, "", nil, false)
			p.argument, p.file = key.Str, value.Get("base64").Exists() || value.Get("0.base64").Exists()
			fields = append(fields, bodyField{p, value})
		}
	}
	return fields
}

func encodeForm(fields []bodyField) ([]byte, error) {
	var pairs []string
	for _, f := range fields {
		text, err := f.serialize(f.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.argument, err)
		}
		if text != "" {
			pairs = append(pairs, text)
		}
	}
	return []byte(strings.Join(pairs, "&")), nil
}

func encodeMultipart(fields []bodyField) ([]byte, string, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, f := range fields {
		values := f.value.Array() // one part for each item; a lone value is its own list
		if isJSON(f.mediaType) && !f.file {
			values = []gjson.Result{f.value}
		}
		for _, value := range values {
			if err := writePart(form, f.parameter, value); err != nil {
				return nil, "", fmt.Errorf("%s: %w", f.argument, err)
			}
		}
	}
	err := form.Close()
	return body.Bytes(), form.FormDataContentType(), err
}

func writePart(form *multipart.Writer, p parameter, value gjson.Result) error {
	filename := cmp.Or(value.Get("filename").Str, p.name)
	if !isHeaderValue(p.name) || (p.file && !isHeaderValue(filename)) {
		return errors.New("a name cannot hold line breaks or control characters")
	}
	disposition := `form-data; name="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(p.name) + `"`
	data, mediaType := []byte(scalarText(value)), concrete(p.mediaType, p.file)
	switch {
	case p.file:
		content, given, err := fileContent(value)
		if err != nil {
			return err
		}
		data, mediaType = content, cmp.Or(given, mediaType, binaryType)
		disposition = multipart.FileContentDisposition(p.name, filename)
	case value.Type == gjson.JSON || isJSON(mediaType):
		data, mediaType = []byte(value.Raw), cmp.Or(mediaType, jsonType)
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if mediaType != "" {
		header.Set("Content-Type", mediaType)
	}
	part, err := form.CreatePart(header)
	if err == nil {
		_, err = part.Write(data)
	}
	return err
}

// fileContent reads a file argument: text, or {base64, type}.
func fileContent(value gjson.Result) (data []byte, mediaType string, err error) {
	if !value.IsObject() {
		return []byte(scalarText(value)), "", nil
	}
	if data, err = base64.StdEncoding.DecodeString(value.Get("base64").Str); err != nil {
		return nil, "", err
	}
	if mediaType = value.Get("type").Str; mediaType != "" {
		if _, _, err := mime.ParseMediaType(mediaType); err != nil || !isHeaderValue(mediaType) {
			return nil, "", errors.New("type is not a media type")
		}
	}
	return data, mediaType, nil
}
