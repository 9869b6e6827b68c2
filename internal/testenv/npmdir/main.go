// Command npmdir installs the npm packages that the tests and linters use, and
// prints the path of their node_modules.
package main

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/internal/testenv"
)

func main() {
	modules, err := testenv.NodeModules()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(modules)
}
