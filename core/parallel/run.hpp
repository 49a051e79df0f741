#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/parallel/context.hpp"

namespace seiche {

/// A subcommand. It takes a run file, --set and --output; the one named "check" takes --ranks too.
struct Command {
  std::string name;
  std::string help;
  std::function<void(Context&)> action;
  /// If given, the names of the arguments that the command takes instead.
  std::vector<std::string> arguments = {};
};

struct Application {
  std::string name;
  std::string description;
  std::vector<Command> commands;
  /// If it takes files of another kind too: the run file's text that such a file stands for.
  std::function<std::optional<std::string>(const std::filesystem::path&)> run_file_for = {};
};

/// The whole of main(): reads the command line and the run file, starts MPI and Kokkos, runs the
/// command, prints the summary or one error, and returns the exit status.
int run(int argc, char** argv, const Application& application);

}  // namespace seiche
