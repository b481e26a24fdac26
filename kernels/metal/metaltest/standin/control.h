// What tests can set in the stand-in, and learn from it.
#pragma once

#include <mutex>
#include <string>

// A named setting or counter. control.cpp lists them.
long &knob(const std::string &name);

// Counts a positive knob down, and reports whether it was positive.
bool take(const std::string &name);

// Records a use of the API for which Apple's libraries would end the process, or leak.
void misuse(const std::string &what);

// Every entry point holds one lock, so nothing else needs any.
std::unique_lock<std::recursive_mutex> enter();
