// Package farm holds benchmarks of the farm's own costs. Run them on an idle machine:
//
//	go test ./benchmarks/farm -bench . -benchtime 1x
package farm
