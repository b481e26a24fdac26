// Package chaos is the fault test: it kills, freezes and cuts off the parts of a real farm during runs, and audits what is left.
// Without flags it deals each kind of fault once. For more:
//
//	go test ./e2e/chaos -run TestFaults -v -timeout 2h -rounds 200 -farms 5 -seed 2
package chaos
