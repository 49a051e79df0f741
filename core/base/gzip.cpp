#include "core/base/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <vector>

#include "core/base/error.hpp"

namespace seiche {

std::string read_unpacked_start(const std::filesystem::path& path, std::size_t bytes) {
  std::error_code error;
  const std::uint64_t stored = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot read the file: {}", path, error.message());
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw InputError("{}: cannot read the file: {}", path, std::strerror(errno));
  std::string content;
  content.reserve(std::min<std::uint64_t>(stored, bytes));
  std::vector<char> piece(1 << 18);
  while (content.size() < bytes) {
    const int count =
        gzread(file.get(), piece.data(), std::min(piece.size(), bytes - content.size()));
    // After every read: from zlib 1.3.2 on, the next one forgets that the file was cut.
    int status = Z_OK;
    const char* const problem = gzerror(file.get(), &status);  // begins with the path
    if (status != Z_OK)
      throw InputError("{}; the file is cut or damaged, so copy it again", problem);
    if (count <= 0) break;
    content.append(piece.data(), count);
  }
  return content;
}

std::string read_unpacked(const std::filesystem::path& path, std::uint64_t max_bytes) {
  std::string content = read_unpacked_start(path, std::max(max_bytes, max_bytes + 1));
  if (content.size() <= max_bytes) return content;
  throw InputError("{}: the file unpacks to more than the limit of {} for its kind", path,
                   format_bytes(max_bytes));
}

}  // namespace seiche
