//go:build race

package worker

// raceFactor allows for the race detector's larger frames and its shadow memory, which the kernel's cap counts.
const raceFactor = 4
