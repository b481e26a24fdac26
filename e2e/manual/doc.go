// Package manual holds only the tests of the Markdown files: that their links lead somewhere, and that the index lists
// every page. They start no server.
package manual
