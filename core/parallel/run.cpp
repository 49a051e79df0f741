#include "core/parallel/run.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <optional>

#include "core/layout/device.hpp"
#include "core/parallel/detail/example.hpp"
#include "core/parallel/mpi_session.hpp"

namespace seiche {
namespace {

struct Invocation {
  const Command* command = nullptr;  ///< None for `example`, which every application has
  std::string example;               ///< Its case, if named; its folder is options.output
  std::filesystem::path run_file;
  std::vector<std::string> overrides;
  ContextOptions options;
};

void add_planning_options(CLI::App& check, ContextOptions& options) {
  constexpr int max_planned_ranks = 100'000;
  const auto within = [](double least, double most) {
    // CLI::Range would pass NaN.
    return CLI::Validator(
        [=](const std::string& text) {
          const double value = std::strtod(text.c_str(), nullptr);
          return value >= least && value <= most
                     ? ""
                     : formatted("{} is not a number from {:g} to {:g}", text, least, most);
        },
        "");
  };
  PlannedMachine& machine = options.planned_machine;
  check
      .add_option("--ranks", options.planned_ranks,
                  "Predict memory, balance, messages and a step's time on this many ranks")
      ->check(CLI::Range(1, max_planned_ranks));
  check.add_option("--latency-us", machine.latency_us, "Of the network, in microseconds")
      ->check(within(0, 1e7))
      ->capture_default_str();
  check.add_option("--bandwidth-gb-s", machine.bandwidth_gb_s, "Of the network, in GB/s a rank")
      ->check(within(1e-6, 1e6))
      ->capture_default_str();
  CLI::Option* const gpu = check.add_flag("--gpu", machine.gpu, "Predict for an H100 a rank");
  check.add_option("--cores", machine.cores, "Predict for this many cores a rank")
      ->check(CLI::Range(1, 4096))
      ->excludes(gpu);
}

/// Returns nothing after --help or --version, which are printed if `speak` is set.
std::optional<Invocation> parse_command_line(int argc, char** argv, const Application& application,
                                             bool speak) {
  Invocation invocation;
  std::string run_file;
  std::string output = invocation.options.output;

  CLI::App app(application.description, application.name);
  app.set_version_flag("--version", formatted("{} {}", application.name, version()));
  app.require_subcommand(1);
  for (const Command& command : application.commands) {
    CLI::App* options = app.add_subcommand(command.name, command.help);
    options->callback([&invocation, &command] { invocation.command = &command; });
    if (!command.arguments.empty()) {
      options->add_option("ARGUMENTS", invocation.options.arguments, join(command.arguments, " "))
          ->required()
          ->expected(static_cast<int>(command.arguments.size()));
      continue;
    }
    options->add_option("FILE", run_file, "The TOML run file")->required();
    options->add_option("--set", invocation.overrides, "Override a setting of the run file")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    options->add_option("-o,--output", output, "The folder for results (default: output)")
        ->type_name("DIR");
    if (command.name == "check") add_planning_options(*options, invocation.options);
  }
  std::vector<std::string> case_and_folder;
  app.add_subcommand("example", "Write a commented case that is ready to run")
      ->add_option("ARGUMENTS", case_and_folder, "[CASE] DIR")
      ->required()
      ->expected(1, 2);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (speak) app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; the usual form is `{} run FILE.toml`, and --help lists all", error.what(),
                     application.name);
  }
  invocation.run_file = run_file;
  invocation.options.output = output.empty() ? "." : output;
  if (!case_and_folder.empty()) invocation.options.output = case_and_folder.back();
  if (case_and_folder.size() == 2) invocation.example = case_and_folder.front();
  return invocation;
}

void execute(const Application& application, const Invocation& invocation) {
  const Communicator comm = Communicator::world();
  RunFile run_file("", "");
  if (invocation.command->arguments.empty()) {
    collectively(comm, [&] {
      const std::filesystem::path& path = invocation.run_file;
      const auto text = application.run_file_for ? application.run_file_for(path) : std::nullopt;
      run_file = text ? RunFile(*text, path, invocation.overrides)
                      : RunFile::read(path, invocation.overrides);
    });
  }
  Context context(comm, run_file, invocation.options);
  context.print(formatted("{} {} on {} rank{} of {}", application.name, version(), comm.size(),
                          comm.size() == 1 ? "" : "s", describe_device()));
  invocation.command->action(context);
  context.finish_settings();
  context.report_summary();
}

/// The exception in flight, as the user should see it.
Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return SystemError("out of memory; `check --ranks N` predicts the need on more ranks");
  } catch (const std::exception& error) {
    return SystemError(error.what());
  }
}

/// A launcher says for itself why its ranks have ended.
void announce_signals_if_alone() {
  if (Communicator::world().size() > 1) return;
  for (const int number : {SIGINT, SIGTERM}) {
    if (std::signal(number, SIG_IGN) == SIG_IGN)
      continue;  // as a shell leaves it in the background
    std::signal(number, [](int received) {
      constexpr std::string_view message =
          "\nerror: stopped by a signal; files that end in .partial are unfinished\n";
      [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
      std::signal(received, SIG_DFL);
      std::raise(received);
    });
  }
}

int run_under_mpi(int argc, char** argv, const Application& application) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, which is reported
  const MpiSession mpi;
  announce_signals_if_alone();
  try {
    const auto invocation =
        parse_command_line(argc, argv, application, Communicator::world().is_root());
    if (!invocation) return 0;
    if (invocation->command == nullptr) {
      on_root(Communicator::world(), [&] {
        std::puts(
            detail::write_example(application.name, invocation->example, invocation->options.output)
                .c_str());
      });
      return 0;
    }
    require_matching_launcher();
    const DeviceSession device(mpi.placement());
    execute(application, *invocation);
    return 0;
  } catch (const std::exception&) {
    const Error error = current_error();
    mpi.report_failure(error.status(), error.what());
    return static_cast<int>(error.status());
  }
}

}  // namespace

int run(int argc, char** argv, const Application& application) {
  const int status = run_under_mpi(argc, argv, application);
  if (status != static_cast<int>(ExitStatus::other)) return status;
  // After a write has failed, HDF5 crashes in its exit handler.
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace seiche
