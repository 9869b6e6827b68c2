// Package seccomp builds the two system call filters: an allowlist for the
// JavaScript worker, and a deny list for programs in the OS sandbox.
package seccomp
