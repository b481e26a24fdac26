// Package releases holds what each release stored and offered, and tests that this one still honours it.
//
// To keep a release, and never to replace one:
//
//	go test ./e2e/releases -run Record -record NAME
package releases
