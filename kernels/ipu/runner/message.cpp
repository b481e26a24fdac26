#include "message.hpp"

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace kfarm {
namespace {

class Scanner {
public:
  explicit Scanner(const std::string &line) : line(line) {}

  bool accept(char wanted) {
    skipSpace();
    if (at == line.size() || line[at] != wanted) {
      return false;
    }
    ++at;
    return true;
  }

  void expect(char wanted) {
    if (!accept(wanted)) {
      fail();
    }
  }

  void expectEnd() {
    skipSpace();
    if (at != line.size()) {
      fail();
    }
  }

  std::string quoted() {
    expect('"');
    return restOfQuoted();
  }

  // Numbers and booleans are kept as text until a reader says which it wants.
  std::string value() {
    if (accept('"')) {
      return restOfQuoted();
    }
    const std::size_t start = at;
    at = line.find_first_of(",}{[ \t\r", start);
    if (at == start || at == std::string::npos) {
      fail();
    }
    return line.substr(start, at - start);
  }

private:
  [[noreturn]] static void fail() { throw std::invalid_argument("the request is not a flat JSON object"); }

  void skipSpace() {
    while (at < line.size() && std::isspace(static_cast<unsigned char>(line[at]))) {
      ++at;
    }
  }

  char next() {
    if (at == line.size()) {
      fail();
    }
    return line[at++];
  }

  std::string restOfQuoted() {
    std::string text;
    for (char c = next(); c != '"'; c = next()) {
      if (c == '\\') {
        text += escaped();
      } else {
        text += c;
      }
    }
    return text;
  }

  std::string escaped() {
    static const std::string letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
    const char letter = next();
    if (letter == 'u') {
      return codePoint();
    }
    const std::size_t known = letters.find(letter);
    if (known == std::string::npos) {
      fail();
    }
    return {meanings[known]};
  }

  // Go escapes nothing beyond the basic plane, so surrogate pairs do not occur.
  std::string codePoint() {
    const std::string digits{next(), next(), next(), next()};
    if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
      fail();
    }
    const unsigned long code = std::stoul(digits, nullptr, 16);
    const auto continuation = [code](int shift) { return static_cast<char>(0x80 | (code >> shift & 0x3f)); };
    if (code < 0x80) {
      return {static_cast<char>(code)};
    }
    if (code < 0x800) {
      return {static_cast<char>(0xc0 | code >> 6), continuation(0)};
    }
    return {static_cast<char>(0xe0 | code >> 12), continuation(6), continuation(0)};
  }

  const std::string &line;
  std::size_t at = 0;
};

std::string quote(const std::string &text) {
  std::string json = "\"";
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      char escape[8];
      std::snprintf(escape, sizeof escape, "\\u%04x", c);
      json += escape;
    } else {
      json += static_cast<char>(c);
    }
  }
  return json + '"';
}

[[noreturn]] void refuse(const std::string &key, const std::string &kind) {
  throw std::invalid_argument("the request's " + key + " is not " + kind);
}

} // namespace

Request::Request(const std::string &line) {
  Scanner scanner(line);
  scanner.expect('{');
  do {
    const std::string key = scanner.quoted();
    scanner.expect(':');
    fields[key] = scanner.value();
  } while (scanner.accept(','));
  scanner.expect('}');
  scanner.expectEnd();
}

const std::string &Request::text(const std::string &key) const {
  const auto field = fields.find(key);
  if (field == fields.end()) {
    throw std::invalid_argument("the request has no " + key);
  }
  return field->second;
}

std::uint64_t Request::count(const std::string &key) const {
  constexpr std::size_t mostDigits = 19;
  const std::string &digits = text(key);
  if (digits.empty() || digits.size() > mostDigits || digits.find_first_not_of("0123456789") != std::string::npos) {
    refuse(key, "a count");
  }
  return std::stoull(digits);
}

double Request::number(const std::string &key) const {
  const char *start = text(key).c_str();
  char *end = nullptr;
  const double value = std::strtod(start, &end);
  if (end == start || *end != '\0') {
    refuse(key, "a number");
  }
  return value;
}

bool Request::flag(const std::string &key) const {
  const std::string &word = text(key);
  if (word != "true" && word != "false") {
    refuse(key, "true or false");
  }
  return word == "true";
}

Reply &Reply::add(const std::string &key, const std::string &json) {
  members += (members.empty() ? "" : ",") + quote(key) + ":" + json;
  return *this;
}

Reply &Reply::text(const std::string &key, const std::string &value) { return add(key, quote(value)); }

Reply &Reply::count(const std::string &key, std::uint64_t value) { return add(key, std::to_string(value)); }

Reply &Reply::flag(const std::string &key, bool value) { return add(key, value ? "true" : "false"); }

Reply &Reply::number(const std::string &key, double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.17g", value);
  return add(key, digits);
}

} // namespace kfarm
