// The Foundation objects that Metal takes and returns.
#pragma once

#include "object.h"

struct String : Object {
  explicit String(std::string text) : Object("NSString"), text(std::move(text)) {}
  const char *utf8() { return text.c_str(); }
  void deallocate() override { std::string().swap(text); }
  const Methods &methods() const override {
    static const Methods table = {{"UTF8String", method<&String::utf8>}};
    return table;
  }

  std::string text;
};

struct Error : Object {
  Error(const char *domain, long code, std::string description)
      : Object("NSError"), domain(domain), code(code), description(std::move(description)) {}
  Object *get_domain() { return autorelease(new String(domain)); }
  long get_code() { return code; }
  Object *get_description() { return autorelease(new String(description)); }
  const Methods &methods() const override {
    static const Methods table = {
        {"domain", method<&Error::get_domain>},
        {"code", method<&Error::get_code>},
        {"localizedDescription", method<&Error::get_description>},
    };
    return table;
  }

  const char *domain;
  long code;
  std::string description;
};

struct Array : Object {
  Array() : Object("NSArray") {}
  unsigned long count() { return items.size(); }
  Object *at(unsigned long index) {
    if (index < items.size()) return items[index];
    misuse("an index is beyond the end of an NSArray");
    return nullptr;
  }
  // Takes over the caller's reference.
  void adopt(Object *item) {
    items.push_back(hold(item));
    item->release();
  }
  const Methods &methods() const override {
    static const Methods table = {{"count", method<&Array::count>}, {"objectAtIndex:", method<&Array::at>}};
    return table;
  }

  std::vector<Object *> items;
};
