// The runner answers one request a line until its input closes.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "failure.hpp"
#include "session.hpp"

namespace kfarm {
namespace {

std::atomic<bool> answering{false};

// Keeps standard output for replies, and sends what libraries print to the log instead.
std::FILE *claimStdout() {
  constexpr int firstPrivateDescriptor = 10;
  const int replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, firstPrivateDescriptor);
  return replies < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? nullptr : fdopen(replies, "w");
}

// A compile or a hung program cannot be interrupted, and must not hold an IPU for a parent that has gone.
void exitWhenAbandoned() {
  pollfd input{STDIN_FILENO, 0, 0};
  while (poll(&input, 1, -1) < 1) {
  }
  while (!answering) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::_Exit(EXIT_FAILURE);
}

Reply answer(Session &session, const std::string &line) {
  try {
    const Request request(line);
    if (request.count("protocol") != protocolVersion) {
      throw std::invalid_argument("the request is in protocol " + request.text("protocol") +
                                  ", and this runner speaks " + std::to_string(protocolVersion));
    }
    return session.answer(request);
  } catch (const std::exception &) {
    Reply reply = describeCurrentFailure();
    session.nameDevice(reply);
    return reply;
  }
}

} // namespace
} // namespace kfarm

int main() {
  std::FILE *replies = kfarm::claimStdout();
  if (replies == nullptr) {
    std::perror("claiming standard output");
    return EXIT_FAILURE;
  }
  std::thread(kfarm::exitWhenAbandoned).detach();

  kfarm::Session session;
  for (std::string line; std::getline(std::cin, line);) {
    kfarm::answering = true;
    const std::string reply = kfarm::answer(session, line).line();
    kfarm::answering = false;
    if (std::fputs(reply.c_str(), replies) < 0 || std::fflush(replies) != 0) {
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
