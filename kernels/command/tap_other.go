//go:build !linux

package command

func connectInOrder([]*tap) bool { return false }
