package limits_test

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/limits"
)

func ExampleLimits_Or() {
	l := limits.Limits{Timeout: 5 * time.Second, MaxToolCalls: limits.Unlimited}.Or(limits.Default())
	fmt.Println(l.Timeout, l.ComputeTimeout, l.MaxMemory>>20, l.MaxToolCalls, l.MaxConcurrency, l.MaxResultBytes)
	// Output: 5s 10s 256 -1 32 8192
}

func ExampleLimits_Validate() {
	fmt.Println(limits.Limits{Timeout: -time.Second}.Validate())
	// Output: limits: Timeout is negative; use 0 for the default or limits.Unlimited for no limit
}
