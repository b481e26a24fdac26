// Package e2e tests the built program from outside, with real Postgres, Temporal, workers and runners.
package e2e
