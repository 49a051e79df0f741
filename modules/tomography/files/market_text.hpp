#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace seiche::tomography::detail {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Up to `count` bytes from `offset` on. Mapping the file instead would count it as memory in use.
std::string read_bytes(const std::filesystem::path& path, std::int64_t offset, std::int64_t count);

/// Also takes a whole number written as a real, as NumPy's savetxt and MATLAB's save do.
std::optional<std::int64_t> parse_whole_number(std::string_view word);

/// Whether a line holds nothing but blanks or a comment.
bool is_remark(std::string_view line);

}  // namespace seiche::tomography::detail
