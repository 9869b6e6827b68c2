// Package project holds the tests of the repository as a whole: which package
// may import which, the exported API, and a new user's first steps.
package project
