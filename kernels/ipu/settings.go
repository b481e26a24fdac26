package ipu

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The names of this back end's options in protocol.Config.
const (
	// OptionSDK is the Poplar SDK's directory, for a process in which none is enabled.
	OptionSDK = "ipu.sdk"
	// OptionCompiler is the C++ compiler for the runner.
	OptionCompiler = "ipu.cxx"
	// OptionModel runs kernels on IPUModel, to check them without a card.
	OptionModel = "ipu.model"
	// OptionDevice is the ID of the one IPU to use.
	OptionDevice = "ipu.device"
	// OptionWait is how long to wait while other processes hold every IPU.
	OptionWait = "ipu.wait"
)

const defaultWait = 2 * time.Minute

type settings struct {
	sdkDir, compiler, deviceID string
	model                      bool
	wait                       time.Duration
}

func parseSettings(options map[string]string) (settings, error) {
	s := settings{wait: defaultWait}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !strings.HasPrefix(name, "ipu.") {
			continue
		}
		if err := s.set(name, options[name]); err != nil {
			return s, fmt.Errorf("option %s=%q: %w", name, options[name], err)
		}
	}
	return s, nil
}

func (s *settings) set(name, value string) (err error) {
	switch name {
	case OptionSDK:
		s.sdkDir = value
	case OptionCompiler:
		s.compiler = value
	case OptionModel:
		if s.model, err = strconv.ParseBool(value); err != nil {
			return errors.New("must be true or false")
		}
	case OptionDevice:
		if s.deviceID = value; !isDeviceID(value) {
			return errors.New("must be an ID that gc-inventory lists")
		}
	case OptionWait:
		if s.wait, err = time.ParseDuration(value); err != nil || s.wait < 0 {
			return errors.New("must be a duration, such as 90s")
		}
	default:
		known := []string{OptionSDK, OptionCompiler, OptionModel, OptionDevice, OptionWait}
		return fmt.Errorf("unknown (known: %s)", strings.Join(known, ", "))
	}
	return nil
}

func isDeviceID(text string) bool {
	_, err := strconv.ParseUint(text, 10, 32)
	return err == nil
}
