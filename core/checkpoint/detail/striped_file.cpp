#include "core/checkpoint/detail/striped_file.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/base/host_loops.hpp"

namespace seiche {

StripedFile::StripedFile(const Communicator& comm, const std::filesystem::path& path,
                         GlobalIndex bytes)
    : comm_(comm),
      file_(comm, path, SharedFile::Access::read),
      bytes_(bytes),
      // Several for each rank, and whole stripes of a parallel file system if the file is large.
      stripe_bytes_(bytes / comm.size() < (8 << 20) ? 1 << 16 : 1 << 20) {}

std::uint32_t StripedFile::checksum() {
  const GlobalIndex turn = stripe_bytes_ * comm_.size();
  const GlobalIndex share = ceil_div(bytes_, turn) * stripe_bytes_;
  const bool has_room = static_cast<double>(share) <= free_host_memory() / 2 / file_.neighbours();
  if (!comm_.any(!has_room)) kept_ = large_vector<char>("a checkpoint", share);
  std::vector<char> passing(kept_.empty() ? stripe_bytes_ : 0);
  FileChecksum checksum;
  for (GlobalIndex first = stripe_bytes_ * comm_.rank(); first < bytes_; first += turn) {
    const std::span stripe(kept_.empty() ? passing.data() : &kept_[first / turn * stripe_bytes_],
                           std::min(stripe_bytes_, bytes_ - first));
    file_.read(first, stripe);
    checksum.add(first, stripe);
  }
  file_.check();
  return checksum.over_ranks(comm_, bytes_);
}

std::vector<std::vector<char>> StripedFile::serve(
    const std::vector<std::vector<IndexRange>>& requests) {
  struct Piece {
    IndexRange bytes;
    char* reply;
  };
  std::vector<std::vector<char>> replies(requests.size());
  std::map<GlobalIndex, std::vector<Piece>> to_read;  // by stripe
  for (std::size_t rank = 0; rank < requests.size(); ++rank) {
    GlobalIndex total = 0;
    for (const IndexRange& piece : requests[rank]) total += piece.size();
    replies[rank].resize(total);
    char* next = replies[rank].data();
    for (const IndexRange& piece : requests[rank]) {
      const GlobalIndex stripe = piece.begin / stripe_bytes_;
      if (kept_.empty()) {
        to_read[stripe].push_back({piece, next});
      } else {
        std::copy_n(&kept_[stripe / comm_.size() * stripe_bytes_ + piece.begin % stripe_bytes_],
                    piece.size(), next);
      }
      next += piece.size();
    }
  }
  std::vector<char> part;
  for (const auto& [stripe, pieces] : to_read) {
    IndexRange all = pieces.front().bytes;
    for (const Piece& piece : pieces)
      all = {std::min(all.begin, piece.bytes.begin), std::max(all.end, piece.bytes.end)};
    part.resize(all.size());
    file_.read(all.begin, part);
    for (const Piece& piece : pieces)
      std::copy_n(&part[piece.bytes.begin - all.begin], piece.bytes.size(), piece.reply);
  }
  return replies;
}

std::vector<char> StripedFile::fetch(std::span<const IndexRange> ranges) {
  const auto for_each_piece = [&](const auto& visit) {
    for (const IndexRange& range : ranges) {
      for (GlobalIndex first = range.begin, end = 0; first < range.end; first = end) {
        end = std::min(range.end, (first / stripe_bytes_ + 1) * stripe_bytes_);
        visit(holder_of(first), IndexRange{first, end});
      }
    }
  };
  std::vector<std::vector<IndexRange>> requests(comm_.size());
  GlobalIndex total = 0;
  for_each_piece([&](int holder, IndexRange piece) {
    if (piece.end > bytes_) throw std::logic_error("bytes beyond the end of a file are wanted");
    requests[holder].push_back(piece);
    total += piece.size();
  });
  auto replies = comm_.all_to_all(serve(comm_.all_to_all(std::move(requests))));
  file_.check();
  if (comm_.size() == 1) return std::move(replies[0]);
  std::vector<char> bytes;
  bytes.reserve(total);
  std::vector<GlobalIndex> taken(comm_.size());
  for_each_piece([&](int holder, IndexRange piece) {
    const auto first = replies[holder].begin() + taken[holder];
    bytes.insert(bytes.end(), first, first + piece.size());
    taken[holder] += piece.size();
  });
  return bytes;
}

}  // namespace seiche
