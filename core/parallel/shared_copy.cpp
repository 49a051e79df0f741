#include "core/parallel/shared_copy.hpp"

#include <algorithm>
#include <fstream>

#include "core/base/error.hpp"
#include "core/parallel/shared_file.hpp"

namespace seiche {

namespace fs = std::filesystem;

void copy_alone(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::remove(to, error);
  fs::copy_file(from, to, error);
  if (!error) fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, error);
  if (error) throw SystemError("{}: cannot write: {}", to, error.message());
}

void copy_together(const Communicator& comm, const fs::path& from, const fs::path& to) {
  constexpr GlobalIndex bytes_at_once = 1 << 22;
  GlobalIndex shared_bytes = 0;
  on_root(comm, [&] {
    std::error_code error;
    fs::remove(to, error);
    const auto size = static_cast<GlobalIndex>(fs::file_size(from, error));
    if (error || comm.size() == 1 || size <= bytes_at_once || !std::ofstream(to))
      return copy_alone(from, to);
    shared_bytes = size;
  });
  shared_bytes = comm.max(shared_bytes);
  if (shared_bytes == 0) return;
  SharedFile source(comm, from, SharedFile::Access::read);
  SharedFile target(comm, to, SharedFile::Access::write);
  const IndexRange own =
      even_share(ceil_div(shared_bytes, bytes_at_once), comm.size(), comm.rank());
  std::vector<char> bytes;
  for (GlobalIndex run = own.begin; run < own.end; ++run) {
    bytes.resize(std::min(bytes_at_once, shared_bytes - run * bytes_at_once));
    source.read(run * bytes_at_once, bytes);
    target.write(run * bytes_at_once, bytes);
  }
  source.close();
  target.close();
}

}  // namespace seiche
