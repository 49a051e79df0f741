#include "core/checkpoint/detail/ending.hpp"

#include <algorithm>
#include <fstream>

#include "core/base/format.hpp"
#include "core/base/text.hpp"
#include "core/checkpoint/checksum.hpp"

namespace seiche::detail {
namespace {

constexpr std::string_view checksum_label = "\nSeiche CRC-32 ";
constexpr std::string_view problem_label = "\nSeiche problem ";
constexpr std::size_t length_digits = 8;

}  // namespace

std::string problem_lines(const std::string& problem) {
  return formatted("{}{}{:08} {:08x}", problem, problem_label, problem.size(),
                   Checksum().add(problem).value());
}

std::string checksum_line(std::uint32_t checksum) {
  return formatted("{}{:08x}\n", checksum_label, checksum);
}

CheckpointEnding read_checkpoint_ending(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  CheckpointEnding ending{std::max<GlobalIndex>(file.tellg(), 0)};
  const auto before_end = [&](GlobalIndex count) {
    std::string text(std::min(count, ending.bytes), '\0');
    file.seekg(ending.bytes - std::ssize(text)).read(text.data(), std::ssize(text));
    return text;
  };
  const std::string last = before_end(std::ssize(checksum_line(0)));
  if (!last.starts_with(checksum_label)) return ending;
  ending.checksum_line = last;
  ending.bytes -= std::ssize(last);

  const std::string label = before_end(std::ssize(problem_lines("")));
  if (!label.starts_with(problem_label)) return ending;
  const auto length = parse_integer(label.substr(problem_label.size(), length_digits));
  if (!length || *length < 0) return ending;
  const std::string lines = before_end(*length + std::ssize(label));
  if (std::string problem = lines.substr(0, *length); lines == problem_lines(problem))
    ending.problem = std::move(problem);
  return ending;
}

}  // namespace seiche::detail
