// Package macos asks Foundation and IOKit about the Mac, and keeps it awake.
package macos

import (
	"errors"
	"sync"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// System is the running Mac. It is safe for concurrent use.
type System struct {
	objc *objc.Runtime

	// Core Foundation's strings, numbers and collections are Objective-C objects too.
	copyPowerSources func() objc.ID
	powerSourceType  func(sources objc.ID) objc.ID
	serviceMatching  func(class string) objc.ID
	matchingService  func(port uint32, matching objc.ID) uint32
	createProperty   func(service uint32, key objc.ID, allocator uintptr, options uint32) objc.ID
	releaseService   func(service uint32) int32
	registerCheck    func(name string, token *int32) uint32
	cancelCheck      func(token int32) uint32
	notifiedState    func(token int32, state *uint64) uint32
}

// Open loads the system's frameworks or, if standIn is not empty, that library instead.
func Open(standIn string) (*System, error) {
	runtime, err := objc.Load(standIn, "IOKit")
	if err != nil {
		return nil, err
	}
	s := &System{objc: runtime}
	return s, errors.Join(
		runtime.Bind(&s.copyPowerSources, "IOPSCopyPowerSourcesInfo"),
		runtime.Bind(&s.powerSourceType, "IOPSGetProvidingPowerSourceType"),
		runtime.Bind(&s.serviceMatching, "IOServiceMatching"),
		runtime.Bind(&s.matchingService, "IOServiceGetMatchingService"),
		runtime.Bind(&s.createProperty, "IORegistryEntryCreateCFProperty"),
		runtime.Bind(&s.releaseService, "IOObjectRelease"),
		runtime.Bind(&s.registerCheck, "notify_register_check"),
		runtime.Bind(&s.notifiedState, "notify_get_state"),
		runtime.Bind(&s.cancelCheck, "notify_cancel"),
	)
}

func (s *System) processInfo() objc.ID {
	return s.objc.Send(s.objc.Class("NSProcessInfo"), "processInfo")
}

// ThermalState is NSProcessInfoThermalState.
type ThermalState int

// The thermal states, from cool to hot.
const (
	Nominal ThermalState = iota
	Fair
	Serious
	Critical
)

// ThermalState reads how hard the Mac is working to stay cool.
func (s *System) ThermalState() ThermalState {
	defer s.objc.Pool()()
	return max(ThermalState(s.objc.Int(s.processInfo(), "thermalState")), s.thermalPressure())
}

// thermalPressure tells "heavy", at which throttling starts, from "moderate". Foundation calls both Fair.
// The levels are nominal, moderate, heavy, trapping and sleeping.
func (s *System) thermalPressure() ThermalState {
	var token int32
	if s.registerCheck("com.apple.system.thermalpressurelevel", &token) != 0 {
		return Nominal
	}
	defer s.cancelCheck(token)
	var level uint64
	if s.notifiedState(token, &level) != 0 {
		return Nominal
	}
	return ThermalState(min(level, uint64(Critical)))
}

// LowPowerMode reports whether the owner has traded speed for energy.
func (s *System) LowPowerMode() bool {
	defer s.objc.Pool()()
	return s.objc.Bool(s.processInfo(), "isLowPowerModeEnabled")
}

// OnBattery reports whether the power comes from a battery or a UPS.
func (s *System) OnBattery() bool {
	defer s.objc.Pool()()
	sources := s.copyPowerSources()
	if sources == 0 {
		return false
	}
	defer s.objc.Release(sources)
	source := s.objc.Text(s.powerSourceType(sources))
	return source == "Battery Power" || source == "UPS Power"
}

// GPUCores is the number of cores in an Apple GPU, which Metal does not tell, or 0 if there is none.
func (s *System) GPUCores() int {
	const defaultPort, defaultAllocator, noOptions = 0, 0, 0
	defer s.objc.Pool()()
	// The look-up releases the dictionary that it is given.
	gpu := s.matchingService(defaultPort, s.serviceMatching("AGXAccelerator"))
	if gpu == 0 {
		return 0
	}
	defer s.releaseService(gpu)
	cores := s.createProperty(gpu, s.objc.String("gpu-core-count"), defaultAllocator, noOptions)
	defer s.objc.Release(cores)
	if !s.objc.Bool(cores, "isKindOfClass:", uintptr(s.objc.Class("NSNumber"))) {
		return 0
	}
	return s.objc.Int(cores, "integerValue")
}

// activityUserInitiated is NSActivityUserInitiated, which holds off idle sleep and App Nap.
const activityUserInitiated = 0x00ff_ffff

// KeepAwake stops the Mac from sleeping for want of input, until release is called
// or the process ends. The reason shows in `pmset -g assertions`.
func (s *System) KeepAwake(reason string) (release func(), err error) {
	defer s.objc.Pool()()
	activity := s.objc.Retain(s.objc.Send(s.processInfo(), "beginActivityWithOptions:reason:",
		activityUserInitiated, uintptr(s.objc.String(reason))))
	if activity == 0 {
		return nil, errors.New("macOS refused to hold off sleep")
	}
	return sync.OnceFunc(func() {
		defer s.objc.Pool()()
		s.objc.Send(s.processInfo(), "endActivity:", uintptr(activity))
		s.objc.Release(activity)
	}), nil
}
