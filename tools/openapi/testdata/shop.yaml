openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: "https://{region}.shop.example/v1"
    variables: {region: {default: eu}}
x-shared: &shared
  type: integer
  minimum: 0
  exclusiveMinimum: true
paths:
  /items/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: view, in: query, schema: {enum: [overridden]}}
    get:
      operationId: getItem
      summary: Get an item
      description: See [the guide](https://shop.example/guide).
      parameters:
        - {name: view, in: query, schema: {type: string, enum: [full, 1.0, 2020-01-01]}}
        - {name: limit, in: query, schema: {<<: *shared, maximum: 0x10}}
        - {name: extra, in: query, schema: {type: object}}
        - {name: X-Key, in: header, required: true, schema: {type: string}}
        - {name: Host, in: header, schema: {type: string}}
      responses:
        200:
          description: The item
          content:
            application/json: {schema: {$ref: "#/components/schemas/Item"}}
            text/csv: {}
    head:
      responses: {200: {description: It exists}}
    put:
      operationId: putItem
      parameters:
        - {name: id, in: query, schema: {type: string}}
        - {name: id, in: header, schema: {type: string}}
        - {name: id, in: cookie, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Item"}, {properties: {note: {type: string}}}]
      responses: {204: {description: Stored}}
  /batch:
    post:
      operationId: batch
      requestBody:
        content:
          application/merge-patch+json: {schema: {type: array, items: {type: integer}}}
      responses: {204: {description: Done}}
  /login:
    post:
      operationId: login
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {user: {type: string}, scope: {type: array}, meta: {type: object}}}
            encoding: {meta: {style: deepObject, explode: true}}
      responses: {204: {description: Done}}
  /über uns/{part}:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                title: {type: string}
                meta: {type: object}
                files: {type: array, items: {type: string, format: binary}}
      responses: {204: {description: Done}}
components:
  securitySchemes:
    shop: {type: apiKey, in: header, name: X-Shop}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Item:
      type: object
      required: [name, created]
      properties:
        name: {type: string}
        id: {type: integer}
        created: {type: string, readOnly: true}
        pin: {type: string, writeOnly: true}
        state: {type: string, enum: [new, used], nullable: true}
        parent: {allOf: [{$ref: "#/components/schemas/Item"}], nullable: true}
