package sandbox_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/runtime"
	"github.com/sluice/sluice/sandbox"
	"github.com/sluice/sluice/tools"
)

// A Python cell reads an attachment. This needs Linux with bubblewrap.
func Example() {
	rt, err := runtime.New(runtime.Config{Sandbox: &sandbox.Config{}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := rt.Run(context.Background(), runtime.Request{
		Lang:        "python",
		Code:        `sum(int(line) for line in open("attachments/numbers.txt"))`,
		Attachments: []tools.Artifact{{Name: "numbers.txt", Data: []byte("40\n2\n")}},
	})
	_ = rt.Close()
	if err != nil {
		log.Fatal(err) // it names what is missing, and the fix
	}
	fmt.Println(res.Text()) // 42
}

// Settings are checked when the runtime is made, on every system.
func ExampleConfig() {
	for _, host := range []string{"*.example.com:443", "https://example.com/"} {
		rt, err := runtime.New(runtime.Config{Sandbox: &sandbox.Config{Hosts: []string{host}}})
		if fmt.Println(host, "accepted:", err == nil); err == nil {
			_ = rt.Close()
		}
	}
	// Output:
	// *.example.com:443 accepted: true
	// https://example.com/ accepted: false
}
