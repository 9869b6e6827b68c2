// Package conformance checks that scripts of the kind that models write give the
// same values in Sluice as in Node.js 22. It holds only tests.
//
// To add a snippet, put it in a file of testdata/snippets, and run go generate
// with Node.js 22 first on PATH. A snippet that differs belongs in
// testdata/differences.json, and its difference in docs/javascript.md.
package conformance

//go:generate node testdata/record.js
