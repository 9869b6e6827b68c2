package postgres_test

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/snapshot/postgres"
)

// Give the store to runtime.Config.Store, with AutoSave set, in every replica.
// This URL is refused, because the @ in its password must be written %40.
func ExampleOpen() {
	store, err := postgres.Open(context.Background(), "postgres://app:p@ss@127.0.0.1/app")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer store.Close()
	// Output: postgres: the URL is ambiguous: percent-encode each @ / ? # in the user, password and parameters
}
