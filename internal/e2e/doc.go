// Package e2e tests the built sluice command from outside, as a person or a
// shell uses it. Most scenarios are the testscript files in testdata; the
// commands that they add are described in script_test.go.
package e2e
