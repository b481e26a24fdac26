// Package scale measures what one orchestrator holds, with simulated machines. Run it on an idle machine:
//
//	go test ./benchmarks/scale -run '^$' -bench . -benchtime 1x -timeout 1h
package scale
