#include "modules/transport/method/input_records.hpp"

#include <algorithm>
#include <vector>

#include "core/base/file_turn.hpp"
#include "core/base/host_threads.hpp"
#include "core/base/index.hpp"

namespace seiche::transport {

void summarize_records(const Communicator& comm, std::span<InputRecord> records, double time) {
  std::vector<InputRecord*> unread;
  for (InputRecord& record : records) {
    if (!record.summary && record.used_after < time) unread.push_back(&record);
  }
  const IndexRange share = even_share(std::ssize(unread), comm.size(), comm.rank());
  std::vector<RecordSummary> summaries(share.size());
  collectively(comm, [&] {
    const FilePause pause;
    const auto read = [&](std::int64_t i) { summaries[i] = unread[share.begin + i]->read(); };
    // Each thread takes whole records if there are enough; otherwise all share the work on each.
    if (share.size() >= host_threads() && std::ranges::all_of(unread, &InputRecord::side_by_side))
      return for_each_on_host(share.size(), read);
    for (GlobalIndex i = 0; i < share.size(); ++i) read(i);
  });
  summaries = comm.concatenate(summaries);
  for (std::size_t i = 0; i < unread.size(); ++i) unread[i]->summary = summaries[i];
}

}  // namespace seiche::transport
