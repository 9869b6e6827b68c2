package snapshot_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/sluice/sluice/snapshot"
)

// Of two writers that start from one version, the second is told.
func Example() {
	ctx, store := context.Background(), snapshot.NewMemory()
	first, err := store.Save(ctx, "thread-42", []byte("turn 1"), "")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		_, err = store.Save(ctx, "thread-42", []byte("turn 2"), first)
		fmt.Println("conflict:", errors.Is(err, snapshot.ErrConflict))
	}
	// Output:
	// conflict: false
	// conflict: true
}
