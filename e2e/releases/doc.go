// Package releases tests the two promises to users against fixtures of each release: what they stored with it opens
// whole, and what its manual documents keeps working. That is its flags, routes, views and JSON, and its runner,
// which a suite may build. What passes between the orchestrator and its workers is no part of it.
//
// To keep a release, and never to replace one:
//
//	go test ./e2e/releases -run Record -record NAME
package releases
