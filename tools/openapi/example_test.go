package openapi_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/tools/openapi"
)

func ExampleLoad() {
	const spec = `
openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, schema: {type: integer}}]
    get: {operationId: getPet}
    put: {operationId: putPet}
    delete: {operationId: deletePet}`

	list, err := openapi.Load(openapi.Config{
		Name:    "pets",
		Spec:    []byte(spec),
		BaseURL: "https://pets.example/v1",
		Headers: map[string]string{"Authorization": "Bearer your-token"},
		Methods: []string{"PUT"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, tool := range list { // pass list as runtime.Config.Tools
		fmt.Println(tool.FullName(), tool.Description)
	}
	// Output:
	// pets.getPet GET /pets/{id}
	// pets.putPet PUT /pets/{id}
}
