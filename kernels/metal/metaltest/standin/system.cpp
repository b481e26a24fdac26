// Foundation's classes, and the parts of IOKit that describe the machine.
#include <array>
#include <cstdint>
#include <cstring>

#include "foundation.h"

namespace {

struct StringClass : Class {
  StringClass() : Class("NSString") {}
  Object *with_utf8(const char *text) { return autorelease(new String(text)); }
  const Methods &methods() const override {
    static const Methods table = {{"stringWithUTF8String:", method<&StringClass::with_utf8>}};
    return table;
  }
} string_class;

Class number_class("NSNumber");

struct Number : Object {
  explicit Number(long value) : Object("NSNumber"), value(value) {}
  long get() { return value; }
  const Methods &methods() const override {
    static const Methods table = {{"integerValue", method<&Number::get>}};
    return table;
  }

  long value;
};

struct Activity : Object {
  Activity() : Object("_NSActivityAssertion") {}
};

struct Version {
  long major, minor, patch;
};

struct ProcessInfo : Object {
  ProcessInfo() : Object("NSProcessInfo") { make_immortal(); }
  // Both moderate and heavy pressure are "fair", though throttling starts at heavy.
  long thermal_state() { return std::array{0, 1, 1, 2, 3}[knob("thermal-pressure")]; }
  bool is_at_least(Version version) { return knob("macos") >= version.major; }
  bool low_power() { return knob("low-power"); }

  Object *begin_activity(uint64_t options, Object *reason) {
    const uint64_t idle_system_sleep_disabled = 1 << 20;
    if (!(options & idle_system_sleep_disabled)) misuse("the activity lets the system sleep");
    if (!expect<String>(reason, "an activity's reason")) return nullptr;
    knob("activities")++;
    return autorelease(new Activity);
  }

  void end_activity(Object *activity) {
    if (expect<Activity>(activity, "the activity to end")) knob("activities")--;
  }

  const Methods &methods() const override {
    static const Methods table = {
        {"thermalState", method<&ProcessInfo::thermal_state>},
        {"isOperatingSystemAtLeastVersion:", method<&ProcessInfo::is_at_least>},
        {"isLowPowerModeEnabled", method<&ProcessInfo::low_power>},
        {"beginActivityWithOptions:reason:", method<&ProcessInfo::begin_activity>},
        {"endActivity:", method<&ProcessInfo::end_activity>},
    };
    return table;
  }
};

struct ProcessInfoClass : Class {
  ProcessInfoClass() : Class("NSProcessInfo") {}
  Object *shared() { return &instance; }
  const Methods &methods() const override {
    static const Methods table = {{"processInfo", method<&ProcessInfoClass::shared>}};
    return table;
  }

  ProcessInfo instance;
} process_info_class;

const uint32_t gpu_service = 0x1503;
const int pressure_token = 7;

}  // namespace

extern "C" {

uint32_t notify_register_check(const char *name, int *token) {
  auto lock = enter();
  knob("live-objects")++;
  *token = strcmp(name, "com.apple.system.thermalpressurelevel") == 0 ? pressure_token : pressure_token + 1;
  return 0;
}

uint32_t notify_cancel(int) {
  auto lock = enter();
  knob("live-objects")--;
  return 0;
}

uint32_t notify_get_state(int token, uint64_t *state) {
  auto lock = enter();
  *state = token == pressure_token ? knob("thermal-pressure") : 0;
  return 0;
}

Object *IOPSCopyPowerSourcesInfo() {
  auto lock = enter();
  return new Array;
}

Object *IOPSGetProvidingPowerSourceType(Object *sources) {
  auto lock = enter();
  if (!expect<Array>(sources, "the power sources")) return nullptr;
  return autorelease(new String(knob("on-battery") ? "Battery Power" : "AC Power"));
}

Object *IOServiceMatching(const char *class_name) {
  auto lock = enter();
  return new String(class_name);
}

uint32_t IOServiceGetMatchingService(uint32_t, Object *matching) {
  auto lock = enter();
  String *class_name = expect<String>(matching, "the matching dictionary");
  if (!class_name) return 0;
  const bool found = class_name->text == "AGXAccelerator" && knob("gpu-cores") > 0;
  matching->release();
  knob("live-objects") += found;
  return found ? gpu_service : 0;
}

Object *IORegistryEntryCreateCFProperty(uint32_t service, Object *key, void *, uint32_t) {
  auto lock = enter();
  String *name = expect<String>(key, "a property's key");
  return service == gpu_service && name && name->text == "gpu-core-count" ? new Number(knob("gpu-cores")) : nullptr;
}

int32_t IOObjectRelease(uint32_t service) {
  auto lock = enter();
  if (service != gpu_service) misuse("an unknown IOKit object was released");
  knob("live-objects")--;
  return 0;
}
}
