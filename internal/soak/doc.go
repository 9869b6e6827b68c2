// Package soak tests several replicas of the gateway on one PostgreSQL, on
// loopback, while their parts are killed. `make soak` runs its long form.
package soak
