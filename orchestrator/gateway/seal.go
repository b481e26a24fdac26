package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
)

// seal binds a task token to a machine. Temporal's tokens are unsigned and could
// be made up; a signature also works across orchestrators without shared state.
func seal(key []byte, machineID string, taskToken []byte) []byte {
	return slices.Concat(signature(key, machineID, taskToken), taskToken)
}

func unseal(key []byte, machineID string, sealed []byte) (taskToken []byte, ok bool) {
	if len(sealed) < sha256.Size {
		return nil, false
	}
	taskToken = sealed[sha256.Size:]
	return taskToken, hmac.Equal(sealed[:sha256.Size], signature(key, machineID, taskToken))
}

func signature(key []byte, machineID string, taskToken []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(machineID + "\x00"))
	mac.Write(taskToken)
	return mac.Sum(nil)
}
