#include "core/base/file_turn.hpp"

#include <mutex>
#include <utility>

#include "core/base/detail/hdf5_access.hpp"

namespace seiche {
namespace {

std::mutex files_in_use;
thread_local int open_turns = 0;

}  // namespace

FileTurn::FileTurn() {
  if (open_turns++ > 0) return;
  files_in_use.lock();
  detail::quiet_hdf5_on_this_thread();
}

FileTurn::~FileTurn() {
  if (--open_turns == 0) files_in_use.unlock();
}

FilePause::FilePause() : turns_(std::exchange(open_turns, 0)) {
  if (turns_ > 0) files_in_use.unlock();
}

FilePause::~FilePause() {
  if (turns_ > 0) files_in_use.lock();
  open_turns = turns_;
}

}  // namespace seiche
