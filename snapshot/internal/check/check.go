// Package check holds the rules on arguments that every store applies.
package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/cell"
)

// Request refuses an ended context and the empty name.
func Request(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("snapshot: a session's name cannot be empty")
	}
	return ctx.Err()
}

// Size refuses a snapshot over the bound, with a *limits.Error.
func Size(name string, size int64) error {
	if size > cell.MaxSnapshotBytes {
		return fmt.Errorf("snapshot: %w", cell.TooLarge(fmt.Sprintf("session %.80q", name), cell.MaxSnapshotBytes))
	}
	return nil
}

// Save applies both rules.
func Save(ctx context.Context, name string, data []byte) error {
	if err := Request(ctx, name); err != nil {
		return err
	}
	return Size(name, int64(len(data)))
}
