// The lines that the Go back end and this runner exchange. Each is a flat JSON
// object, read and written here because an IPU host need not have a JSON library.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kfarm {

constexpr std::uint64_t protocolVersion = 1;

// Every accessor throws std::invalid_argument if its field is missing or of another kind.
class Request {
public:
  explicit Request(const std::string &line);

  const std::string &text(const std::string &key) const;
  std::uint64_t count(const std::string &key) const;
  double number(const std::string &key) const;
  bool flag(const std::string &key) const;

private:
  std::map<std::string, std::string> fields;
};

class Reply {
public:
  Reply() { count("protocol", protocolVersion); }

  Reply &text(const std::string &key, const std::string &value);
  Reply &count(const std::string &key, std::uint64_t value);
  Reply &number(const std::string &key, double value);
  Reply &flag(const std::string &key, bool value);
  std::string line() const { return "{" + members + "}\n"; }

private:
  Reply &add(const std::string &key, const std::string &json);

  std::string members;
};

} // namespace kfarm
