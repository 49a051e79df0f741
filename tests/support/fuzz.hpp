// What a module's fuzz.cpp defines. `ci/fuzz` drives its parsers with libFuzzer; in other builds
// a test replays their seeds, whole and with seeded damage.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace seiche::testing {

struct FuzzedParser {
  /// The input is written to a file of this name.
  std::string file_name;
  /// Contents that it must accept: a few kB at most, and together using all of the format.
  std::vector<std::string> seeds;
  /// Reads the file, and asserts what it can of the result by throwing std::logic_error. To throw
  /// an InputError is to refuse the file; anything else thrown is a fault.
  std::function<void(const std::filesystem::path&)> read;
};

/// MPI and Kokkos are running.
std::vector<FuzzedParser> fuzzed_parsers();

/// The bytes of a file of the repository, as a seed.
std::string seed_from(const std::string& name);

}  // namespace seiche::testing
