#include "object.h"

#include <cstdint>
#include <cstring>
#include <set>

namespace {

thread_local std::vector<std::vector<Object *>> pools;

std::unordered_map<std::string, Class *> &classes() {
  static std::unordered_map<std::string, Class *> registered;
  return registered;
}

uintptr_t return_nil() { return 0; }

Implementation look_up(Object *self, const char *selector) {
  auto lock = enter();
  const auto nothing = reinterpret_cast<Implementation>(return_nil);
  if (!self) return nothing;
  if (self->references <= 0) {
    misuse(std::string(selector) + " was sent to a released " + self->class_name);
    return nothing;
  }
  for (const Methods *methods : {&self->methods(), &self->Object::methods()}) {
    if (auto found = methods->find(selector); found != methods->end()) return found->second;
  }
  misuse(std::string(self->class_name) + " does not recognise " + selector);
  return nothing;
}

}  // namespace

Object::Object(const char *class_name) : class_name(class_name) { knob("live-objects")++; }

const Methods &Object::methods() const {
  static const Methods table = {
      {"retain", method<&Object::retain>},
      {"release", method<&Object::release>},
      {"isKindOfClass:", method<&Object::is_kind_of>},
  };
  return table;
}

Object *Object::retain() {
  references++;
  return this;
}

void Object::release() {
  if (references <= 0) return misuse(std::string("a ") + class_name + " was released once too often");
  if (--references > 0) return;
  deallocate();
  for (Object *other : std::exchange(held, {})) other->release();
  knob("live-objects")--;
}

bool Object::is_kind_of(Object *cls) { return cls && strcmp(class_name, cls->class_name) == 0; }

Object *Object::make_immortal() {
  references = 1L << 60;
  knob("live-objects")--;
  return this;
}

Class::Class(const char *name) : Object(name) {
  make_immortal();
  classes()[name] = this;
}

void add_to_pool(Object *object) {
  if (pools.empty()) return misuse(std::string("a ") + object->class_name + " was autoreleased with no pool");
  pools.back().push_back(object);
}

extern "C" {

const char *sel_registerName(const char *name) {
  auto lock = enter();
  static std::set<std::string> names;
  return names.emplace(name).first->c_str();
}

Object *objc_getClass(const char *name) {
  auto lock = enter();
  if (auto found = classes().find(name); found != classes().end()) return found->second;
  misuse(std::string("there is no class ") + name);
  return nullptr;
}

uintptr_t objc_autoreleasePoolPush() {
  pools.emplace_back();
  return pools.size();
}

void objc_autoreleasePoolPop(uintptr_t pool) {
  auto lock = enter();
  if (pool != pools.size()) return misuse("a pool was drained out of order, or on another thread");
  for (Object *object : pools.back()) object->release();
  pools.pop_back();
}

// The parameters are the registers that may hold arguments. The tail call leaves those on the stack, and the result's registers, as they are.
#ifdef __aarch64__
#define MORE_REGISTERS(type) , type e, type f
#else
#define MORE_REGISTERS(type)
#endif
uintptr_t objc_msgSend(Object *self, const char *selector, double x, double y, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d MORE_REGISTERS(uintptr_t)) {
  auto implementation = reinterpret_cast<decltype(&objc_msgSend)>(look_up(self, selector));
  [[clang::musttail]] return implementation(self, selector, x, y, a, b, c, d MORE_REGISTERS());
}
}
