// Objective-C objects: reference counts, autorelease pools and message dispatch.
#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "control.h"

using Implementation = void (*)();
using Methods = std::unordered_map<std::string, Implementation>;

// A released object is kept as a husk, so that any later use of it is seen.
struct Object {
  explicit Object(const char *class_name);
  virtual ~Object() = default;

  virtual const Methods &methods() const;
  Object *retain();
  void release();
  bool is_kind_of(Object *cls);

  // Keeps another object for as long as this one lives.
  template <typename T> T *hold(T *other) {
    held.push_back(other->retain());
    return other;
  }
  // For classes and singletons, which are never released and are no leak.
  Object *make_immortal();

  const char *class_name;
  long references = 1;

 protected:
  virtual void deallocate() {}

 private:
  std::vector<Object *> held;
};

// Turns a member function into a C function with the method's exact signature, so
// that the C compiler and purego must agree on how each argument is passed.
template <auto Member> struct Method;
template <typename Self, typename Result, typename... Arguments, Result (Self::*Member)(Arguments...)>
struct Method<Member> {
  static Result call(Object *self, const char *, Arguments... arguments) {
    auto lock = enter();
    return (static_cast<Self *>(self)->*Member)(arguments...);
  }
};
template <auto Member> const Implementation method = reinterpret_cast<Implementation>(&Method<Member>::call);

// A class object, which objc_getClass finds by its name.
struct Class : Object {
  explicit Class(const char *name);
};

void add_to_pool(Object *object);

template <typename T> T *autorelease(T *object) {
  add_to_pool(object);
  return object;
}

// Checks an argument, which must be a live T.
template <typename T> T *expect(Object *object, const std::string &role) {
  T *typed = object && object->references > 0 ? dynamic_cast<T *>(object) : nullptr;
  if (!typed) misuse(role + " is nil, released or of the wrong class");
  return typed;
}
