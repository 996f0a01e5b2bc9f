#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace opsmith {

/// The exit codes of every command.
enum class Exit { ok = 0, refused = 1, bad_input = 2, surroundings = 3, waiting = 10 };

/// A failure that ends a command. It gains context as it unwinds, and is printed in one place.
/// A bad kernel is never an Error: it is a verdict.
class Error : public std::exception {
 public:
  Error(Exit exit, std::string message) : exit_(exit), cause_(message), message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }
  Exit exit() const { return exit_; }
  void add_context(const std::string& doing) {
    for (std::string* text : {&cause_, &message_}) *text += "\n  while " + doing;
  }
  /// Context that tells the user which command goes on. A caller with a way of its own reads `cause` instead.
  void add_advice(const std::string& doing) { message_ += "\n  while " + doing; }
  /// The message and its context, without the advice.
  const std::string& cause() const { return cause_; }

 private:
  Exit exit_;
  std::string cause_;
  std::string message_;
};

/// A place in a user's file. Lines count from 1; 0 means unknown.
struct Location {
  std::string file;
  int line = 0;
};

/// The user must change a file or a flag.
class InputError : public Error {
 public:
  explicit InputError(std::string message) : Error(Exit::bad_input, std::move(message)) {}
  InputError(const Location& where, const std::string& cause);
};

/// The machine, the network or a tool failed. The same command may work later.
class SurroundingsError : public Error {
 public:
  explicit SurroundingsError(std::string message) : Error(Exit::surroundings, std::move(message)) {}
};

/// Throws a SurroundingsError that reads "cannot <action>: <errno's text>".
[[noreturn]] void throw_errno(const std::string& action);

/// Runs `work`, and adds "while <doing>" to any Error that leaves it.
template <class Work>
auto with_context(const std::string& doing, const Work& work) {
  try {
    return work();
  } catch (Error& error) {
    error.add_context(doing);
    throw;
  }
}

/// Runs `work`, which knows no place, and puts `where` before any InputError that leaves it.
template <class Work>
auto blaming(const Location& where, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(where, error.what());
  }
}

}  // namespace opsmith
