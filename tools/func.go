package tools

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/sluice/sluice/internal/gotypes"
)

// Func makes a tool from a Go function. The schemas come from In and Out, by
// their json and jsonschema struct tags; a field is required unless it is
// tagged omitempty or omitzero. In must be a struct or a map; struct{} takes no
// arguments. Out may be json.RawMessage. Nil slices and maps in the result
// reach the script as [] and {}.
//
// If a type has no JSON form, [NewCatalog] reports it.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	input, inputErr := gotypes.InputSchema(reflect.TypeFor[In]())
	output, outputErr := gotypes.OutputSchema(reflect.TypeFor[Out]())
	tool := Tool{Name: name, Description: description, InputSchema: input, OutputSchema: output, err: errors.Join(inputErr, outputErr)}
	if fn == nil {
		return tool
	}
	tool.Handler = func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := gotypes.Decode(args, &in); err != nil {
			return nil, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return nil, err
		}
		return gotypes.Encode(&out)
	}
	return tool
}
