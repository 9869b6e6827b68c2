package globals

import "github.com/dop251/goja"

func (s *Set) patchBuiltins() {}

func (s *Set) natives() *goja.Object { return s.object(nil) }
